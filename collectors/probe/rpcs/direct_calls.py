"""Tells how a servicer's method ends when a test calls it. Its context is then a mock, a fake or None."""

from __future__ import annotations

import inspect
import weakref
from types import FunctionType, MethodType
from typing import Any, TypeGuard

from protocov.collectors.probe import journal
from protocov.collectors.probe.rpcs.events import ENDED, HANDLED, record
from protocov.collectors.probe.rpcs.handlers import HandlerCall, running, watched
from protocov.collectors.probe.rpcs.statuses import CANCELLED, OK, UNKNOWN, status_name
from protocov.collectors.probe.wrapping import Function

# The weakest first: nothing that follows an abort counts.
_SETTERS = ("set_code", "abort_with_status", "abort")
_watched: weakref.WeakSet[Function] = weakref.WeakSet()


class DirectCall(HandlerCall):
    """The handler gets the test's own context, never a stand-in, so that the test's assertions about it hold."""

    def __init__(self, context: Any, path: str) -> None:
        super().__init__(context)
        self._path = path
        self._test = journal.test
        self._status = OK
        self._is_aborted = False
        record(HANDLED, path, "", self._test)
        self._calls_before = {name: len(_mock_calls(context, name)) for name in _SETTERS}
        _watch_setters(type(context))

    def set_status(self, setter: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if not self._is_aborted:
            given = args[0] if args else kwargs.get("code", kwargs.get("status"))
            self._status = status_name(given.code if setter == "abort_with_status" and given else given)
            self._is_aborted = setter != "set_code"

    def ended(self, error: BaseException | None) -> None:
        for name in _SETTERS:
            for call in _mock_calls(self.context, name)[self._calls_before[name] :]:
                self.set_status(name, tuple(each for each in call.args if each is not self.context), call.kwargs)
        status = self._status
        if status == OK and error is not None:
            if isinstance(error, GeneratorExit):  # the test read as much of the stream as it wanted
                return
            status = CANCELLED if type(error).__name__ == "CancelledError" else UNKNOWN
        record(ENDED, self._path, status, self._test)


def _mock_calls(context: Any, name: str) -> list[Any]:
    """Asks nothing of an object that is no mock, since it may notice."""
    setter = getattr(context, name, None) if is_mock(context) else inspect.getattr_static(context, name, None)
    return list(setter.call_args_list) if setter is not None and is_mock(setter) else []


def is_mock(value: Any) -> bool:
    """With `autospec`, the mock of a function is a real function."""
    plain = value.__func__ if type(value) is MethodType else value
    return hasattr(plain if type(plain) is FunctionType else type(plain), "call_args_list")


def is_real_function(value: Any) -> TypeGuard[Function]:
    return type(value) is FunctionType and not is_mock(value)


def _watch_setters(fake: type) -> None:
    for owner in fake.__mro__:
        for name in _SETTERS:
            setter = vars(owner).get(name)
            if is_real_function(setter) and setter not in _watched:
                wrapper = _reporting(name, setter)
                _watched.add(wrapper)
                setattr(owner, name, wrapper)


def _reporting(name: str, setter: Function) -> Function:
    def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        call = running.get()
        if isinstance(call, DirectCall):
            call.set_status(name, args[1:], kwargs)

    return watched(setter, begin)
