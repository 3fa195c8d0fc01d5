"""`protocov demo`"""

import shutil
import subprocess
import sys
from pathlib import Path

import click

from protocov.analytics.errors import InputError
from protocov.cli import serve
from protocov.cli.shared import PATH, say

_INSTALLED = Path(__file__).parents[1]
_PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:dash"]


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=PATH, required=False)
@click.option(
    "--example",
    type=click.Choice(["yarn", "orders"], case_sensitive=False),
    default="yarn",
    help="Hadoop YARN's records on generated builders, or a small gRPC service on stock classes [default: yarn].",
)
@click.option("--no-serve", is_flag=True, help="Record the runs, but do not open the dashboard.")
@click.option("--with-bug", is_flag=True, help="Also run YARN's converter that loses a field. Orders always has one.")
@click.option("--no-isolation", is_flag=True, help="Mutate and audit the orders on a machine that cannot isolate them.")
@click.pass_context
def command(
    context: click.Context, folder: Path | None, example: str, no_serve: bool, with_bug: bool, no_isolation: bool
) -> None:
    """Try a bundled example.

    It is copied to DIR, by default protocov-demo for YARN and protocov-orders for the orders.
    """
    if example == "orders":
        folder = folder or Path("protocov-orders")
        _run_orders(folder, ["--no-isolation"] if no_isolation else [])
    else:
        folder = folder or Path("protocov-demo")
        _run_yarn(folder, with_bug)
    if no_serve:
        say(f"To browse the runs: cd {folder} && protocov serve")
    else:
        context.invoke(serve.command, places=(folder,), config=folder / "protocov.toml")


def _run_yarn(folder: Path, with_bug: bool) -> None:
    _reserve(folder, mark=".protocov-demo")
    _copy(_INSTALLED / "protos", folder)
    _copy(_INSTALLED / "data", folder / "data")
    _step(folder, "Generate builders", "generate", "schema", "--out", "gen")
    report = ["data/federation-jacoco.xml", "--schema", "data/federation.proto"]
    _step(folder, "Import a JaCoCo report of generated Java", "import", *report, "--label", "Java, from JaCoCo")
    some = [*_PYTEST, "tests/test_ids.py", "tests/test_factories.py"]
    _step(folder, "Run part of the suite, to compare with", "run", "--label", "Ids and factories only", "--", *some)
    if with_bug:
        whole = ["--label", "Whole suite, with the planted bug", "--", *_PYTEST, "--tb=short", "--with-bug"]
        _step(folder, "Run the whole suite; one test is meant to fail", "run", *whole, expected=1)
    else:
        _step(folder, "Run the whole suite", "run", "--label", "Whole suite", "--", *_PYTEST)
    _step(folder, "What to test next", "gaps", "--limit", "3")
    if not with_bug:
        say("To see a converter lose a field, run the demo again with --with-bug.")


def _run_orders(folder: Path, options: list[str]) -> None:
    _reserve(folder, mark=".protocov-demo-orders")
    _copy(_INSTALLED / "protos" / "orders", folder)
    everything = ["--audit", "--mutate", *options, "--label", "Orders, mutated and audited"]
    _step(folder, "Run the tests, round-trip the converters, and drop each field", "run", *everything, "--", *_PYTEST)
    _step(folder, "What to test next", "gaps")


def _reserve(folder: Path, mark: str) -> None:
    if folder.exists() and not (folder / mark).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an earlier demo of this example. Name an empty or new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / mark).touch()


def _copy(source: Path, target: Path) -> None:
    """Adds only what is missing, so that edits to an earlier copy are kept. The other examples lie in YARN's."""
    skipped = shutil.ignore_patterns("__pycache__", "gen", ".*", "py.typed", "orders", "lending", "parcels")
    shutil.copytree(source, target, ignore=skipped, copy_function=_copy_if_missing, dirs_exist_ok=True)


def _copy_if_missing(source: str, target: str) -> None:
    if not Path(target).exists():
        shutil.copyfile(source, target)


def _step(folder: Path, title: str, *arguments: str, expected: int = 0) -> None:
    shown = " ".join(f'"{each}"' if " " in each else each for each in arguments).replace(" ".join(_PYTEST), "pytest")
    say(f"\n== {title}\n$ protocov {shown}")
    status = subprocess.run([sys.executable, "-m", "protocov.cli", *arguments], cwd=folder).returncode
    if status not in (0, expected):
        sys.exit(status)
