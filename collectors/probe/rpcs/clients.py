"""Watches calls below the stubs and interceptors, so a mocked stub makes none, and every public type stays as it is."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from protocov.collectors.probe import journal
from protocov.collectors.probe.libraries import grpcio
from protocov.collectors.probe.rpcs.events import CALLED, ENDED, STUB, StubMethod, record
from protocov.collectors.probe.rpcs.statuses import status_name
from protocov.collectors.probe.runtimes import runtime_of
from protocov.collectors.probe.wrapping import Function, replace

_KINDS = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")
_CODECS = ("request_serializer", "response_deserializer")


def hook_blocking(module: Any) -> None:
    grpcio.watch_blocking_calls(module, _started)
    _hook_stubs(module.Channel)


def hook_aio(module: Any) -> None:
    grpcio.watch_aio_calls(module, _started)
    _hook_stubs(module.Channel)


def hook_intercepted(module: Any) -> None:
    """Such a channel, which Google's clients use for their logs, asks the real one for a stub only at each call."""
    _hook_stubs(grpcio.intercepted_channel_class(module))


def _started(path: str) -> Callable[[Any], None]:
    test = journal.test
    record(CALLED, path, "", test)
    return lambda code: record(ENDED, path, status_name(code), test)


def _hook_stubs(channel: type) -> None:
    """Google's clients have no service in their descriptors. Only their stubs tell which methods there are."""
    for kind in _KINDS:
        replace(channel, kind, _making_stub)


def _making_stub(original: Function) -> Function:
    def make(channel: Any, method: Any, *args: Any, **kwargs: Any) -> Any:
        stub = original(channel, method, *args, **kwargs)
        with suppress(Exception):
            request, response = [*args, *map(kwargs.get, _CODECS[len(args) :])][:2]
            record(STUB, method, ",".join(StubMethod(original.__name__, _type_name(request), _type_name(response))), "")
        return stub

    return make


def _type_name(codec: Any) -> str:
    """Returns "" unless the codec is a method of a message class."""
    owner = getattr(codec, "__self__", None)
    runtime = runtime_of(owner)
    return runtime.full_name(owner) if runtime else ""
