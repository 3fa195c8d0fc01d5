"""Wraps a handler in a function of the same kind, since gRPC and mocks ask whether it is async or a generator."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import suppress
from contextvars import ContextVar
from types import MethodType
from typing import Any

from protocov.collectors.probe.wrapping import Function

# Set only while the handler's own code runs, and not between the items of its stream.
running: ContextVar[HandlerCall | None] = ContextVar("protocov_rpc", default=None)


class HandlerCall:
    """Follows one run of a handler. It is entered for each step: the call itself, then each item of a stream."""

    def __init__(self, context: Any) -> None:
        self.context = context
        self._outer: HandlerCall | None = None

    def __enter__(self) -> None:
        self._outer = running.get()
        running.set(self)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        running.set(self._outer)
        if error is not None:
            self.finish(None if isinstance(error, StopIteration | StopAsyncIteration) else error)

    def finish(self, error: BaseException | None) -> None:
        with suppress(Exception):
            self.ended(error)

    def ended(self, error: BaseException | None) -> None:
        """Tells a subclass that the handler has ended."""


Begin = Callable[[tuple[Any, ...], dict[str, Any]], HandlerCall | None]


def watched(handler: Function, begin: Begin) -> Function:
    """`begin` gets the arguments as the handler starts, and may return a call to follow it to its end."""
    # Interceptors look at `__self__`. A mock with a spec would pass `isinstance`.
    if type(handler) is MethodType:
        return MethodType(watched(handler.__func__, begin), handler.__self__)

    def start(args: tuple[Any, ...], kwargs: dict[str, Any]) -> HandlerCall | _Unwatched:
        with suppress(Exception):
            return begin(args, kwargs) or _UNWATCHED
        return _UNWATCHED

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return await _awaited(handler(*args, **kwargs), start(args, kwargs))

    def generator(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return (yield from _stream(handler(*args, **kwargs), start(args, kwargs)))

    def plain(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        call = start(args, kwargs)
        with call:
            result = handler(*args, **kwargs)
        # The work is still to come if a decorator hides the handler's kind, or it returns another's stream.
        if call is not _UNWATCHED:
            if inspect.iscoroutine(result):
                return _awaited(result, call)
            if inspect.isgenerator(result):
                return _stream(result, call)
            if inspect.isasyncgen(result):
                return _async_streaming(lambda: result, lambda *_: call)()
        call.finish(None)
        return result

    wrapper: Function = plain
    if inspect.isasyncgenfunction(handler):
        wrapper = _async_streaming(handler, start)
    elif inspect.iscoroutinefunction(handler):
        wrapper = coroutine
    elif inspect.isgeneratorfunction(handler):
        wrapper = generator
    return functools.update_wrapper(wrapper, handler)


class _Unwatched(HandlerCall):
    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        pass


_UNWATCHED = _Unwatched(None)


async def _awaited(work: Awaitable[Any], call: HandlerCall) -> Any:
    __tracebackhide__ = True
    with call:
        result = await work
    call.finish(None)
    return result


def _stream(items: Generator[Any, Any, Any], call: HandlerCall) -> Generator[Any, Any, Any]:
    __tracebackhide__ = True
    step: Function = items.send
    given: Any = None
    while True:
        try:
            with call:
                item = step(given)
        except StopIteration as end:
            return end.value
        try:
            step, given = items.send, (yield item)
        except BaseException as error:  # GeneratorExit too
            step, given = items.throw, error


def _async_streaming(handler: Function, start: Callable[..., HandlerCall]) -> Function:
    async def stream(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        __tracebackhide__ = True
        items = handler(*args, **kwargs)
        call, step = start(args, kwargs), _first_step(items)
        while True:
            try:
                with call:
                    item = await step
            except StopAsyncIteration:
                return
            try:
                given = yield item
            except BaseException as error:  # GeneratorExit too
                step = items.athrow(error)
            else:
                step = items.asend(given)

    return stream


def _first_step(items: AsyncGenerator[Any, Any]) -> Awaitable[Any]:
    """The event loop closes every generator that it knows, all at once. So it must know only the wrapper."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return items.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)
