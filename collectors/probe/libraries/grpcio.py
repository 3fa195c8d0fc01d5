"""Holds the private names of grpcio that we use. They are the same from grpcio 1.57 on.

Its public interceptors fall short on the client: they change the types of channels and calls, and would not reach a
channel that a library makes for itself. On the server, interceptors do, but have to be given to its constructor.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from protocov.collectors.probe.wrapping import Function, replace, require

BLOCKING_CLIENT, AIO_CLIENT, INTERCEPTED_CLIENT = "grpc._channel", "grpc.aio._channel", "grpc._interceptor"
BLOCKING_SERVER, AIO_SERVER = "grpc._server", "grpc.aio._server"
_AIO_CALLS = ("UnaryUnaryCall", "UnaryStreamCall", "StreamUnaryCall", "StreamStreamCall")
_ENDED = "_protocov_ended"

# It takes the path of a call that starts, and returns a function to give the call's status code to.
Started = Callable[[str], Callable[[Any], None]]


def server_class(module: Any) -> Any:
    return require(module, "_Server" if module.__name__ == BLOCKING_SERVER else "Server", "start")


def intercepted_channel_class(module: Any) -> Any:
    return require(module, "_Channel", "unary_unary")


def watch_blocking_calls(module: Any, started: Started) -> None:
    """Every blocking call and future has a state, which gets a method as it starts and a code however it ends."""
    if not {"method", "code"} <= vars(module._RPCState((), None, None, None, None)).keys():
        raise AttributeError("a call's state lacks its method or code")

    def on_method(state: dict[str, Any]) -> None:
        state[_ENDED] = started(state["method"])

    def on_code(state: dict[str, Any]) -> None:
        if _ENDED in state:
            state[_ENDED](state["code"])

    module._RPCState.method = _StateAttribute("method", on_method)
    module._RPCState.code = _StateAttribute("code", on_code)


def watch_aio_calls(module: Any, started: Started) -> None:
    """A call's own `add_done_callback` would keep it alive, and gRPC cancels a call when the program drops it."""

    inner_class = require(module, "cygrpc._AioCall", "_status", "add_done_callback")
    if "_cython_call" not in module.UnaryUnaryCall.code.__code__.co_names:
        raise AttributeError(f"a call no longer has its {inner_class.__name__} as _cython_call")

    def starting(original: Function) -> Function:
        method_at = original.__code__.co_varnames.index("method")

        def start(*args: Any, **kwargs: Any) -> None:
            original(*args, **kwargs)
            with suppress(Exception):
                method = kwargs["method"] if "method" in kwargs else args[method_at]
                _watch_inner_call(args[0]._cython_call, started(method.decode()))

        return start

    for name in _AIO_CALLS:
        replace(getattr(module, name), "__init__", starting)


def _watch_inner_call(inner: Any, ended: Callable[[Any], None]) -> None:
    unfinished = [inner]

    def done() -> None:
        with suppress(Exception):
            ended(unfinished.pop()._status.code())

    inner.add_done_callback(done)


class _StateAttribute:
    """Sees assignments. Having no `__get__`, it leaves reads to the object."""

    def __init__(self, name: str, on_value: Function) -> None:
        self._name = name
        self._on_value = on_value

    def __set__(self, state: Any, value: Any) -> None:
        vars(state)[self._name] = value
        if value is not None:
            self._on_value(vars(state))
