"""The run model and its file; gaps, diffs, the gate and exports."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from protocov.analytics.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = ["InputError", "load_frames"]


def load_frames(run: str | PathLike[str]) -> dict[str, DataFrame]:
    """Returns a run's tables as pandas frames, by name. Raises InputError if the file is not a run."""
    # Imported here because collectors use this package inside test processes, which stay free of pandas.
    from protocov.analytics.exports.frames import public_frames
    from protocov.analytics.store.reader import read_run

    opened = read_run(Path(run))
    opened.discount_unusable_enums()
    return public_frames(opened)
