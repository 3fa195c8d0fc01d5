"""Serves the app with waitress, to this machine only unless told otherwise."""

from __future__ import annotations

import errno
import gc
import ipaddress
import logging
import socket
from urllib.parse import urlsplit

import flask
from waitress.server import create_server

from protocov.analytics.errors import InputError
from protocov.dashboard import sections
from protocov.dashboard.app import create_app
from protocov.dashboard.library import Library

DEFAULT_PORT = 8050
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
# Dash and Plotly need inline scripts and styles. The point is that nothing loads from, or goes to, another host.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; frame-ancestors 'none'"


class DashboardServer:
    def __init__(self, library: Library, host: str, port: int | None) -> None:
        self._socket = _listen(host, port)
        address, port = self._socket.getsockname()[:2]
        self.is_loopback = _is_loopback(address)
        shown = "127.0.0.1" if ipaddress.ip_address(address).is_unspecified else host
        self.url = f"http://[{shown}]:{port}/" if ":" in shown else f"http://{shown}:{port}/"
        self._host = host.lower()
        self._app = create_app(library).server
        self._app.before_request(self._refuse_foreign_host)
        self._app.after_request(_with_policy)
        # These pages build the indexes, so that the address is announced only once it answers quickly.
        for first in ("/overview", "/code", "/explore"):
            sections.show(library, first)
        # Other commands end before garbage matters. A server must free the runs that it has closed.
        gc.collect()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    def run(self) -> None:
        # A page's first load queues a few requests, which is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        create_server(self._app, sockets=[self._socket]).run()

    def _refuse_foreign_host(self) -> flask.Response | None:
        """Refuses any other host name. A web page could point its own at 127.0.0.1 and read the runs."""
        try:
            name = urlsplit(f"//{flask.request.headers.get('Host', '')}").hostname or ""
        except ValueError:
            name = ""
        if self.is_loopback and name not in ("localhost", self._host) and not _is_loopback(name):
            return flask.Response(f"This dashboard answers only at {self.url}\n", 403, mimetype="text/plain")
        return None


def _with_policy(response: flask.Response) -> flask.Response:
    response.headers.update({"Content-Security-Policy": _POLICY, "X-Content-Type-Options": "nosniff"})
    return response


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def _listen(host: str, port: int | None) -> socket.socket:
    try:
        return socket.create_server(
            (host, DEFAULT_PORT if port is None else port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise InputError(
                f"Cannot listen on {host}: {error.strerror}. Give an address of this machine, and a free port."
            ) from error
        if port is None:
            return _listen(host, 0)
        raise InputError(
            f"Port {port} is already in use. Stop what is using it, or choose another with --port."
        ) from error
