"""The runs that the dashboard was pointed at. Folders are listed again on each request, so new runs appear."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.gate.opening import open_run
from protocov.analytics.gate.settings import Settings
from protocov.analytics.model.counter import NO_COUNTS, Counts
from protocov.analytics.model.run import RunInfo
from protocov.analytics.store.database import read_info, read_source_titles
from protocov.analytics.store.project import runs_in
from protocov.dashboard.view import RunView

_RUNS_KEPT_OPEN = 3


@dataclass(frozen=True)
class Entry:
    key: str
    path: Path
    stamp: tuple[int, int]  # changes when the file is replaced
    info: RunInfo | None
    sources: tuple[str, ...] = ()  # their titles
    error: str = ""

    @property
    def title(self) -> str:
        return self.info.title if self.info else self.path.name


class Library:
    def __init__(self, places: Sequence[Path], settings: Settings) -> None:
        for place in places:
            if not place.exists():
                raise InputError(f"{place}: no such run or folder. Record a run with `protocov run -- pytest`.")
        self.places = places
        self._settings = settings
        self._lock = threading.Lock()
        self._entry = lru_cache(maxsize=None)(self._read_entry)
        self._open = lru_cache(maxsize=_RUNS_KEPT_OPEN)(self._read_view)
        self._totals: dict[tuple[Path, tuple[int, int]], Counts] = {}
        if len(places) == 1 and places[0].is_file() and (error := self.entries()[0].error):
            raise InputError(error)

    def entries(self) -> list[Entry]:
        """Oldest first, with the unreadable ones before all others."""
        paths = {
            path.resolve(): path for place in self.places for path in (runs_in(place) if place.is_dir() else [place])
        }
        entries: dict[str, Entry] = {}
        for path in (each for each in paths.values() if each.is_file()):
            key = path.stem
            while key in entries:
                key += "~"
            status = path.stat()
            entries[key] = self._entry(key, path, (status.st_mtime_ns, status.st_size))
        return sorted(entries.values(), key=lambda entry: entry.info.recorded if entry.info else "")

    def view(self, entry: Entry) -> RunView:
        with self._lock:
            return self._open(entry.path, entry.stamp)

    def totals(self, entry: Entry) -> Counts:
        """Kept for every run, without pushing the open ones out. Empty if the run cannot be read."""
        key = (entry.path, entry.stamp)
        if key not in self._totals:
            try:
                self._totals[key] = self._read_view(*key).totals
            except InputError:
                self._totals[key] = NO_COUNTS
        return self._totals[key]

    def previous(self, entry: Entry) -> Entry | None:
        """The last earlier run of the same sources, since others are not comparable."""
        entries = self.entries()
        earlier = entries[: next((at for at, each in enumerate(entries) if each.key == entry.key), 0)]
        return next((each for each in reversed(earlier) if each.info and each.sources == entry.sources), None)

    def _read_entry(self, key: str, path: Path, stamp: tuple[int, int]) -> Entry:
        try:
            return Entry(key, path, stamp, read_info(path), read_source_titles(path))
        except (InputError, OSError) as error:
            return Entry(key, path, stamp, None, error=str(error))

    def _read_view(self, path: Path, stamp: tuple[int, int]) -> RunView:
        view = RunView(open_run(path, self._settings), self._settings)
        self._totals[path, stamp] = view.totals
        return view
