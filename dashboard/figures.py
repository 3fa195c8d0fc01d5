"""Plotly figures, as plain dicts. They have no background, and the style sheet colours their text for each theme."""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

from protocov.analytics.model.counter import Counter, Counts
from protocov.analytics.model.facts import counter_title
from protocov.dashboard.page import Figure

CONFIG: Any = {"displayModeBar": False, "showSendToCloud": False, "responsive": True}
_MISSED, _COVERED = "#d9534a", "#2f9e6e"
# Dark to light as well as red to green, for readers who cannot tell those apart.
_SCALE = [[0, "#e58a80"], [0.25, "#f0b89b"], [0.6, "#f3e2ab"], [1, "#c4efd9"]]
_TREND_COLOURS = ("#3d7fd9", "#d98a1f", "#2f9e6e", "#a768d1", "#d9534a", "#1aa3b5", "#8a93a3")
_TREND_MARKS = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down")
_LETTERS_ACROSS_A_TILE = 14


class Part(NamedTuple):
    label: str
    link: str
    counter: Counter


class Moment(NamedTuple):
    """One run, in a trend."""

    time: str
    title: str
    totals: Counts


def tally(title: str, parts: Sequence[Part]) -> Figure | None:
    """A column for each part. assets/static.js finds a column by its label, and a side by its name."""
    if not any(part.counter.total for part in parts):
        return None
    traces = [
        {
            "type": "bar",
            "name": side,
            "x": [part.label for part in parts],
            "y": [part.counter.as_json()[side] for part in parts],
            "customdata": [part.link for part in parts],
            "hovertemplate": f"%{{x}}: %{{y:,}} {side}<extra></extra>",
            "marker": {
                "color": colour,
                "pattern": {"shape": pattern, "size": 5, "solidity": 0.2, "bgcolor": colour, "fgcolor": "#fff"},
            },
        }
        for side, colour, pattern in (("covered", _COVERED, ""), ("missed", _MISSED, "/"))
    ]
    return _figure(
        traces,
        170,
        title,
        barmode="stack",
        bargap=max(0.45, 1 - 0.06 * len(parts)),  # a few columns are no wider than many
        margin={"l": 44, "r": 12, "t": 34, "b": 24},
        legend={"traceorder": "reversed"},
        xaxis={"type": "category", "automargin": True, "fixedrange": True},
        yaxis={"rangemode": "nonnegative", "fixedrange": True, "nticks": 4, "tickformat": ",~r"},
    )


def treemap(title: str, parts: Sequence[Part], noun: str) -> Figure | None:
    """A tile's size is what it misses, and its colour is its ratio."""
    if not parts:
        return None
    counters = [part.counter for part in parts]
    trace = {
        "type": "treemap",
        "ids": list(map(str, range(len(parts)))),
        "parents": ["" for _ in parts],
        "labels": [_wrapped(part.label) for part in parts],
        "values": [each.missed for each in counters],
        "text": [f"{each.missed:,} missed" for each in counters],
        "customdata": [part.link for part in parts],
        "hovertext": [
            f"{escape(label, quote=False)}<br>{counter.percent()} of {counter.total:,} {noun} covered"
            for label, _, counter in parts
        ],
        "hoverinfo": "text",
        "textfont": {"color": "#1c2330"},
        "marker": {
            "colors": [100 * each.covered / each.total for each in counters],
            "colorscale": _SCALE,
            "cmin": 0,
            "cmax": 100,
            "pad": dict.fromkeys("tlrb", 0),
        },
        "tiling": {"pad": 0},
        "pathbar": {"visible": False},
    }
    height = min(420, 90 + 32 * len(parts))
    return _figure([trace], height, title, margin={"l": 8, "r": 8, "t": 34, "b": 8})


def trends(moments: Sequence[Moment], counters: Sequence[str]) -> Figure | None:
    traces = []
    for name, colour, mark in zip(counters, itertools.cycle(_TREND_COLOURS), itertools.cycle(_TREND_MARKS)):
        points = {at: moment.totals[name] for at, moment in enumerate(moments) if moment.totals[name].total}
        title = escape(counter_title(name), quote=False)
        trace = {
            "type": "scatter",
            "mode": "lines+markers",
            "cliponaxis": False,
            "name": title,
            "x": list(points),
            "y": [100 * each.covered / each.total for each in points.values()],
            "hovertext": [
                f"{escape(moments[at].title, quote=False)}<br>{title}: {each.percent(1)}" for at, each in points.items()
            ],
            "hoverinfo": "text",
            "line": {"color": colour},
            "marker": {"symbol": mark, "size": 8},
        }
        if points:
            traces.append(trace)
    if not traces:
        return None
    ticks = list(range(0, len(moments), 1 + len(moments) // 4))
    return _figure(
        traces,
        320,
        "Runs that measured the same source as the one shown",
        xaxis={
            "tickvals": ticks,
            "ticktext": [moments[at].time for at in ticks],
            "fixedrange": True,
            "zeroline": False,
            "automargin": True,
        },
        yaxis={"range": [0, 102], "ticksuffix": "%", "fixedrange": True},
        legend={"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
        margin={"l": 48, "r": 32, "t": 40, "b": 44},
    )


def _figure(traces: list[dict[str, Any]], height: int, title: str, **layout: Any) -> Figure:
    clear = "rgba(0,0,0,0)"
    common = {
        "height": height,
        "title": {"text": title, "x": 0, "y": 1, "yanchor": "top", "pad": {"l": 14, "t": 12}, "font": {"size": 12}},
        "paper_bgcolor": clear,
        "plot_bgcolor": clear,
        "font": {"family": "system-ui, sans-serif", "size": 11},
    }
    return {"data": traces, "layout": common | layout}


def _wrapped(name: str) -> str:
    """A tile is about as tall as wide, so a long name is broken between its words."""
    words = " ".join(re.split(r"(?<=[a-z])(?=[A-Z])|(?=[._])", name))
    lines = textwrap.wrap(words, _LETTERS_ACROSS_A_TILE, break_long_words=False)
    return "<br>".join(escape(line.replace(" ", ""), quote=False) for line in lines)
