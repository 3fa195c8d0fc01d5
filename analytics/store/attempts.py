"""Remembers a recording that saved no run, so that the gate does not judge an older run in its place.

The mark is an empty file in the project's folder of runs, which can be made on a full disk. It is made before the
work begins, since a process that is killed can make none.
"""

from __future__ import annotations

import os
import zlib
from contextlib import suppress
from pathlib import Path

from protocov.analytics.store.project import RUN_FOLDER, newest_run, project_root, run_folder, runs_in


class RunAttempt:
    """An attempt to save a run at `output` or, without one, in the folder of runs."""

    def __init__(self, output: Path | None) -> None:
        # Only a place that holds an older run needs a mark.
        stale = [output] if output and os.path.isfile(output) else []
        folder = output.parent if output else run_folder()
        if folder.name == RUN_FOLDER and runs_in(folder):
            stale.append(folder)
        self._marks = {mark: mark.exists() for mark in map(_mark, stale)}
        for mark in self._marks:
            with suppress(OSError):  # the recording itself will say that it cannot write there
                mark.parent.mkdir(exist_ok=True)
                mark.touch()

    def saved(self) -> None:
        self._remove(list(self._marks))

    def withdraw(self) -> None:
        """Takes the attempt back, for a command that saves no run after all. An earlier attempt's marks stay."""
        self._remove([mark for mark, was_there in self._marks.items() if not was_there])

    def _remove(self, marks: list[Path]) -> None:
        for mark in marks:
            with suppress(OSError):
                mark.unlink()
                mark.parent.rmdir()  # if it held nothing else


def why_superseded(run: Path) -> str:
    """Returns "" unless a later recording has failed to take its place."""
    marks = [_mark(run)]
    if _mark(run.parent).exists() and run.resolve() == newest_run(run.parent).resolve():
        marks.append(_mark(run.parent))
    for mark in marks:
        if mark.exists():
            return (
                f"{run} is older than the last attempt to record a run, which could not start or save, or is still "
                f"going. Record the run again. To judge this one all the same, delete {os.path.relpath(mark)}."
            )
    return ""


def _mark(place: Path) -> Path:
    root = project_root(Path())
    name = os.path.normcase(os.path.realpath(place)).removeprefix(os.path.normcase(root))
    return root / RUN_FOLDER / f"unfinished-{zlib.crc32(os.fsencode(name)):08x}"
