"""Watches calls below the stubs and interceptors, so a mocked stub makes none, and every public type stays as it is."""

from __future__ import annotations

import inspect
from contextlib import suppress
from typing import Any

from protocov.collectors.probe import journal
from protocov.collectors.probe.rpcs.events import CALLED, ENDED, STUB, Stub, record
from protocov.collectors.probe.rpcs.statuses import status_name
from protocov.collectors.probe.wrapping import Function, replace

_KINDS = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")
_AIO_CALLS = ("UnaryUnaryCall", "UnaryStreamCall", "StreamUnaryCall", "StreamStreamCall")
_TEST = "_protocov_test"


def hook_blocking(module: Any) -> None:
    """Every blocking call and future has a state, which gets a method as it starts and a code however it ends."""
    state = module._RPCState((), None, None, None, None)
    if not {"method", "code"} <= vars(state).keys():
        raise AttributeError("a call's state lacks its method or code")
    module._RPCState.method = _StateAttribute("method", _blocking_call_started)
    module._RPCState.code = _StateAttribute("code", _blocking_call_ended)
    _hook_stubs(module.Channel)


def hook_aio(module: Any) -> None:
    for name in _AIO_CALLS:
        replace(getattr(module, name), "__init__", _starting_aio_call)
    _hook_stubs(module.Channel)


class _StateAttribute:
    """Sees assignments. Having no `__get__`, it leaves reads to the object."""

    def __init__(self, name: str, on_value: Function) -> None:
        self._name = name
        self._on_value = on_value

    def __set__(self, state: Any, value: Any) -> None:
        vars(state)[self._name] = value
        if value is not None:
            self._on_value(vars(state))


def _blocking_call_started(state: dict[str, Any]) -> None:
    state[_TEST] = journal.test
    record(CALLED, state["method"], "", journal.test)


def _blocking_call_ended(state: dict[str, Any]) -> None:
    if _TEST in state:
        record(ENDED, state["method"], status_name(state["code"]), state[_TEST])


def _starting_aio_call(original: Function) -> Function:
    method_at = list(inspect.signature(original).parameters).index("method")

    def start(*args: Any, **kwargs: Any) -> None:
        original(*args, **kwargs)
        with suppress(Exception):
            method = kwargs["method"] if "method" in kwargs else args[method_at]
            _watch_aio_call(method.decode(), args[0]._cython_call)

    return start


def _watch_aio_call(path: str, core_call: Any) -> None:
    """Holds only the inner call, since gRPC cancels a call when the program drops the outer one."""
    test, unfinished = journal.test, [core_call]
    record(CALLED, path, "", test)

    def done() -> None:
        with suppress(Exception):
            record(ENDED, path, status_name(unfinished.pop()._status.code()), test)

    core_call.add_done_callback(done)


def _hook_stubs(channel: type) -> None:
    """Google's clients have no service in their descriptors. Only their stubs tell which methods there are."""
    for kind in _KINDS:
        replace(channel, kind, _making_stub)


def _making_stub(original: Function) -> Function:
    def make(channel: Any, method: Any, *args: Any, **kwargs: Any) -> Any:
        stub = original(channel, method, *args, **kwargs)
        with suppress(Exception):
            request, response = kwargs.get("request_serializer"), kwargs.get("response_deserializer")
            record(STUB, method, ",".join(Stub(original.__name__, _type_name(request), _type_name(response))), "")
        return stub

    return make


def _type_name(codec: Any) -> str:
    """Known if the codec is a method of a stock or a proto-plus class."""
    owner = getattr(codec, "__self__", None)
    if not isinstance(owner, type):
        return ""
    stock: Any = owner if hasattr(owner, "DESCRIPTOR") else getattr(getattr(owner, "_meta", None), "pb", None)
    return str(stock.DESCRIPTOR.full_name) if stock else ""
