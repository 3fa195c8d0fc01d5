"""`mutate` on OpenTelemetry's encoder, beside its plain suite and mutmut, and what isolation adds. They download with pip."""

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
            turns = [[cpu_seconds(folder, command.format(each)) for each in ("", "--no-isolation")] for _ in range(9)]
        compare(f"{work}; peer: `--no-isolation`", *median_turn(turns))


def compare(work, ours, peer):
    row(work, f"{ours:.2f} s of CPU", f"{peer:.2f} s of CPU", f"{ours / peer:.2f}× the CPU")


def mutation():
    with tempfile.TemporaryDirectory(prefix="protocov-bench-") as scratch:
        download(folder := Path(scratch), "mutmut==3.10.0")
        with (folder / "pyproject.toml").open("a") as file:
            file.write(MUTMUT_SETTINGS)
        commands = (f"protocov mutate -o run -- {PYTEST}", PYTEST)
        ours, plain = median_turn([[cpu_seconds(folder, command) for command in commands] for _ in range(9)])
        mutmut = cpu_seconds(folder, ".venv/bin/mutmut run")
    for peer, seconds in (("the plain suite", plain), ("mutmut 3.10", mutmut)):
        compare(f"`mutate` on {NAME} {VERSION}; peer: {peer}", ours, seconds)
