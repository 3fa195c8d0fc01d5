"""Finds and opens the runs to show. Folders and settings are read again for each page, as `check` would."""

from __future__ import annotations

import hashlib
import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path, PurePath
from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.exports.wording import verdict_counts, why_partial
from protocov.analytics.gate.opening import open_run
from protocov.analytics.gate.settings import Settings, load_settings
from protocov.analytics.measure.likeness import RunExtent, extent_of
from protocov.analytics.measure.rollups import headline_counter, measured_nothing
from protocov.analytics.model.counter import Counts
from protocov.analytics.model.run import RunInfo
from protocov.analytics.model.scope import in_order
from protocov.analytics.store.database import read_info
from protocov.analytics.store.project import recording_order, run_folder, runs_in
from protocov.dashboard.view import RunView

_RUNS_KEPT_OPEN = 3
RUNS_COMPARED = 60  # each has to be opened once for its summary
_Stamp = tuple[int, ...]  # changes when its file does


class Summary(NamedTuple):
    totals: Counts
    headline: str  # the name of a counter
    extent: RunExtent
    made_by: str  # its kinds of evidence and its sources, in words
    round_trips: str  # how many failed and passed, in words
    why_partial: str  # empty for a whole run

    def belongs_with(self, whole: Summary) -> bool:
        return (self.extent.may_be_part_of if self.why_partial else self.extent.is_like)(whole.extent)


class ListedRun:
    """Stands for one version of one file. `error` is set once it turns out to be damaged, perhaps on opening it."""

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
        """Returns the run's name in an address. It has the id, so a link never shows another run of this name."""
        return f"{self.path.stem}.{self.info.id[:6]}"

    @property
    def title(self) -> str:
        return run_title(self.info)

    @property
    def time(self) -> str:
        return self.info.recorded[5:19].replace("T", " ")


class Library:
    def __init__(self, places: Sequence[Path], config: Path | None = None) -> None:
        self.is_the_projects_own = not places
        self.places = places or [run_folder()]
        self._config = config
        self._lock = threading.Lock()
        self._entries: dict[tuple[Path, _Stamp], ListedRun] = {}
        self._open = lru_cache(maxsize=_RUNS_KEPT_OPEN)(self._read_view)

    def settings(self) -> Settings:
        return load_settings(self._config)

    def entries(self) -> list[ListedRun]:
        """Returns the oldest first, so that the last is the one that `check` would judge."""
        listed = [path for place in self.places for path in (runs_in(place) if place.is_dir() else [place])]
        versions = [(path, stamp) for path in listed if (stamp := _stamp(path))]
        self._entries = entries = {each: self._entries.get(each) or ListedRun(*each) for each in versions}
        distinct = {each.key: each for each in entries.values()}
        return sorted(distinct.values(), key=lambda entry: entry.order)

    def stamp(self) -> str:
        """Returns text that changes whenever a page might: with the runs, the settings, the baseline or the server."""
        try:
            settings = self.settings()
            judged_by = repr((settings, settings.baseline and _stamp(settings.baseline)))
        except (InputError, OSError) as error:
            judged_by = str(error)
        stamps = [*map(_stamp, self.places), *(each.stamp for each in self.entries())]
        return hashlib.sha256(repr((judged_by, stamps, os.getpid())).encode()).hexdigest()

    def view(self, entry: ListedRun) -> RunView:
        """Returns the open run. Raises InputError if it is damaged or the settings are wrong."""
        settings = self.settings()
        with self._lock:
            return self._open(entry, repr(settings))

    def summary(self, entry: ListedRun) -> Summary | None:
        """Returns None for a damaged run. A summary is kept for every run, without pushing the open ones out."""
        version = repr(self.settings())
        if not entry.error and version not in entry.summaries:
            try:
                self._read_view(entry, version)
            except InputError:
                if not entry.error:
                    raise
        return None if entry.error else entry.summaries[version]

    def previous(self, entry: ListedRun, entries: list[ListedRun]) -> ListedRun | None:
        """Returns the last whole run before this one that measured the same or, for a partial run, may have."""
        own = self.summary(entry)
        for earlier in reversed(entries[: entries.index(entry)][-RUNS_COMPARED:]):
            if own and (other := self.summary(earlier)) and not other.why_partial and own.belongs_with(other):
                return earlier
        return None

    def _read_view(self, entry: ListedRun, version: str) -> RunView:
        """Opens the run and keeps its summary. `version` stands for the settings, which cannot be a key."""
        settings = self.settings()
        try:
            view = RunView(open_run(entry.path, settings))
        except (InputError, OSError) as error:
            entry.error = str(error)
            raise InputError(entry.error) from error
        run = view.run
        entry.summaries[version] = Summary(
            view.totals,
            headline_counter(run, view.totals),
            extent_of(run),
            made_by(view),
            verdict_counts(run),
            "nothing was measured" if measured_nothing(run) else why_partial(run),
        )
        return view


def made_by(view: RunView) -> str:
    kinds, sources = " + ".join(in_order(view.run.scope.kinds)), ", ".join(each.title for each in view.sources)
    return " · ".join(filter(None, (kinds, sources)))


def run_title(info: RunInfo) -> str:
    """Returns the run's title without the folder of its program, which would be all that a narrow menu shows."""
    if info.label or not info.command:
        return info.title
    return " ".join([PurePath(info.command[0]).name, *info.command[1:]])


def _stamp(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
