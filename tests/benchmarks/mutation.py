"""`mutate` on OpenTelemetry's encoder, beside its plain suite and beside mutmut. This section downloads both with pip."""

import resource
import sys
import tempfile
from pathlib import Path

from measure import cost, median_turn, row
from workloads import PUBLISHED

NAME, VERSION = "opentelemetry-exporter-otlp-proto-common", "1.45.0"
PYTEST = ".venv/bin/python -m pytest -q -p no:cacheprovider -o pythonpath=src"
MUTMUT_SETTINGS = '\n[tool.mutmut]\nsource_paths = ["src"]\npytest_add_cli_args_test_selection = ["tests"]\n'


def cpu_seconds(folder, command):
    """Of the command and all that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost(folder, command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def mutation():
    with tempfile.TemporaryDirectory(prefix="protocov-bench-") as scratch:
        folder = Path(scratch)
        needs, _ = PUBLISHED[f"{NAME}=={VERSION}"]
        cost(
            folder,
            f"pip download --no-deps --no-binary {NAME} {NAME}=={VERSION}",
            "tar xf *.tar.gz --strip-components=1",
            f"{sys.executable} -m venv --without-pip .venv",
            f"pip --python .venv/bin/python install {needs} pytest mutmut==3.10.0",
        )
        with (folder / "pyproject.toml").open("a") as file:
            file.write(MUTMUT_SETTINGS)
        commands = (f"protocov mutate -o run -- {PYTEST}", PYTEST)
        ours, plain = median_turn([[cpu_seconds(folder, command) for command in commands] for _ in range(9)])
        mutmut = cpu_seconds(folder, ".venv/bin/mutmut run")
    for peer, seconds in (("the plain suite", plain), ("mutmut 3.10", mutmut)):
        work = f"`mutate` on {NAME} {VERSION}; peer: {peer}"
        row(work, f"{ours:.1f} s of CPU", f"{seconds:.1f} s of CPU", f"{ours / seconds:.2f}× the CPU")
