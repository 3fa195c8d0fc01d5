"""Finds what the methods of a hand-written class do, with each lambda credited to the method that holds it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from protocov.analytics.model.jvm_names import class_title
from protocov.collectors.indexing.jvm.class_file import BRIDGE, STATIC, ClassFile, Member, Reference, instructions
from protocov.collectors.indexing.jvm.class_path import ClassPathEntry

_GET_STATIC, _GET_FIELD, _PUT_FIELD, _INVOKE_DYNAMIC = 178, 180, 181, 186
_INVOKES, _LOADS, _SHORT_LOADS, _CONSTANTS = range(182, 186), range(21, 26), range(26, 46), range(1, 21)
_BRANCHES = frozenset((*range(153, 178), 191, *range(198, 202)))  # with returns and `athrow`
_LAMBDA = re.compile(r"lambda\$|\$lambda[$-]|\$anonfun\$")
# In the stratum KotlinDebug, each entry gives the line of an inline call, and the lines made up for what it inlined.
_INLINED = re.compile(r"^(\d+)#\d+(?:,(\d+))?:(\d+)(?:,(\d+))?$", re.MULTILINE)
_LARGEST_LINE = 2**16 - 1


class Call(NamedTuple):
    target: Reference
    line: int
    inside: Reference  # the method, or the lambda, whose code has it
    coverage_line: int  # as JaCoCo has it, which differs in code that Kotlin inlined
    begins_line: bool  # no branch comes before it on that line, so it ran if any of the line did


@dataclass(eq=False)
class Function:
    method: Reference
    entry: ClassPathEntry
    file: str  # its package's folder and its source file's name
    name: str
    line: int = 0
    calls: list[Call] = field(default_factory=list)
    fetched: set[Reference] = field(default_factory=set)  # fields of objects
    assigned: set[Reference] = field(default_factory=set)
    constants: set[Reference] = field(default_factory=set)  # static fields that it fetches
    arguments: dict[str, bool] = field(default_factory=dict)  # each with whether it is used
    variables: set[str] = field(default_factory=set)
    has_literal: bool = False

    def absorb(self, inner: Function) -> None:
        self.calls += inner.calls
        self.fetched |= inner.fetched
        self.assigned |= inner.assigned
        self.constants |= inner.constants
        self.variables |= inner.variables
        self.has_literal |= inner.has_literal


def functions_of(cls: ClassFile, entry: ClassPathEntry) -> dict[Reference, Function]:
    """Returns each method, and the function that it is credited to."""
    package = cls.name.rpartition("/")[0]
    source = cls.source_name or f"{class_title(cls.name).partition('.')[0]}.class"
    file, inlined = f"{package}/{source}".lstrip("/"), dict(_inlined_lines(cls))
    methods = (each for each in cls.methods if not each.flags & BRIDGE and "Code" in each.attributes)
    found = {each.method: each for each in (_function(cls, one, entry, file, inlined) for one in methods)}
    for function in [each for each in found.values() if not _LAMBDA.search(each.method.name)]:
        for call in function.calls:  # which grows by the calls of each lambda
            inner = found.get(call.target)
            if inner and inner.method == call.target and _LAMBDA.search(call.target.name):
                function.absorb(inner)
                found[call.target] = function
    # A serializable lambda's body is named there a second time.
    return {method: each for method, each in found.items() if method.name != "$deserializeLambda$"}


def function_name(method: Reference) -> str:
    """Returns a method's name as in its source. Kotlin appends to it if it is internal or uses a value class."""
    return f"{class_title(method.owner)}.{re.split(r'(?<=.)[$-]', method.name)[0]}"


def _function(cls: ClassFile, method: Member, entry: ClassPathEntry, file: str, inlined: dict[int, int]) -> Function:
    own, code = Reference(cls.name, method.name, method.descriptor), cls.code(method)
    function = Function(own, entry, file, function_name(own), min(code.lines.values(), default=0))
    loads: Counter[int] = Counter()
    line = slot = 0
    starts, begins_line = Counter(code.lines.values()), False
    for at, opcode, operand in instructions(code.instructions):
        if at in code.lines:
            line, begins_line = code.lines[at], starts[code.lines[at]] == 1
        if opcode in _BRANCHES:
            begins_line = False
        elif opcode in _SHORT_LOADS or opcode in _LOADS:
            loads[slot := operand if opcode in _LOADS else (opcode - _SHORT_LOADS.start) % 4] += 1
        elif opcode in _INVOKES or opcode == _INVOKE_DYNAMIC:
            for target in cls.handles(operand) if opcode == _INVOKE_DYNAMIC else [cls.reference(operand)]:
                function.calls.append(Call(target, inlined.get(line, line), own, line, begins_line))
                loads[slot] -= target.name == "checkNotNullParameter"  # Kotlin's check is no use of the argument
        elif opcode in _CONSTANTS:
            function.has_literal = True
        elif opcode == _GET_STATIC:
            function.constants.add(cls.reference(operand))
        elif opcode in (_GET_FIELD, _PUT_FIELD):
            (function.fetched if opcode == _GET_FIELD else function.assigned).add(cls.reference(operand))
    function.variables = {name for _, _, name in code.variables}
    first = not method.flags & STATIC
    function.arguments = {name: loads[its] > 0 for start, its, name in code.variables if not start and its >= first}
    return function


def _inlined_lines(cls: ClassFile) -> Iterator[tuple[int, int]]:
    mapping = cls.attributes.get("SourceDebugExtension", b"").decode(errors="replace")
    for line, repeats, first, count in _INLINED.findall(mapping.partition("*S KotlinDebug")[2]):
        end = min(int(first) + int(repeats or 1) * int(count or 1), _LARGEST_LINE)
        yield from ((each, int(line)) for each in range(int(first), end))
