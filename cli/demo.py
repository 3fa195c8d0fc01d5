"""`protocov demo`"""

import shutil
import subprocess
import sys
from pathlib import Path

import click

from protocov.analytics.errors import InputError
from protocov.cli import serve
from protocov.cli.shared import PATH, say

_MARK = ".protocov-demo"
_PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:dash"]


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=PATH, default="protocov-demo")
@click.option("--no-serve", is_flag=True, help="Record the runs, but do not open the dashboard.")
@click.option("--with-bug", is_flag=True, help="Also run the example converter that loses a field.")
@click.pass_context
def command(context: click.Context, folder: Path, no_serve: bool, with_bug: bool) -> None:
    """Try the bundled example, Hadoop YARN's records."""
    _copy_example(folder)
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
    if no_serve:
        say(f"To browse the runs: cd {folder} && protocov serve")
    else:
        context.invoke(serve.command, places=(folder,), config=folder / "protocov.toml")


def _copy_example(folder: Path) -> None:
    """Adds only what is missing, so that edits to an earlier copy are kept."""
    if folder.exists() and not (folder / _MARK).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an earlier demo. Name an empty or new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()
    skipped = shutil.ignore_patterns("__pycache__", "gen", ".*", "py.typed")
    installed = Path(__file__).parents[1]
    for name, target in (("protos", folder), ("data", folder / "data")):
        shutil.copytree(installed / name, target, ignore=skipped, copy_function=_copy_if_missing, dirs_exist_ok=True)


def _copy_if_missing(source: str, target: str) -> None:
    if not Path(target).exists():
        shutil.copyfile(source, target)


def _step(folder: Path, title: str, *arguments: str, expected: int = 0) -> None:
    shown = " ".join(f'"{each}"' if " " in each else each for each in arguments).replace(" ".join(_PYTEST), "pytest")
    say(f"\n== {title}\n$ protocov {shown}")
    status = subprocess.run([sys.executable, "-m", "protocov.cli", *arguments], cwd=folder).returncode
    if status not in (0, expected):
        sys.exit(status)
