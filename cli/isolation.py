"""The options that open the isolation of `mutate` and `audit`."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from protocov.analytics.errors import InputError

if TYPE_CHECKING:
    from protocov.collectors.isolation.policy import AllowedServer, Policy

_OPTIONS = (
    click.option(
        "--allow-network",
        "servers",
        multiple=True,
        metavar="HOST[:PORT]",
        help="Let mutants and converters reach this server, or this Unix socket.",
    ),
    click.option(
        "--allow-write",
        "writable",
        multiple=True,
        metavar="PATH",
        help="Let them really change this file or folder.",
    ),
    click.option("--no-isolation", is_flag=True, help="Let them do whatever you can."),
)


def isolation_options(function: Callable[..., None]) -> Any:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def chosen_policy(servers: tuple[str, ...], writable: tuple[str, ...], no_isolation: bool) -> Policy:
    """Returns the isolation to use: what the settings allow, and what the options add."""
    from protocov.analytics.gate.settings import load_settings
    from protocov.collectors.isolation.policy import Policy

    settings = load_settings()
    return Policy(
        isolates=not (no_isolation or settings.no_isolation),
        servers=(
            *(_server(each, "--allow-network") for each in servers),
            *(_server(each, "The setting allow_network") for each in settings.allow_network),
        ),
        writable=(
            *(_writable(each, "--allow-write") for each in writable),
            *(_writable(each, "The setting allow_write") for each in settings.allow_write),
        ),
    )


def _server(text: str, origin: str) -> AllowedServer:
    from protocov.collectors.isolation.policy import AllowedServer, parse_server
    from protocov.collectors.probe.secrets import masked_text

    server = parse_server(text)
    if server is None:
        raise InputError(
            f"{origin} {masked_text(text)!r}: give a host, with or without a port, as in localhost:5432, db.test or "
            "[::1]:8080, or the absolute path of a Unix socket."
        )
    return AllowedServer(os.path.realpath(text)) if text.startswith("/") else server


def _writable(path: Path | str, origin: str) -> str:
    if not str(path).strip():  # as from an unset variable, and it would stand for the working folder
        raise InputError(f"{origin} is empty. Name the file or folder that may really be changed.")
    real = os.path.realpath(os.path.expanduser(path))
    if not os.path.isdir(os.path.dirname(real)):
        raise InputError(f"{origin} {path}: the folder that should hold it does not exist. Make it, or allow that.")
    return real
