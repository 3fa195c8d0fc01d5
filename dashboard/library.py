"""The runs that the dashboard was pointed at. Folders and settings are read again for each page, as `check` would."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.gate.opening import open_run
from protocov.analytics.gate.settings import Settings, load_settings
from protocov.analytics.measure.rollups import headline_counter
from protocov.analytics.model.counter import Counts
from protocov.analytics.model.run import RunInfo
from protocov.analytics.store.database import read_info, read_source_titles
from protocov.analytics.store.project import recording_order, runs_in
from protocov.dashboard.view import RunView

_RUNS_KEPT_OPEN = 3
_Stamp = tuple[int, ...]  # changes when its file does


class Summary(NamedTuple):
    totals: Counts
    headline: str  # the name of a counter


class Entry:
    """One version of one file. `error` is set as soon as it turns out to be damaged, which may be on opening it."""

    def __init__(self, path: Path, stamp: _Stamp) -> None:
        self.path = path
        self.stamp = stamp
        self.error = ""
        self.summaries: dict[str, Summary] = {}  # by the settings
        self.order = ("", 0)
        try:
            self.order = recording_order(path)
            self.info = read_info(path)
        except (InputError, OSError) as error:
            self.info, self.error = RunInfo([path.name], id="", created="", recorded=""), str(error)

    @property
    def key(self) -> str:
        """For a URL. It has the run's id, so that a link never shows another run that was saved under this name."""
        return f"{self.path.stem}.{self.short_id}"

    @property
    def short_id(self) -> str:
        return self.info.id[:6]

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """Their titles."""
        try:
            return read_source_titles(self.path)
        except (InputError, OSError) as error:
            self.error = str(error)
            return ()


class Library:
    def __init__(self, places: Sequence[Path], config: Path | None = None) -> None:
        self.places = places
        self._config = config
        self._lock = threading.Lock()
        self._entries: dict[tuple[Path, _Stamp], Entry] = {}
        self._open = lru_cache(maxsize=_RUNS_KEPT_OPEN)(self._read_view)

    def settings(self) -> Settings:
        return load_settings(self._config)

    def entries(self) -> list[Entry]:
        """Oldest first, so that the last is the one that `check` would judge."""
        listed = [path for place in self.places for path in (runs_in(place) if place.is_dir() else [place])]
        versions = [(path, stamp) for path in listed if (stamp := _stamp(path))]
        self._entries = entries = {each: self._entries.get(each) or Entry(*each) for each in versions}
        distinct = {each.key: each for each in entries.values()}
        return sorted(distinct.values(), key=lambda entry: entry.order)

    def stamp(self) -> str:
        """Changes whenever a page might: with the runs and their folders, the settings, or the baseline."""
        try:
            settings = self.settings()
            judged_by = repr((settings, settings.baseline and _stamp(settings.baseline)))
        except (InputError, OSError) as error:
            judged_by = str(error)
        stamps = [*map(_stamp, self.places), *(each.stamp for each in self.entries())]
        return hashlib.sha256(repr((judged_by, stamps)).encode()).hexdigest()

    def view(self, entry: Entry) -> RunView:
        """Raises InputError if the run is damaged or the settings are wrong."""
        settings = self.settings()
        with self._lock:
            return self._open(entry, repr(settings))

    def summary(self, entry: Entry) -> Summary | None:
        """None for a damaged run. Kept for every run, without pushing the open ones out."""
        version = repr(self.settings())
        if not entry.error and version not in entry.summaries:
            try:
                self._read_view(entry, version)
            except InputError:
                if not entry.error:
                    raise
        return None if entry.error else entry.summaries[version]

    def previous(self, entry: Entry, entries: list[Entry]) -> Entry | None:
        """The last sound run before it of the same sources, since the totals of others are not comparable."""
        earlier = reversed(entries[: entries.index(entry)])
        return next((each for each in earlier if each.sources == entry.sources and self.summary(each)), None)

    def _read_view(self, entry: Entry, version: str) -> RunView:
        """`version` tells settings apart, which cannot themselves be a key."""
        settings = self.settings()
        try:
            view = RunView(open_run(entry.path, settings))
        except (InputError, OSError) as error:
            entry.error = str(error)
            raise InputError(entry.error) from error
        entry.summaries[version] = Summary(view.totals, headline_counter(view.run, view.totals))
        return view


def _stamp(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
