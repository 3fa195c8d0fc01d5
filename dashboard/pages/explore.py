"""Shows where to look, in three charts over one table. A click in one chart narrows the others and the table."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import pandas as pd
from markupsafe import Markup

from protocov.analytics.model.counter import Counter
from protocov.dashboard import figures
from protocov.dashboard.figures import Part
from protocov.dashboard.page import Control, Figure, NotFound, Page, PageRequest
from protocov.dashboard.pages.explore_subjects import Fields, Methods, Subject
from protocov.dashboard.view import RunView

# The address's parameters for a selection, which are also the frame's columns.
_SELECTION = ("package", "message", "field", "kind")
_LEVELS = ("all", "package", "message", "row")
# More would have no room to be seen or clicked.
_MOST_TILES, _MOST_HEAT_ROWS, _MOST_POINTS = 100, 16, 400


def subjects(view: RunView) -> dict[str, type[Subject]]:
    """Returns what the run has to explore, the default first."""
    has = {Methods: any(each.counts.counts_anything() for each in view.classes.all), Fields: view.totals["field"].total}
    has_accessors = any(each.generated and each.message for each in view.classes.all)
    return {each.noun: each for each in ((Methods, Fields) if has_accessors else (Fields, Methods)) if has[each]}


def explore(request: PageRequest) -> Page:
    known = subjects(request.view)
    if not known:
        raise NotFound("This run measured no tests, so it has no coverage to chart.")
    default = next(iter(known))
    subject = request.view.kept(known.get(request.query.get("show", ""), known[default]))
    charts = _Charts(request, subject)
    grid = subject.grid(request, charts.frame["row"].unique().tolist())
    tabs = {"" if noun == default else noun: noun.title() for noun in known}
    return Page(
        "Explore",
        grid.html() if request.served else Markup(),
        top=request.render("selection", chosen=charts.chosen, cleared=dict.fromkeys(_SELECTION, ""), subject=subject),
        figures=[charts.treemap(), *charts.heat_map(), charts.scatter()] if len(charts.frame) else [],
        filter=subject.noun if request.served else "",
        controls=[Control("show", "Show", tabs, is_tabs=True)] if len(tabs) > 1 else [],
        download=subject.download(grid),
    )


class _Charts:
    def __init__(self, request: PageRequest, subject: Subject) -> None:
        self._request, self._subject = request, subject
        self.chosen = {key: request.query[key] for key in _SELECTION if key in request.query}
        frame = subject.frame
        for key, value in self.chosen.items():
            frame = frame if key == "kind" else frame[frame[key] == value]
        for word in request.words:
            frame = frame.loc[[word in each for each in frame["searched"].tolist()]]
        self._of_any_kind = frame
        self.frame = frame[frame["kind"] == self.chosen["kind"]] if "kind" in self.chosen else frame
        self._level = "field" if "message" in self.chosen else "message"
        self._height = 240 if frame[self._level].nunique() < _MOST_HEAT_ROWS // 2 else 360

    def treemap(self) -> Figure:
        """Returns the selection, and as many levels below it as there is room for."""
        frame, subject = self.frame, self._subject
        top = next((key for key in ("message", "package") if key in self.chosen), "all")
        levels = _LEVELS[_LEVELS.index(top) :]
        if frame["message"].nunique() > 1 and frame["row"].nunique() > _MOST_TILES:
            levels = levels[:-1]
        frame = frame.assign(all="All")
        leaves = _sums(frame, *levels)
        paths = [tuple(each) for each in leaves.nlargest(_MOST_TILES, "missed")[list(levels)].to_numpy().tolist()]
        tiles: list[Part] = []
        positions: dict[tuple[object, ...], int] = {}
        for depth, level in enumerate(levels, 1):
            wanted = {path[:depth] for path in paths}
            for each in _records(_sums(frame, *levels[:depth])):
                if (path := tuple(each[key] for key in levels[:depth])) in wanted:
                    positions[path] = len(tiles)
                    tiles.append(self._part(each, level)._replace(parent=positions.get(path[:-1])))
        title = f"{self._which(len(leaves), _MOST_TILES, levels[-1])}, sized by {subject.size}"
        return figures.treemap(title, tiles, 400 if len(tiles) > 40 else 260)

    def heat_map(self) -> list[Figure]:
        """Returns none for code without accessors. It has every kind, so that another can be chosen."""
        frame, level = self._of_any_kind, self._level
        frame = frame[frame["kind"].isin(self._subject.kinds)]
        worst = _sums(frame, level).nlargest(_MOST_HEAT_ROWS, "missed")[level].tolist()
        sums = _sums(frame[frame[level].isin(worst)], level, "kind")
        kinds = [each for each in self._subject.kinds if each in set(sums["kind"])]
        cells = {}
        for each in _records(sums):
            part = self._part(each, level, kind=each["kind"])
            label = f"{part.counter.covered:,}/{part.counter.total:,}"
            cells[worst.index(each[level]), kinds.index(each["kind"])] = part._replace(label=label)
        rows = [self._label(level, name) for name in worst]
        title = f"{level.title()}s that miss the most {self._subject.counted}, by {self._subject.kind}"
        return [figures.heat_map(title, rows, kinds, cells, self._height)] if cells else []

    def scatter(self) -> Figure:
        level = "row" if "message" in self.chosen else "message"
        sums = _sums(self.frame, level)
        points = [self._part(each, level) for each in _records(sums.nlargest(_MOST_POINTS, "missed"))]
        title = f"{self._which(len(sums), _MOST_POINTS, level)}: size against coverage"
        return figures.scatter(title, self._subject.size.capitalize(), points, self._height)

    def _which(self, count: int, room: int, level: str) -> str:
        noun = self._subject.noun if level == "row" else self._subject.owners
        return f"The worst {room} of {count:,} {noun}" if count > room else noun.capitalize()

    def _part(self, sums: dict[Hashable, Any], level: str, kind: str = "") -> Part:
        subject, name, counter = self._subject, sums[level], Counter(sums["missed"], sums["covered"])
        label = self._label(level, name)
        hover = [
            " · ".join(filter(None, (label if level == "row" else name, kind))),
            f"{counter.percent()}: {counter.covered:,} of {counter.total:,} {subject.counted}",
            f"{subject.size.capitalize()}: {sums['size']:,}",
        ]
        return Part(label, self._link(level, name, kind), counter, sums["size"], hover)

    def _label(self, level: str, name: Any) -> str:
        return self._subject.label(name) if level == "row" else self._subject.short_names.get(name, name)

    def _link(self, level: str, name: Any, kind: str) -> str:
        """Returns a link that chooses the thing, or lets go of it. In the static report it opens the thing's page."""
        request = self._request
        if level == "row":
            return self._subject.link(request, name)
        if request.is_static or level == "all":
            return self._subject.page_link(request, name) if level == "message" else ""
        choice = {level: name, "kind": kind} if kind else {level: name}
        if choice.items() <= self.chosen.items():
            return request.change_link(**dict.fromkeys([*choice, "field"], ""))
        return request.change_link(**choice)


def _sums(frame: pd.DataFrame, *keys: str) -> pd.DataFrame:
    return frame.groupby(list(keys), observed=True)[["missed", "covered", "size"]].sum().reset_index()


def _records(frame: pd.DataFrame) -> list[dict[Hashable, Any]]:
    return frame.to_dict("records")
