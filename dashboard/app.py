"""The Dash app: one callback turns the URL into a header, a page and its figure."""

from __future__ import annotations

import dataclasses
from typing import Any

import flask
from dash import Dash, Input, Output, State, dcc, html, no_update
from dash.development.base_component import Component

from protocov.analytics.errors import InputError
from protocov.analytics.exports.csv_report import report_csv
from protocov.dashboard import figures, router
from protocov.dashboard.library import Library
from protocov.dashboard.page import ASSETS, NotFound
from protocov.dashboard.pages.code import selected_methods

_MILLISECONDS_BETWEEN_LOOKS = 2000
_INDEX = """<!DOCTYPE html>
<html lang="en"><head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/icon.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body></html>"""


class Fragment(Component):
    """HTML from our templates, drawn by assets/app.js. As Dash components, a long table would take seconds."""

    _namespace = "protocov"
    _type = "Fragment"
    _children_props: Any = ()
    _base_nodes: Any = ("children",)

    def __init__(self, id: str) -> None:
        self._prop_names = self.available_properties = ["id", "html"]
        self._valid_wildcard_attributes = self.available_wildcard_properties = []
        super().__init__(id=id, html="")  # type: ignore[no-untyped-call]


def create_app(library: Library) -> Dash:
    app = Dash(
        __name__,
        title="protocov",
        update_title="",
        assets_folder=str(ASSETS),
        assets_ignore=r"static\.js",
        index_string=_INDEX,
    )
    app.layout = html.Div(
        [
            dcc.Location(id="url"),
            dcc.Interval(id="look", interval=_MILLISECONDS_BETWEEN_LOOKS),
            dcc.Store(id="runs"),
            dcc.Store(id="next-figure"),
            Fragment("header"),
            html.Main(
                id="page",
                children=[
                    Fragment("top"),
                    Fragment("main"),
                    html.Div(dcc.Graph(id="figure", config=figures.CONFIG), id="chart", hidden=True),
                ],
            ),
        ]
    )

    def listing() -> str:
        return repr([(each.key, each.stamp) for each in library.entries()])

    @app.callback(
        [Output(name, "html") for name in ("header", "top", "main")],
        [Output("next-figure", "data"), Output("chart", "hidden"), Output("page", "className")],
        [Input("url", "pathname"), Input("url", "search"), Input("url", "hash"), Input("runs", "modified_timestamp")],
    )
    def show_page(path: str | None, query: str | None, anchor: str | None, _: object) -> tuple[Any, ...]:
        header, page = router.show(library, path or "/", query or "", anchor or "")
        return (
            str(header),
            str(router.heading(page)),
            str(page.main),
            page.figure or no_update,
            not page.figure,
            page.layout if page.figure else "",
        )

    at_start = listing()

    @app.callback(
        Output("runs", "data"), Input("look", "n_intervals"), State("runs", "data"), prevent_initial_call=True
    )
    def notice_new_runs(_: object, known: str | None) -> Any:
        now = listing()
        return no_update if now == (known or at_start) else now

    app.clientside_callback(  # type: ignore[no-untyped-call]
        "click => { protocov.followPoint(click) }", Input("figure", "clickData"), prevent_initial_call=True
    )
    app.clientside_callback(  # type: ignore[no-untyped-call]
        "figure => protocov.afterPaint([figure, {height: figure.layout.height}])",
        [Output("figure", "figure"), Output("figure", "style")],
        Input("next-figure", "data"),
        prevent_initial_call=True,
    )
    server: flask.Flask = app.server

    @server.route("/download/", defaults={"name": ""})
    @server.route("/download/<path:name>")
    def download(name: str) -> flask.Response:
        try:
            request = router.parse_request(library, "/code", flask.request.query_string.decode(errors="replace"))
            methods = selected_methods(dataclasses.replace(request, name=name))
        except (NotFound, InputError) as error:
            return flask.Response(str(error), 404, mimetype="text/plain")
        text = report_csv(request.view.run, methods)
        return flask.Response(
            text, mimetype="text/csv", headers={"Content-Disposition": "attachment; filename=methods.csv"}
        )

    return app
