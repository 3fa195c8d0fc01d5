"""Puts two interceptors in every server: the outer sees the status that is sent, the inner whether a handler ran."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from types import MethodType
from typing import Any

from protocov.collectors.probe import journal
from protocov.collectors.probe.libraries.grpcio import server_class
from protocov.collectors.probe.rpcs.direct_calls import is_mock
from protocov.collectors.probe.rpcs.events import ANSWERED, ENDED, HANDLED, record
from protocov.collectors.probe.rpcs.handlers import HandlerCall, watched
from protocov.collectors.probe.rpcs.servicers import is_generated_default
from protocov.collectors.probe.rpcs.statuses import OK, UNKNOWN, status_name, status_when_abandoned
from protocov.collectors.probe.wrapping import Function, replace

Watch = Callable[[Function, Any], Function]


def hook_blocking(module: Any) -> None:
    class Interceptor:
        def __init__(self, watch: Watch) -> None:
            self._watch = watch

        def intercept_service(self, continuation: Function, details: Any) -> Any:
            return _with_watch(continuation(details), details, self._watch)

    replace(server_class(module), "__init__", functools.partial(_adding, Interceptor))


def hook_aio(module: Any) -> None:
    class Interceptor(module.ServerInterceptor):  # type: ignore[misc]
        def __init__(self, watch: Watch) -> None:
            self._watch = watch

        async def intercept_service(self, continuation: Function, details: Any) -> Any:
            return _with_watch(await continuation(details), details, self._watch)

    replace(server_class(module), "__init__", functools.partial(_adding, Interceptor))


def _adding(interceptor: Callable[[Watch], object], original: Function) -> Function:
    at = list(inspect.signature(original).parameters).index("interceptors")

    def construct(*args: Any, **kwargs: Any) -> None:
        if len(args) > at:
            around = (interceptor(_watch_status), *(args[at] or ()), interceptor(_watch_handling))
            args = (*args[:at], around, *args[at + 1 :])
        original(*args, **kwargs)

    return construct


def _with_watch(handler: Any, details: Any, watch: Watch) -> Any:
    with suppress(Exception):  # as when there is no such method, and so no handler
        kind = "_".join(
            "stream" if each else "unary" for each in (handler.request_streaming, handler.response_streaming)
        )
        make = getattr(sys.modules["grpc"], f"{kind}_rpc_method_handler")
        return make(watch(getattr(handler, kind), details), handler.request_deserializer, handler.response_serializer)
    return handler


def _watch_handling(behavior: Function, details: Any) -> Function:
    if is_generated_default(behavior) or is_mock(behavior):
        return behavior
    context_at = _context_position(behavior)

    def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> HandlerCall:
        record(HANDLED, details.method, "", journal.test)
        return HandlerCall(kwargs["context"] if "context" in kwargs else args[context_at])

    return watched(behavior, begin)


def _watch_status(behavior: Function, details: Any) -> Function:
    if getattr(behavior, "experimental_non_blocking", False):  # it returns before the call ends
        return behavior
    return watched(behavior, lambda args, _: _ServedCall(args[_context_position(behavior)], details))


def _context_position(behavior: Function) -> int:
    return 2 if type(behavior) is MethodType else 1


class _ServedCall(HandlerCall):
    def __init__(self, context: Any, details: Any) -> None:
        super().__init__(context)
        self._path = details.method
        self._test = journal.test
        self._timeout = context.time_remaining()
        agents = (value for key, value in details.invocation_metadata if key == "user-agent")
        self._event = ANSWERED if any("grpc-python" in agent for agent in agents) else ENDED

    def ended(self, error: BaseException | None) -> None:
        record(self._event, self._path, self._status(error), self._test)

    def _status(self, error: BaseException | None) -> str:
        context = self.context
        # Only a blocking server's context has `is_active`. An asyncio server cancels the handler instead.
        was_stopped = error is not None and not isinstance(error, Exception)
        if was_stopped or (hasattr(context, "is_active") and not context.is_active()):
            return status_when_abandoned(context, self._timeout)
        status = OK if context.code() is None else status_name(context.code())
        return UNKNOWN if error is not None and status == OK else status
