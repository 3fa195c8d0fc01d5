"""Plotly figures, as plain dicts. They have no background, and the style sheet colours their text for each theme."""

from __future__ import annotations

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
_SCALE = [[0, "#c9483f"], [0.25, "#eba98a"], [0.6, "#f3e2ab"], [1, "#a9e3c5"]]
_TREND_COLOURS = ("#3d7fd9", "#d98a1f", "#2f9e6e", "#a768d1")
_TREND_MARKS = ("circle", "square", "diamond", "triangle-up")
_LONGEST_LABEL = 26


class Item(NamedTuple):
    label: str
    link: str
    counters: Sequence[Counter]


def coverage_bars(items: Sequence[Item], counters: Sequence[str], is_narrow: bool = True) -> Figure | None:
    """Missed and covered for each item, one panel for each counter."""
    if not items:
        return None
    positions = list(range(len(items)))
    traces, axes = [], {}
    width = 1 / len(counters)
    for at, name in enumerate(counters):
        axis = f"{at + 1}" if at else ""
        for side, colour, pattern in (("missed", _MISSED, "/"), ("covered", _COVERED, "")):
            traces.append(
                {
                    "type": "bar",
                    "orientation": "h",
                    "name": side,
                    "legendgroup": side,
                    "showlegend": not at,
                    "x": [getattr(item.counters[at], side) for item in items],
                    "y": positions,
                    "xaxis": f"x{axis}",
                    "customdata": [item.link for item in items],
                    "hovertext": [escape(item.label, quote=False) for item in items],
                    "hovertemplate": f"%{{hovertext}}<br>{counter_title(name)} {side}: %{{x:,}}<extra></extra>",
                    "marker": {
                        "color": colour,
                        "pattern": {"shape": pattern, "size": 5, "solidity": 0.2, "bgcolor": colour, "fgcolor": "#fff"},
                    },
                }
            )
        axes[f"xaxis{axis}"] = {
            "domain": [at * width + 0.04 * bool(at), (at + 1) * width - 0.04 * (at + 1 < len(counters))],
            "title": {"text": counter_title(name), "standoff": 4},
            "side": "top",
            "rangemode": "nonnegative",
            "fixedrange": True,
            "nticks": 3,
            "tickangle": 0,
        }
    labels = [
        escape(
            _shortened(item.label.partition("(")[0] or item.label, _LONGEST_LABEL * (1 if is_narrow else 2)),
            quote=False,
        )
        for item in items
    ]
    height = 95 + 20 * len(items)
    return _figure(
        traces,
        height,
        barmode="stack",
        bargap=0.35,
        margin={"l": 8, "r": 12, "t": 48, "b": 34},
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 0, "yanchor": "top", "traceorder": "normal"},
        yaxis={
            "tickvals": positions,
            "ticktext": labels,
            "range": [len(items) - 0.5, -0.5],
            "automargin": True,
            "fixedrange": True,
            "ticklabelstandoff": 6,
            "showgrid": False,
            "zeroline": False,
        },
        **axes,
    )


def treemap(groups: dict[str, list[Item]], counter: str) -> Figure | None:
    """Size is the counter's total and colour its ratio. A group zooms in on a click, and a leaf opens its page."""
    nodes: list[tuple[str, str, str, str, Counter]] = []
    for name, items in groups.items():
        sized = [item for item in items if item.counters[0].total]
        whole = Counter(sum(each.counters[0].missed for each in sized), sum(each.counters[0].covered for each in sized))
        group = str(len(nodes))
        nodes += [(group, "all", name, "", whole)] * bool(sized)
        nodes += [(f"{group}/{at}", group, item.label, item.link, item.counters[0]) for at, item in enumerate(sized)]
    if not nodes:
        return None
    tops = [node[4] for node in nodes if node[1] == "all"]
    nodes.append(("all", "", "All", "", Counter(sum(each.missed for each in tops), sum(each.covered for each in tops))))
    ids, parents, labels, links, counters = map(list, zip(*nodes, strict=True))
    trace = {
        "type": "treemap",
        "ids": ids,
        "parents": parents,
        "customdata": links,
        "branchvalues": "total",
        "labels": [
            _wrapped(label) if link else escape(label, quote=False) for label, link in zip(labels, links, strict=True)
        ],
        "hovertext": [escape(label, quote=False) for label in labels],
        "values": [each.total for each in counters],
        "text": [each.percent() for each in counters],
        "hovertemplate": f"%{{hovertext}}<br>%{{text}} of %{{value:,}} {counter_title(counter).lower()}<extra></extra>",
        "marker": {
            "colors": [100 * each.covered / each.total for each in counters],
            "colorscale": _SCALE,
            "cmin": 0,
            "cmax": 100,
            "line": {"width": 0.5, "color": "rgba(0,0,0,0.35)"},
            "colorbar": {"thickness": 8, "ticksuffix": "%", "outlinewidth": 0, "len": 0.9},
            "pad": {"t": 22, "l": 3, "r": 3, "b": 3},
        },
        "tiling": {"pad": 1},
    }
    title = {
        "text": f"Size is {counter_title(counter).lower()}, colour is coverage. Click to drill down.",
        "x": 0.01,
        "y": 0.985,
        "font": {"size": 12},
    }
    return _figure(
        [trace], 520, title=title, uniformtext={"minsize": 9, "mode": "hide"}, margin={"l": 4, "r": 4, "t": 48, "b": 4}
    )


def trends(runs: Sequence[tuple[str, str, str, Counts]]) -> Figure | None:
    """Each run as its time, its title, its sources and its totals. Runs of different sources get lines of their own."""
    traces = []
    kinds = list(dict.fromkeys(sources for _, _, sources, _ in runs))
    for kind, dash in zip(kinds, ("solid", "dot", "dash", "dashdot") * len(kinds), strict=False):
        for name, colour, mark in zip(
            ("line", "branch", "field", "enum_value"), _TREND_COLOURS, _TREND_MARKS, strict=True
        ):
            points = [
                (at, run[1], run[3][name]) for at, run in enumerate(runs) if run[2] == kind and run[3][name].total
            ]
            if points:
                traces.append(
                    {
                        "type": "scatter",
                        "mode": "lines+markers",
                        "cliponaxis": False,
                        "name": counter_title(name) + (f" ({kind})" if len(kinds) > 1 else ""),
                        "x": [at for at, _, _ in points],
                        "y": [100 * each.covered / each.total for _, _, each in points],
                        "hovertext": [
                            f"{escape(title, quote=False)}<br>{counter_title(name)}: {each.percent(1)}"
                            for _, title, each in points
                        ],
                        "hoverinfo": "text",
                        "line": {"color": colour, "dash": dash},
                        "marker": {"symbol": mark, "size": 8},
                    }
                )
    ticks = list(range(0, len(runs), 1 + len(runs) // 8))
    xaxis = {
        "tickvals": ticks,
        "ticktext": [runs[at][0] for at in ticks],
        "automargin": True,
        "fixedrange": True,
        "zeroline": False,
    }
    yaxis = {"range": [0, 102], "ticksuffix": "%", "fixedrange": True}
    return (
        _figure(traces, 300, xaxis=xaxis, yaxis=yaxis, margin={"l": 48, "r": 16, "t": 16, "b": 32}) if traces else None
    )


def _figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> Figure:
    clear = "rgba(0,0,0,0)"
    font = {"family": "system-ui, sans-serif", "size": 11}
    return {
        "data": traces,
        "layout": {"height": height, "paper_bgcolor": clear, "plot_bgcolor": clear, "font": font, **layout},
    }


def _wrapped(name: str) -> str:
    """A tile is about as tall as wide, so a long name is broken between its words."""
    words = " ".join(re.split(r"(?<=[a-z])(?=[A-Z])|(?=[._])", name))
    return "<br>".join(escape(line.replace(" ", ""), quote=False) for line in textwrap.wrap(words, 13))


def _shortened(label: str, longest: int) -> str:
    """From the middle, since names differ at both ends."""
    tail = longest // 3
    return label if len(label) <= longest else f"{label[: longest - tail - 1]}…{label[-tail:]}"
