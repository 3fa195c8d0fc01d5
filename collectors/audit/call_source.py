"""Writes a converter's call as Python source.

The audit runs this very source, so a script or a test made of it does what the audit did.
"""

from __future__ import annotations

import enum
from typing import Any

from protocov.collectors.audit.halves import CONSTRUCTOR, METHOD, PROPERTY, Half, classes_in
from protocov.collectors.audit.names import WRITER
from protocov.collectors.audit.pairing import Pair
from protocov.collectors.audit.source import CannotCall, Source
from protocov.collectors.message_classes import BUILDER, kind_of
from protocov.collectors.roundtrip.drafts import Drafting
from protocov.collectors.roundtrip.hints import arms_of, container_of


def statements(source: Source, pair: Pair, role: str, given: str, result: str) -> list[str]:
    """Those that convert the variable `given` into the variable `result`."""
    half = pair.writer if role == WRITER else pair.reader
    record, message = (given, result) if role == WRITER else (result, given)
    is_builder = kind_of(half.message) == BUILDER
    passed = f"{message}.to_builder()" if is_builder and role != WRITER else message
    call = _call(source, half, {half.record_parameter: record, half.message_parameter: passed})
    if not half.fills:
        return [f"{result} = {call}"]
    blank = source.cls((half.message or pair.message) if role == WRITER else next(iter(half.records)))
    lines = [f"{result} = {blank}()", call]
    if is_builder and role == WRITER:
        lines.append(f"{result} = {result}.build_partial()")
    return lines


def needed_arguments(half: Half) -> dict[str, Any]:
    """Returns those of the tests' arguments that a call passes on."""
    return {name: value for name, value in half.arguments.items() if _needs_the_tests_value(half, name)}


def _call(source: Source, half: Half, given: dict[str, str]) -> str:
    function, written, is_positional = half.function, [], True
    for each in function.parameters:
        if each.name in given:
            text = given[each.name]
        elif _needs_the_tests_value(half, each.name):
            text = source.argument(half.arguments[each.name])
        elif each.default is not each.empty:
            is_positional = False
            continue
        elif type(None) in arms_of(half.hints.get(each.name, Any)) or each.name in half.arguments:
            text = "None"
        else:
            text = _invented(source, half, each.name)
        written.append(text if is_positional and each.kind is not each.KEYWORD_ONLY else f"{each.name}={text}")
    if function.binding in (METHOD, PROPERTY):
        member = f"{written.pop(0)}.{function.own_name}"
        return member if function.binding == PROPERTY else f"{member}({', '.join(written)})"
    name = function.name.removesuffix(".__init__") if function.binding == CONSTRUCTOR else function.name
    return f"{source.name(function.module, name)}({', '.join(written)})"


def _invented(source: Source, half: Half, parameter: str) -> str:
    for cls in classes_in(half.hints.get(parameter, Any)):
        if container := container_of(cls):
            return repr(container())
        if cls in (str, bytes, int, float, bool):
            return repr(cls())
        if isinstance(cls, enum.EnumType) and len(cls):
            return source.value(next(iter(cls)))
        shape = Drafting(None).shape(cls)
        if shape and shape.make is cls and not any(each.required for each in shape.attributes.values()):
            return f"{source.cls(cls)}()"
    needed = "an instance" if parameter == "self" else f"`{parameter}`"
    raise CannotCall(f"{half.function.own_name} needs {needed}, which only a test that calls it could supply")


def _needs_the_tests_value(half: Half, parameter: str) -> bool:
    """It does if no test did without. A record that a reader could update would bring a test's data along."""
    if parameter not in half.arguments or parameter in half.defaulted:
        return False
    return type(half.arguments[parameter]) not in half.records or type(None) not in arms_of(half.hints.get(parameter))
