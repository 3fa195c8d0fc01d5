"""Hooks grpcio, to see which RPCs are called and handled, and how they end."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from protocov.collectors.probe.libraries import grpcio
from protocov.collectors.probe.rpcs.events import FAILED, UNTRACED, record


def _on_import(module: str, function: str) -> Callable[[Any], None]:
    """The hooks are loaded only by a program that has imported gRPC."""

    def hook(imported: Any) -> None:
        try:
            getattr(importlib.import_module(f"{__name__}.{module}"), function)(imported)
        except Exception as error:  # whatever an unknown grpcio does, the program must go on
            cause = f"{type(error).__name__}: {error}. Use grpcio 1.57 or later, or upgrade protocov"
            record(FAILED, imported.__name__, cause, "")

    return hook


def _other_library(module: Any) -> None:
    record(UNTRACED, module.__name__, "only grpcio's calls are seen", "")


IMPORT_HOOKS = (
    (grpcio.BLOCKING_CLIENT, _on_import("clients", "hook_blocking")),
    (grpcio.AIO_CLIENT, _on_import("clients", "hook_aio")),
    (grpcio.INTERCEPTED_CLIENT, _on_import("clients", "hook_intercepted")),
    (grpcio.BLOCKING_SERVER, _on_import("servers", "hook_blocking")),
    (grpcio.AIO_SERVER, _on_import("servers", "hook_aio")),
    ("_pb2_grpc", _on_import("servicers", "hook_generated")),
    ("grpclib", _other_library),
    ("connectrpc", _other_library),
)
