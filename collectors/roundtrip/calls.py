"""Shows which functions a converter calls."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

from protocov.collectors.message_classes import message_name

_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_NOT_THE_CONVERTERS = sys.stdlib_module_names | {"", "protocov"}


@dataclass
class Call:
    code: CodeType
    namespace: dict[str, Any]
    messages: set[str] = field(default_factory=set)  # the full names of those that it took or returned
    calls: int = 0  # that it made, of built-in functions too

    @property
    def module(self) -> str:
        return str(self.namespace.get("__name__", ""))

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]


@dataclass
class Calls:
    functions: dict[CodeType, Call] = field(default_factory=dict)  # in the order of their first call

    def see(self, frame: FrameType, event: str, result: Any) -> None:
        code = frame.f_code
        if code.co_filename.startswith(_OUR_FOLDER):
            return
        if event in ("call", "return"):
            call = self.functions.setdefault(code, Call(code, frame.f_globals))
            passed = frame.f_locals.values() if event == "call" else [result]
            call.messages.update(filter(None, map(message_name, passed)))
        caller = frame if event == "c_call" else frame.f_back if event == "call" else None
        if caller and caller.f_code in self.functions:
            self.functions[caller.f_code].calls += 1

    def own(self) -> list[Call]:
        """The project's, and those of the converter's package: the first called that is not Python's or protobuf's."""
        made = [call for call in self.functions.values() if call.package not in _NOT_THE_CONVERTERS]
        made = [call for call in made if not call.module.startswith(("google.protobuf.", "proto."))]
        return [call for call in made if call.package == made[0].package or "-packages" not in call.code.co_filename]


@contextmanager
def calls_made() -> Iterator[Calls]:
    calls, outer = Calls(), sys.getprofile()
    if outer is not None and not callable(outer):  # cProfile's, which could not be put back
        yield calls
        return
    sys.setprofile(calls.see)
    try:
        yield calls
    finally:
        sys.setprofile(outer)


def constants_in(code: CodeType) -> Iterator[Any]:
    """With those of its lambdas and comprehensions."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from constants_in(constant)
        elif isinstance(constant, tuple | frozenset):
            yield from sorted(constant, key=repr)
        else:
            yield constant


def names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that it uses, with those of its lambdas and comprehensions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)
