"""Makes hooks that call the original, hand the call to an observer, and change nothing that it returns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from protocov.collectors.probe import journal
from protocov.collectors.probe.fields import links
from protocov.collectors.probe.origins import Caller, find_caller
from protocov.collectors.probe.runtime import Runtime
from protocov.collectors.probe.wrapping import Function, replace

__tracebackhide__ = True  # for pytest


class HookedCall:
    """Holds a hooked call. `target` and `result` are protobuf's own objects, even under proto-plus."""

    __slots__ = ("args", "before", "caller", "kwargs", "result", "target")

    def __init__(self, caller: Caller, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.caller = caller
        self.target = target
        self.args = args
        self.kwargs = kwargs
        self.before: Any = None
        self.result: Any = None

    @property
    def name(self) -> str:
        """Returns the field or oneof that the first argument names."""
        value = self.args[0] if self.args else next(iter(self.kwargs.values()), "")
        return value if isinstance(value, str) else ""


Observer = Callable[[HookedCall], None]


def failed(error: Exception) -> None:
    journal.report_failure("some uses of fields", error)


def observe(cls: Any, name: str, observer: Observer, runtime: Runtime, before: Function | None = None) -> None:
    """Hooks a method. `before` is asked about the target first, and the observer finds its answer in the call."""
    unwrap = None if type(runtime).unwrapped is Runtime.unwrapped else runtime.unwrapped

    def wrap(original: Function) -> Function:
        def hook(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            caller = find_caller()
            if not caller.origin:
                return original(self, *args, **kwargs)
            if caller.mutant:
                self, args, kwargs = caller.mutant.redirect(caller, runtime, name, self, args, kwargs)
            call = None
            try:
                call = HookedCall(caller, unwrap(self) if unwrap else self, args, kwargs)
                if before:
                    call.before = before(call.target)
            except Exception as error:
                call = None
                failed(error)
            result = original(self, *args, **kwargs)
            try:
                if call:
                    call.result = unwrap(result) if unwrap else result
                    observer(call)
            except Exception as error:
                failed(error)
            return result

        return hook

    replace(cls, name, wrap)


def forgetting_result(original: Function) -> Function:
    """Wraps a method whose result belongs to no field that is counted."""

    def hook(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        try:
            links.forget(result)
        except Exception as error:
            failed(error)
        return result

    return hook
