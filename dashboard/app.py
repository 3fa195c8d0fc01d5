"""Builds the Dash app: the address, the controls, the charts, and the callbacks between them.

A page's text and tables are HTML from our templates, which the static report shares. assets/pages.js puts them into
empty elements, since a long table of Dash components would take seconds to draw.
"""

from __future__ import annotations

from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, dcc, html, no_update
from dash.development.base_component import Component

from protocov.dashboard import figures, sections
from protocov.dashboard.library import Library
from protocov.dashboard.page import ASSETS, CHARTS, Control

_MILLISECONDS_BETWEEN_LOOKS = 2000
_MOST_OPTIONS_UNSEARCHED = 20
_INDEX = """<!DOCTYPE html>
<html lang="en"><head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/icon.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body></html>"""
_NOT_ANSWERING: list[str | Component] = [
    "The dashboard is not answering, so this page may be out of date. Start ",
    html.Code("protocov serve"),
    " again, and it will catch up by itself.",
]


def create_app(library: Library) -> Dash:
    app = Dash(
        __name__,
        title="protocov",
        update_title="",
        assets_folder=str(ASSETS),
        assets_ignore=r"static\.js",
        index_string=_INDEX,
    )
    app.layout = lambda: _layout(library.stamp())

    @app.callback(
        Output("drawing", "data"),
        Output("runs", "children"),
        Output("controls", "children"),
        Output("drawn-controls", "data"),
        Input("address", "href"),
        Input("stamp", "data"),
        State("drawn-controls", "data"),
    )
    def show_page(address: str, _stamp: str, drawn: str | None) -> tuple[Any, ...]:
        answer = sections.show(library, address)
        drawing = {**answer.drawing, "address": address, "followed": answer.followed}
        values = {each.key: answer.query.get(each.key, "") for each in (answer.runs, *answer.page.controls)}
        # Most changes are to the sort or the filter, which need not wait for the controls to be made again.
        if (described := repr((answer.runs, answer.page.controls, values))) == drawn:
            return drawing, no_update, no_update, no_update
        runs, *controls = (_component(each, values[each.key]) for each in (answer.runs, *answer.page.controls))
        return drawing, runs, controls, described

    @app.callback(
        Output("stamp", "data"), Output("answered", "data"), Input("clock", "n_intervals"), State("stamp", "data")
    )
    def look_for_changes(tick: int, known: str) -> tuple[Any, int]:
        stamp = library.stamp()
        return no_update if stamp == known else stamp, tick

    @app.callback(
        Output("file", "data"),
        Input("download", "n_clicks"),
        State("address", "href"),
        prevent_initial_call=True,
    )
    def download_rows(_clicks: int, address: str) -> Any:
        download = sections.show(library, address).page.download
        return {"filename": download.name, "content": download.text(), "type": "text/csv"} if download else no_update

    charts = {"chart": ALL}
    in_the_browser: dict[str, list[Any]] = {
        "draw": [Output(charts, "figure"), Input("drawing", "data"), State(charts, "figure")],
        "fillBoxes": [Output("search", "value"), Output("filter", "value"), Input("address", "href")],
        "choose": [Input({"parameter": ALL}, "value")],
        "followPoint": [Input(charts, "clickData")],
        "isAnswering": [Output("offline", "hidden"), Input("clock", "n_intervals"), State("answered", "data")],
    }
    for name, dependencies in in_the_browser.items():
        function = ClientsideFunction("protocov", name)
        app.clientside_callback(function, *dependencies, prevent_initial_call=True)  # type: ignore[no-untyped-call]
    return app


def _layout(stamp: str) -> Component:
    """Returns the frame of every page. templates/static.html has the same elements."""
    header = [
        html.Div(id="menu"),
        _labelled("Search this run", dcc.Input(value="", type="search", placeholder="Search  /", id="search")),
        html.Div(id="runs"),
        html.Button("◐", id="theme", title="Light or dark"),
    ]
    bar = [
        _labelled("Filter", dcc.Input(value="", type="search", id="filter")),
        html.Div(id="controls"),
        html.Button("Download CSV", id="download"),
    ]
    charts = [
        html.Div(dcc.Graph(id={"chart": at}, responsive=True, config=figures.CONFIG), className="chart")
        for at in range(CHARTS)
    ]
    parts = [
        html.Div(id="top"),
        html.Div(bar, id="bar"),
        html.Div(id="main"),
        html.Aside([html.Div(id="side"), html.Div(charts, id="charts")]),
    ]
    return html.Div(
        [
            dcc.Location(id="address", refresh=False),
            dcc.Interval(id="clock", interval=_MILLISECONDS_BETWEEN_LOOKS),
            dcc.Store(id="stamp", data=stamp),
            *(dcc.Store(id=name) for name in ("drawing", "drawn-controls", "answered")),
            dcc.Download(id="file"),
            html.Div(
                [html.Header(header), html.P(_NOT_ANSWERING, id="offline", hidden=True, role="alert")], id="frame"
            ),
            html.Main(parts, id="page"),
        ]
    )


def _component(control: Control, value: str) -> Component:
    identity = {"parameter": control.key}
    if not control.options:
        return dcc.Checklist(options={"1": control.label}, value=["1"] if value else [], id=identity)
    # A menu would clear a value that it lacks, and with it the page that says what is wrong.
    named = {**control.options, value: control.options.get(value, value)}
    options: Any = [{"value": key, "label": label} for key, label in named.items()]
    if control.is_tabs:
        return dcc.RadioItems(options=options, value=value, id=identity, className="tabs")
    is_long = len(options) > _MOST_OPTIONS_UNSEARCHED
    menu = dcc.Dropdown(options=options, value=value, clearable=False, searchable=is_long, maxHeight=420, id=identity)
    return _labelled(control.label, menu, f"menu {control.key}")


def _labelled(label: str, control: Component, classes: str = "") -> Component:
    return html.Label([html.Span(label, className="label"), control], className=classes)
