"""Only declares options, since every pytest loads it. The work is in pytest_hooks.py."""

from __future__ import annotations

import sys
from pathlib import Path

import pytest

_DASH_PLUGIN = "dash.testing.plugin"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("protocov", "protobuf coverage")
    group.addoption("--protocov", action="store_true", help="record which protobuf fields and builder methods run")
    group.addoption("--protocov-output", type=Path, metavar="RUN", help="where to save the run")
    for name, help_text in (("source", "hand-written Python to measure too"), ("schema", "the messages that count")):
        group.addoption(f"--protocov-{name}", action="append", default=[], metavar=name.upper(), help=help_text)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Runs before conftest.py, which may import messages."""
    if not hasattr(sys.modules.get(_DASH_PLUGIN), "__file__"):  # the stand-in of without_dash.py has done its job
        sys.modules.pop(_DASH_PLUGIN, None)
    options = early_config.known_args_namespace
    if options.protocov:
        from protocov.collectors.recording.pytest_hooks import attach

        attach(early_config, options)
