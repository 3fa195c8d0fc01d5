"""The Dash app: it lays out the frame, plots the figure and keeps time. assets/app.js fetches pages and draws them.

Pages are HTML from our templates, put into empty elements: as Dash components, a long table would take seconds. They
come by a plain route, since a callback is slower on each key press, and cannot tell the page that the server is gone.
"""

from __future__ import annotations

import flask
from dash import ClientsideFunction, Dash, Input, dcc, html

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
_NOT_ANSWERING = (
    "The dashboard is not answering, so this page may be out of date. "
    "Start `protocov serve` again, and it will catch up by itself."
)


def create_app(library: Library) -> Dash:
    app = Dash(
        __name__,
        title="protocov",
        update_title="",
        assets_folder=str(ASSETS),
        assets_ignore=r"static\.js",
        index_string=_INDEX,
    )
    chart = html.Div(dcc.Graph(id="figure", config=figures.CONFIG, style={"height": "100%"}), id="chart")
    app.layout = html.Div(
        [
            dcc.Interval(id="look", interval=_MILLISECONDS_BETWEEN_LOOKS),
            html.Div([html.Div(id="header"), html.P(_NOT_ANSWERING, id="offline", role="alert")], id="frame"),
            html.Main([html.Div(id="top"), html.Div(id="main"), html.Aside([html.Div(id="side"), chart])], id="page"),
        ]
    )

    for function, trigger in (("look", Input("look", "n_intervals")), ("followPoint", Input("figure", "clickData"))):
        app.clientside_callback(ClientsideFunction("protocov", function), trigger)  # type: ignore[no-untyped-call]

    server: flask.Flask = app.server

    @server.route("/page")
    def page() -> flask.Response:
        # Taken first, so that whatever changes while the page is made brings another.
        stamp = library.stamp()
        answer = router.show(library, flask.request.args.get("address", "/"))
        return flask.jsonify({**answer._asdict(), "drawing": answer.drawing._asdict(), "stamp": stamp})

    @server.route("/stamp")
    def stamp() -> flask.Response:
        return flask.Response(library.stamp(), mimetype="text/plain")

    @server.route("/download/", defaults={"name": ""})
    @server.route("/download/<path:name>")
    def download(name: str) -> flask.Response:
        try:
            request = router.request_for(library, router.Location("code", name, flask.request.args.to_dict(), 0))
            methods = selected_methods(request)
        except (NotFound, InputError) as error:
            return flask.Response(str(error), 404, mimetype="text/plain")
        text = report_csv(request.view.run, methods)
        return flask.Response(
            text, mimetype="text/csv", headers={"Content-Disposition": "attachment; filename=methods.csv"}
        )

    return app
