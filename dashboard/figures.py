"""Builds plotly figures. They have no background, and the style sheet colours their text for each theme.

A point's `customdata` is the link that a click on it follows. Plotly reads tags in any text, so all of it is escaped.
"""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Mapping, Sequence
from functools import cache, partial
from html import escape
from typing import Any, NamedTuple

import plotly.graph_objects as go

from protocov.analytics.model.counter import Counter, Counts
from protocov.analytics.model.facts import counter_title
from protocov.dashboard.page import Figure

CONFIG: Any = {"displayModeBar": False, "showSendToCloud": False, "responsive": True}
_MISSED, _COVERED, _GREY, _INK = "#d9534a", "#2f9e6e", "#8a93a3", "#1c2330"
# It goes from dark to light as well as from red to green, for readers who cannot tell those apart.
_SCALE = [[0, "#e07a70"], [0.3, "#f0b090"], [0.8, "#f5e3a3"], [1, "#bdebd3"]]
_TREND_COLOURS = ("#3d7fd9", "#d98a1f", "#2f9e6e", "#a768d1", "#d9534a", "#1aa3b5", _GREY)
_TREND_MARKS = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down")
_LETTERS_ACROSS_A_TILE, _LETTERS_OF_A_ROW = 14, 30
_text = partial(escape, quote=False)


class Part(NamedTuple):
    """Describes one column, tile, cell or point."""

    label: str
    link: str
    counter: Counter
    size: int = 0
    hover: Sequence[str] = ()  # as lines
    parent: int | None = None  # the position of the tile that holds it

    @property
    def percent(self) -> float | None:
        return round(100 * self.counter.covered / self.counter.total, 1) if self.counter.total else None


class Moment(NamedTuple):
    """Describes one run in a trend."""

    time: str
    title: str
    link: str
    totals: Counts
    why_partial: str


def tally(title: str, parts: Sequence[Part]) -> list[Figure]:
    """Returns a chart with a column for each part, if any counts. assets/static.js finds a column by its label."""
    if not any(part.counter.total for part in parts):
        return []
    empty = _empty_tally(title, len(parts))
    columns = {"x": [part.label for part in parts], "customdata": [part.link for part in parts]}
    data = [bar | columns | {"y": [getattr(part.counter, bar["name"]) for part in parts]} for bar in empty["data"]]
    return [empty | {"data": data}]


@cache
def _empty_tally(title: str, columns: int) -> Figure:
    """Returns a tally without data. It is kept, since plotly is slow to check the static report's thousands."""
    bars = [
        go.Bar(
            name=side,
            hovertemplate=f"%{{x}}: %{{y:,}} {side}<extra></extra>",
            marker={
                "color": colour,
                "pattern": {"shape": pattern, "size": 5, "solidity": 0.2, "bgcolor": colour, "fgcolor": "#fff"},
            },
        )
        for side, colour, pattern in (("covered", _COVERED, ""), ("missed", _MISSED, "/"))
    ]
    return _figure(
        bars,
        170,
        title,
        barmode="stack",
        bargap=max(0.45, 1 - 0.06 * columns),  # a few columns are no wider than many
        legend={"traceorder": "reversed"},
        xaxis={"type": "category"},
        yaxis={"rangemode": "nonnegative", "nticks": 4, "tickformat": ",~r"},
    )


def treemap(title: str, tiles: Sequence[Part], height: int) -> Figure:
    """Returns tiles that are coloured by their coverage. One that holds others is as large as they are together."""
    holders = {each.parent for each in tiles}
    trace = go.Treemap(
        ids=[str(at) for at in range(len(tiles))],
        parents=["" if each.parent is None else str(each.parent) for each in tiles],
        labels=[_text(each.label) if at in holders else _wrapped(each.label) for at, each in enumerate(tiles)],
        values=[0 if at in holders else each.size for at, each in enumerate(tiles)],
        text=[each.counter.percent() for each in tiles],
        textfont={"color": _INK},
        marker={
            "colors": [each.percent for each in tiles],
            "colorscale": _SCALE,
            "cmin": 0,
            "cmax": 100,
            "pad": {"t": 22, "l": 2, "r": 2, "b": 2} if len(holders) > 1 else dict.fromkeys("tlrb", 0),
        },
        tiling={"pad": 0},
        pathbar={"visible": False},
        **_pointing(tiles),
    )
    return _figure([trace], height, title)


def heat_map(
    title: str, rows: Sequence[str], columns: Sequence[str], cells: Mapping[tuple[int, int], Part], height: int
) -> Figure:
    """Returns the coverage of each cell, which `cells` has by its row and column."""
    blank = Part("", "", Counter())
    grid = [[cells.get((row, column), blank) for column in range(len(columns))] for row in range(len(rows))]
    trace = go.Heatmap(
        z=[[each.percent for each in row] for row in grid],
        text=[[each.label for each in row] for row in grid],
        customdata=[[each.link for each in row] for row in grid],
        hovertext=[[_lines(each.hover) for each in row] for row in grid],
        hoverinfo="text",
        hoverongaps=False,
        texttemplate="%{text}",
        textfont={"color": _INK, "size": 10},
        colorscale=_SCALE,
        zmin=0,
        zmax=100,
        showscale=False,
        xgap=2,
        ygap=2,
    )

    def axis(labels: Sequence[str], **more: object) -> dict[str, Any]:
        ticks = [_text(each if len(each) <= _LETTERS_OF_A_ROW else f"…{each[-_LETTERS_OF_A_ROW:]}") for each in labels]
        return {"tickvals": list(range(len(ticks))), "ticktext": ticks, "showgrid": False, "ticks": "", **more}

    return _figure(
        [trace], height, title, xaxis=axis(columns, autotickangles=[0, 90]), yaxis=axis(rows, autorange="reversed")
    )


def scatter(title: str, size_title: str, points: Sequence[Part], height: int) -> Figure:
    """Returns each point's size against its coverage."""
    percents = [each.percent for each in points]
    marker = {"color": percents, "colorscale": _SCALE, "cmin": 0, "cmax": 100, "size": 11}
    trace = go.Scatter(
        x=[each.size for each in points],
        y=percents,
        mode="markers",
        marker=marker | {"line": {"color": _GREY, "width": 1}},
        cliponaxis=False,
        **_pointing(points),
    )
    sizes = {"title": {"text": size_title, "standoff": 4}, "rangemode": "tozero", "tickformat": ",~r"}
    return _figure([trace], height, title, xaxis=sizes, yaxis={"range": [-4, 104], "ticksuffix": "%"})


def trends(title: str, moments: Sequence[Moment], counters: Sequence[str]) -> Figure:
    """Returns a line for each counter through the whole runs. A partial run is a mark above the lines."""
    traces = []
    counters = [name for name in counters if any(each.totals[name].total for each in moments if not each.why_partial)]
    for name, colour, mark in zip(counters, itertools.cycle(_TREND_COLOURS), itertools.cycle(_TREND_MARKS)):
        label = counter_title(name)
        points = {
            at: Part(label, each.link, counter, hover=(each.title, f"{label}: {counter.percent(1)}"))
            for at, each in enumerate(moments)
            if not each.why_partial and (counter := each.totals[name]).total
        }
        line = go.Scatter(x=list(points), y=[each.percent for each in points.values()], name=_text(label))
        style = {"mode": "lines+markers", "line": {"color": colour}, "marker": {"symbol": mark, "size": 8}}
        traces.append(line.update(**style, **_pointing(list(points.values()))))
    partial_runs = {
        at: Part("", each.link, Counter(), hover=(each.title, f"Partial: {each.why_partial}"))
        for at, each in enumerate(moments)
        if each.why_partial
    }
    if partial_runs:
        marks = go.Scatter(x=list(partial_runs), y=[110] * len(partial_runs), name="Partial run, left out")
        style = {"mode": "markers", "marker": {"symbol": "circle-x-open", "size": 11, "color": _GREY}}
        traces.append(marks.update(**style, **_pointing(list(partial_runs.values()))))
    ticks = list(range(0, len(moments), 1 + len(moments) // 4))
    return _figure(
        traces,
        300,
        title,
        xaxis={"tickvals": ticks, "ticktext": [_lines(moments[at].time.split()) for at in ticks]},
        yaxis={"range": [-3, 116], "tickvals": [0, 25, 50, 75, 100], "ticksuffix": "%"},
        showlegend=True,
        legend={"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
    )


def _figure(traces: Sequence[object], height: int, title: str, **layout: Any) -> Figure:
    clear, axis = "rgba(0,0,0,0)", {"fixedrange": True, "automargin": True, "zeroline": False}
    common = go.Layout(
        template={},
        height=height,
        title={"text": _text(title), "x": 0, "y": 1, "yanchor": "top", "pad": {"l": 14, "t": 12}, "font": {"size": 12}},
        margin={"l": 12, "r": 12, "t": 36, "b": 10},
        paper_bgcolor=clear,
        plot_bgcolor=clear,
        font={"family": "system-ui, sans-serif", "size": 11},
        hoverlabel={"bgcolor": _INK, "bordercolor": _GREY, "font": {"color": "#fff"}, "align": "left"},
        **{name: axis | layout.pop(name) for name in ("xaxis", "yaxis") if name in layout},
    )
    figure: Figure = go.Figure(list(traces), common.update(layout)).to_dict()
    return figure


def _pointing(parts: Sequence[Part]) -> dict[str, Any]:
    hovers = [_lines(each.hover) for each in parts]
    return {"customdata": [each.link for each in parts], "hovertext": hovers, "hoverinfo": "text"}


def _lines(lines: Sequence[str]) -> str:
    return "<br>".join(map(_text, lines))


def _wrapped(name: str) -> str:
    """Breaks a long name between its words, since a tile is about as tall as it is wide."""
    words = "\t".join(re.split(r"(?<=[a-z])(?=[A-Z])|(?=[._(])", name.replace(" ", "\N{NO-BREAK SPACE}")))
    return _lines(
        [
            line.replace(" ", "")
            for line in textwrap.wrap(words, _LETTERS_ACROSS_A_TILE, tabsize=1, break_long_words=False)
        ]
    )
