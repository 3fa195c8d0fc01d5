"""Hooks on grpcio: which RPCs are called and handled, and how they end."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from protocov.collectors.probe.rpcs.events import BROKEN, record


def _on_import(module: str, function: str) -> Callable[[Any], None]:
    """The hooks are loaded only by a program that has imported gRPC."""

    def hook(imported: Any) -> None:
        try:
            getattr(importlib.import_module(f"{__name__}.{module}"), function)(imported)
        except Exception as error:  # whatever an unknown grpcio does, the program must go on
            record(BROKEN, imported.__name__, f"{type(error).__name__}: {error}", "")

    return hook


IMPORT_HOOKS = {
    "grpc._channel": _on_import("clients", "hook_blocking"),
    "grpc.aio._channel": _on_import("clients", "hook_aio"),
    "grpc._server": _on_import("servers", "hook_blocking"),
    "grpc.aio._server": _on_import("servers", "hook_aio"),
    "_pb2_grpc": _on_import("servicers", "hook_generated"),
}
