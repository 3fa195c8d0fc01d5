"""Where a project's root, settings and runs are."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from pathlib import Path

from protocov.analytics.errors import InputError

RUN_FOLDER = ".protocov"
RUN_SUFFIX = ".protocov"
_ROOT_MARKS = (("protocov.toml", "pyproject.toml", ".git"), ("go.work",), ("go.mod",))  # later ones, for want of those


def project_root(folder: Path) -> Path:
    folder = folder.resolve()
    folders = (folder, *folder.parents)
    marked = (each for marks in _ROOT_MARKS for each in folders if any((each / mark).exists() for mark in marks))
    return next(marked, folder)


def run_folder() -> Path:
    """Returns the folder of runs at the project's root, relative to the working folder."""
    return Path(os.path.relpath(project_root(Path()) / RUN_FOLDER))


def new_run_path() -> Path:
    return run_folder() / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(3).hex()}{RUN_SUFFIX}"


def runs_in(folder: Path) -> list[Path]:
    return sorted(
        path for each in (folder, folder / RUN_FOLDER) for path in each.glob(f"*{RUN_SUFFIX}") if path.is_file()
    )


def newest_run(folder: Path) -> Path:
    """Returns the run that was recorded last. Copying or touching a file changes nothing."""
    return max(runs_in(folder), key=recording_order)


def recording_order(run: Path) -> tuple[str, int]:
    # An unreadable file goes by its date, so that a damaged new run is not passed over for an old one.
    from protocov.analytics.store.database import read_info  # `run` has no need of it

    modified = run.stat().st_mtime_ns
    try:
        return read_info(run).recorded, modified
    except InputError:
        return datetime.fromtimestamp(modified / 1e9, UTC).isoformat(timespec="microseconds"), modified


def run_or_newest(given: Path | None) -> Path:
    if given is not None and not given.is_dir():
        return given
    folder = given or run_folder()
    if not runs_in(folder):
        raise InputError(f"There is no run in {folder}. Record one with `protocov run -- pytest`, or name a run file.")
    return newest_run(folder)
