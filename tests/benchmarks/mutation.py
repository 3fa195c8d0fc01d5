"""`mutate` on OpenTelemetry's encoder, beside its plain suite and mutmut, and what isolation adds. They download with pip."""

import sys
import tempfile
from pathlib import Path

from measure import compare, cost, cpu_in_turns, cpu_seconds
from workloads import PUBLISHED

NAME, VERSION = "opentelemetry-exporter-otlp-proto-common", "1.45.0"
PYTEST = ".venv/bin/python -m pytest -q -p no:cacheprovider -o pythonpath=src"
MUTMUT_SETTINGS = '\n[tool.mutmut]\nsource_paths = ["src"]\npytest_add_cli_args_test_selection = ["tests"]\n'


def download(folder, *packages):
    needs, _ = PUBLISHED[f"{NAME}=={VERSION}"]
    cost(
        folder,
        f"pip download --no-deps --no-binary {NAME} {NAME}=={VERSION}",
        "tar xf *.tar.gz --strip-components=1",
        f"{sys.executable} -m venv --without-pip .venv",
        f"pip --python .venv/bin/python install {needs} pytest {' '.join(packages)}",
    )


def isolation():
    audit = "protocov audit --package a2a --python .venv/bin/python -o run {} || test $? = 1"
    works = {
        f"`mutate` on {NAME} {VERSION}": (f"protocov mutate -o run {{}} -- {PYTEST}", ()),
        "`audit` on a2a-sdk 1.1.0": (audit, ("a2a-sdk==1.1.0",)),
    }
    for work, (command, packages) in works.items():
        with tempfile.TemporaryDirectory(prefix="protocov-bench-") as scratch:
            download(folder := Path(scratch), *packages)
            costs = cpu_in_turns(folder, command.format(""), command.format("--no-isolation"), repeats=9)
        compare(f"{work}; peer: `--no-isolation`", *costs)


def mutation():
    with tempfile.TemporaryDirectory(prefix="protocov-bench-") as scratch:
        download(folder := Path(scratch), "mutmut==3.10.0")
        with (folder / "pyproject.toml").open("a") as file:
            file.write(MUTMUT_SETTINGS)
        ours, plain = cpu_in_turns(folder, f"protocov mutate -o run -- {PYTEST}", PYTEST, repeats=9)
        mutmut = cpu_seconds(folder, ".venv/bin/mutmut run")
    for peer, seconds in (("the plain suite", plain), ("mutmut 3.10", mutmut)):
        compare(f"`mutate` on {NAME} {VERSION}; peer: {peer}", ours, seconds)
