"""Holds the private names of pytest that we use. They are the same from pytest 7.0 on."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from protocov.collectors.probe.wrapping import Function, replace, require

# pytest's script imports this module, and `pytest` itself only if a plugin or a test does.
CONFIG_MODULE = "_pytest.config"


def version() -> str:
    """`pytest.__version__` cannot be read while `pytest` is being imported, or before."""
    return str(sys.modules["_pytest"].__version__)


def on_each_session(config_module: Any, join: Callable[[Any], None]) -> None:
    """Calls `join` with each plugin manager.

    The public ways fall short: no entry point names us to a project that lacks us, and PYTEST_PLUGINS would break any
    pytest that inherits it without the probe.
    """

    def with_plugin(original: Function) -> Function:
        def init(manager: Any, *args: Any, **kwargs: Any) -> None:
            original(manager, *args, **kwargs)
            join(manager)

        return init

    replace(require(config_module, "PytestPluginManager", "register"), "__init__", with_plugin)


def fixtures_used(item: Any) -> list[str]:
    """`item.fixturenames` lacks the fixtures that the test asked for while it ran."""
    return list(getattr(getattr(item, "_request", None) or item, "fixturenames", ()))


def check_session(session: Any) -> None:
    require(session, "_setupstate", "teardown_exact")


def tear_down(session: Any) -> None:
    """Ends the shared fixtures. The public way is to run one more test and name none as the next."""
    session._setupstate.teardown_exact(None)
