"""Watches a converter run, and reads its code and its exceptions for what it accepts and where it fails."""

from __future__ import annotations

import dis
import enum
import inspect
import itertools
import linecache
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from traceback import FrameSummary, extract_tb
from types import CodeType, FrameType, FunctionType, ModuleType, TracebackType
from typing import Any

from protocov.collectors.message_classes import message_name
from protocov.collectors.probe.project_files import project_path
from protocov.collectors.probe.runtime import module_of
from protocov.collectors.roundtrip.values.messages import shorten
from protocov.collectors.roundtrip.values.tree import FieldNode, letters

_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_NOT_THE_CONVERTERS = sys.stdlib_module_names | {"", "protocov", "proto"}
_ACCESSOR_WORDS = re.compile("^(get|set|has|add_all|add|put_all|put)_|_(list|map)$")
# A function that uses none of these, and slices nothing, cannot cut a list or a text short.
_CUTTING = frozenset(("len", "islice", "range", "enumerate", "deque", "shorten", "nlargest", "nsmallest"))
# What protobuf says of a message of another class, a field that does not exist, and a misused field or enum.
_MISUSES_PROTOBUF = re.compile(
    r"of same class(?!.*None)|has no (oneof )?\S+ field|Assignment not allowed|not have presence|Wrapper' object is not"
)
_MISCALLS = re.compile(r"\(\) (missing \d+ required|got an unexpected keyword)|^\w+\n +Field required", re.MULTILINE)
_Describe = Callable[[Any], str]


@dataclass(eq=False)
class Call:
    number: int  # in the order of their beginning
    code: CodeType
    namespace: dict[str, Any]
    arguments: list[Any]
    inputs: list[str]  # the fingerprints of the arguments
    lines: set[int] = field(default_factory=set)  # that ran
    result: Any = None
    output: str = ""  # that of the result or, without one, of the arguments that it changed, or its messages

    def known_values(self) -> Iterator[Any]:
        """Yields the function's constants, and those of the tables, enums and patterns that it uses."""
        names = names_in(self.code)
        used = [self.namespace[name] for name in names if name in self.namespace]
        used += [vars(each).get(name) for each in used if isinstance(each, ModuleType | type) for name in names]
        for each in used:
            if isinstance(each, enum.EnumType):
                yield from (one.value if isinstance(one.value, str) else one.name for one in list[enum.Enum](each))
            elif type(each) in (dict, list, tuple, set, frozenset):
                yield from sorted(item for item in each if type(item) is str)
            else:
                yield each.pattern if type(each) is re.Pattern else each
        yield from constants_in(self.code)

    def length_limits(self) -> set[int]:
        """Returns the numbers at which the function could cut something: its own, or those that it is given."""
        if _CUTTING.isdisjoint(names := names_in(self.code)) and not _slices(self.code):
            return set()
        objects = [*self.arguments, *(self.namespace[name] for name in names if name in self.namespace)]
        holders = (e if type(e) is dict else getattr(e, "__dict__", {}) for one in objects for e in (one, type(one)))
        settings = [e[key] for e, key in itertools.product(holders, (*names, *constants_in(self.code))) if key in e]
        return {abs(each) for each in (*self.known_values(), *self.arguments, *settings) if type(each) is int}


def own_calls(run: Callable[[], object], fingerprint: _Describe | None = None, with_lines: bool = False) -> list[Call]:
    """Returns the calls that `run` makes in the converter's own code, each after those that it made itself."""
    begun: dict[FrameType, Call] = {}
    ended: dict[int, Call] = {}

    def see(frame: FrameType, event: str, result: Any) -> Any:
        if event == "line" and frame in begun:
            begun[frame].lines.add(frame.f_lineno)
        elif event == "call" and frame not in begun and _is_own(frame, next(iter(begun), frame)):
            code, given = frame.f_code, frame.f_locals
            arguments = [given.get(name) for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]]
            inputs = [*map(fingerprint, arguments)] if fingerprint else []
            frame.f_trace_lines = with_lines
            begun[frame] = Call(len(begun), code, frame.f_globals, arguments, inputs)
        elif event == "return" and (call := begun.get(frame)):  # a coroutine returns at each `await` too
            call.result, ended[call.number] = result, call
            if fingerprint:
                after = [(each, fingerprint(each)) for each in call.arguments if not returns_something(call.code)]
                changed = [text for (_, text), was in zip(after, call.inputs, strict=False) if text != was]
                call.output = fingerprint(result) + "".join(changed or [t for each, t in after if message_name(each)])
        return sys.gettrace() if frame in begun else None

    outer = sys.gettrace()
    sys.settrace(see)
    try:
        run()
    finally:
        sys.settrace(outer)
        begun.clear()  # a frame holds its callers' variables, and this function
    return list(ended.values())


def _is_own(frame: FrameType, outermost: FrameType) -> bool:
    """Tells whether it runs the project's code or, if the converter is an installed one, code of that package."""
    package, code = _package_of(frame), frame.f_code
    if not package or "-packages" not in code.co_filename or project_path(code.co_filename):
        return bool(package)
    is_decorator = frame is outermost and code.co_flags & inspect.CO_VARARGS and code.co_freevars
    return not is_decorator and package == _package_of(outermost)


def _package_of(frame: FrameType) -> str:
    """Returns the top package of its module, or "" if that is Python's, protobuf's or ours."""
    module = str(frame.f_globals.get("__name__", ""))
    package = module.partition(".")[0]
    return "" if package in _NOT_THE_CONVERTERS or module.startswith("google.protobuf.") else package


def plain_functions(member: Any) -> list[Any]:
    """Returns several for a `singledispatch`. It asks no object of a project's own class, which could do anything."""
    if type(member) is not FunctionType and module_of(type(member)) != "functools":
        return []
    registry = getattr(getattr(member, "dispatcher", member), "registry", None)
    unwrapped = map(inspect.unwrap, dict.fromkeys(registry.values()) if registry else [member])
    return [each for each in unwrapped if type(each) is FunctionType]


def codes_in(code: CodeType) -> list[CodeType]:
    """Returns a function's code, and that of its lambdas and comprehensions."""
    return [code, *(inner for each in code.co_consts if isinstance(each, CodeType) for inner in codes_in(each))]


@cache
def names_in(code: CodeType) -> tuple[str, ...]:
    """Returns the globals and attributes that a function uses."""
    return tuple(dict.fromkeys(name for each in codes_in(code) for name in each.co_names))


def constants_in(code: CodeType) -> Iterator[Any]:
    for each in codes_in(code):
        for constant in each.co_consts:
            if isinstance(constant, tuple | frozenset):
                yield from sorted(constant, key=repr)
            else:
                yield from (constant.start, constant.stop) if isinstance(constant, slice) else [constant]
        if sys.version_info >= (3, 14):  # small numbers are no longer among the constants
            yield from (one.arg for one in dis.get_instructions(each) if one.opname == "LOAD_SMALL_INT")


@cache
def words_in(code: CodeType) -> set[str]:
    """Returns the letters of each name and text in a function. An accessor stands for its field."""
    names = {*names_in(code), *(each for each in constants_in(code) if type(each) is str)}
    return {letters(_ACCESSOR_WORDS.sub("", name)) for name in names}


@cache
def _slices(code: CodeType) -> bool:
    operations = {dis.opname[byte] for each in codes_in(code) for byte in each.co_code[::2]}
    return "SLICE" in "".join(operations) or any(slice in map(type, each.co_consts) for each in codes_in(code))


@cache
def returns_something(code: CodeType) -> bool:
    steps = itertools.pairwise(dis.get_instructions(code))
    returns = ((was.opname, was.argval, now.is_jump_target) for was, now in steps if now.opname == "RETURN_VALUE")
    return any(each != ("LOAD_CONST", None, False) for each in returns)


def raised_by(run: Callable[[], object]) -> Exception | None:
    try:
        run()
    except Exception as error:
        return error
    return None


def describe(error: Exception) -> str:
    return shorten(" ".join(f"{type(error).__name__}: {error}".split()), 160)


def frames_of(error: BaseException) -> list[TracebackType]:
    """Returns the steps of a traceback, innermost last. A decorator may wrap every error, so a cause's come too."""
    steps = [error.__traceback__] if error.__traceback__ else []
    while steps and (following := steps[-1].tb_next):
        steps.append(following)
    # A cause that was caught where it arose, as a KeyError is, says no more than the error that replaced it.
    inner = frames_of(error.__cause__) if error.__cause__ else []
    return steps + inner if any(_package_of(each.tb_frame) for each in inner[1:]) else steps


def own_steps(error: BaseException) -> list[TracebackType]:
    steps = list(itertools.dropwhile(lambda each: not _is_own(each.tb_frame, each.tb_frame), frames_of(error)))
    return [each for each in steps if _is_own(each.tb_frame, steps[0].tb_frame)]


def where_raised(error: BaseException) -> list[tuple[CodeType, int]]:
    return [(each.tb_frame.f_code, each.tb_lasti) for each in own_steps(error)]


def _failed_at(error: BaseException, *operations: str) -> bool:
    return any(dis.opname[code.co_code[at]] in operations for code, at in where_raised(error)[-1:])


def is_deliberate(error: BaseException) -> bool:
    """Tells whether the converter's own code has the `raise`. pydantic keeps only the text of a validator's."""
    return _failed_at(error, "RAISE_VARARGS") or "[type=value_error," in str(error)


def is_slip(error: Exception) -> bool:
    """Tells whether no input could excuse it: the code has a wrong name or call in it, or misuses protobuf."""
    owner = getattr(error, "obj", None)  # that lacks an attribute; `getattr` may have got its name from our input
    is_protobufs = type(owner).__module__.startswith("google.") or "_pb2' has no attribute" in str(error)
    is_misspelt = message_name(owner) or (is_protobufs and _failed_at(error, "LOAD_ATTR", "LOAD_METHOD"))
    is_miscalled = _MISCALLS.search(str(error)) and _failed_at(error, "CALL", "CALL_KW", "PRECALL")  # with no `**`
    is_miscalled = is_miscalled and "validate" not in frames_of(error)[-1].tb_frame.f_code.co_name
    is_mistyped = type(error) is NameError or str(error).startswith("exceptions must derive")  # `raise` for `return`
    return bool(is_mistyped or is_misspelt or is_miscalled or _MISUSES_PROTOBUF.search(str(error)))


def blame(error: Exception, suspects: Sequence[tuple[FieldNode, Any]]) -> tuple[FieldNode, Any] | None:
    """Guesses the field behind an error: by a value that it quotes, or by a name in it or in the failed expression."""
    text = str(error)
    if quoted := [(field, each) for field, each in suspects if type(each) is str and len(each) > 2 and each in text]:
        return quoted[0]
    frames = [each for each in extract_tb(error.__traceback__) if not each.filename.startswith((_OUR_FOLDER, "<"))]
    # Only the converter's file, since a library's variable could be named like a field by chance.
    for source in (*(_expression(each) for each in reversed(frames) if each.filename == frames[0].filename), text):
        named = {letters(_ACCESSOR_WORDS.sub("", word)) for word in re.findall(r"\w+", source)}
        if mentioned := [(field, value) for field, value in suspects if letters(field.name) in named]:
            return mentioned[0]
    return None


def _expression(frame: FrameSummary) -> str:
    """Returns the text that failed, unless that is a call over several lines, which mentions every field."""
    line = linecache.getline(frame.filename, frame.lineno or 0) if frame.end_lineno == frame.lineno else ""
    return line.encode()[frame.colno : frame.end_colno].decode(errors="replace")
