"""`audit` of Go beside `go vet`, each with an empty build cache. It downloads grpc-go with `go`."""

import json
import shutil
import tempfile
from pathlib import Path

from measure import cost, median_turn
from mutation import compare, cpu_seconds

GRPC = "google.golang.org/grpc@v1.81.1"
EXAMPLE = Path(__file__).parents[2] / "protos" / "parcels"


def cold(folder, command):
    """Then protocov must build its indexer too, and the parts of the standard library that it needs."""
    with tempfile.TemporaryDirectory(prefix="protocov-bench-") as cache:
        return cpu_seconds(folder, f"XDG_CACHE_HOME={cache} GOCACHE={cache}/go {command}")


def beside_vet(title, folder):
    cost(folder, "touch protocov.toml", "go list -deps -test ./...", "protocov audit -o run")
    vet = cold(folder, "go vet ./...")
    compare(
        f"First `audit` of {title}; peer: `go vet`, both with an empty cache",
        cold(folder, "protocov audit -o run"),
        vet,
    )
    later = [(cpu_seconds(folder, "protocov audit -o run"), vet) for _ in range(3)]
    compare("The same once the indexer is built; peer: that `go vet`", *median_turn(later))


def go():
    with tempfile.TemporaryDirectory(prefix="protocov-bench-") as scratch:
        example, grpc = shutil.copytree(EXAMPLE, Path(scratch, "parcels")), Path(scratch, "grpc")
        beside_vet("the parcels example", example)
        cost(example, f"go mod download -json {GRPC}")
        shutil.copytree(json.loads((example / "output.txt").read_text())["Dir"], grpc)
        cost(example, f"chmod -R u+w {grpc}")
        beside_vet("grpc-go 1.81.1", grpc)
