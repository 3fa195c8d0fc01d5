"""Tells from the call stack whose code touched a field, and where."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice, pairwise
from sys import _getframe
from types import CodeType, FrameType
from typing import Any, NamedTuple

from protocov.collectors.probe import journal
from protocov.collectors.probe.project_files import checkout_file, is_test_path, project_path
from protocov.collectors.probe.runtime import Runtime
from protocov.collectors.probe.unmocked import os

APPLICATION = "application"
TESTS = "tests"
LIBRARY = "library"
INTERNAL = ""  # protobuf's, ours, or code that looks at any object: nobody's use of a field
HELPER = "helper"  # acts for its caller, as `Timestamp.FromDatetime` does

OUR_FOLDERS = os.path.dirname(os.path.dirname(__file__)) + os.sep
# These fetch every attribute of an object, to show it or to imitate it.
_INTROSPECTORS = frozenset(
    (
        *("_pytest", "inspect", "mock", "pydoc", "rlcompleter", "_pyrepl", "pdb", "bdb", "IPython", "jedi"),
        *("debugpy", "_pydevd_bundle", "_pydev_bundle", "pympler"),
    )
)
_MOST_CODE_KEPT = 50_000


class Position(NamedTuple):
    """Places an expression in the project. The columns are None under `python -X no_debug_ranges`."""

    path: str
    function: str
    line: int
    end_line: int | None
    column: int | None
    end_column: int | None


class Caller:
    """Stands for one instruction that has called a hook. Only the application's have a position."""

    __slots__ = ("_code", "_offset", "mutant", "origin", "position")

    def __init__(
        self, origin: str, position: Position | None = None, code: CodeType | None = None, offset: int = 0
    ) -> None:
        self.origin, self.position = origin, position
        self._code, self._offset = code, offset
        self.mutant: Any = mutant if mutant and position in mutant.positions else None

    def spells(self, name: str) -> bool:
        """Returns whether the name stands in the calling function's source."""
        return self._code is not None and (name in self._code.co_names or name in self._code.co_consts)

    def next_name(self) -> str:
        """Returns the attribute that the application goes on to fetch, as `append` in `order.tags.append`."""
        return _attributes_after(self._code).get(self._offset, "") if self.position and self._code else ""


class _Callers(dict[int, Caller]):
    """Holds the callers in one function, by offset. It keeps the code, or its id would be used again."""

    def __init__(self, code: CodeType, origin: str) -> None:
        self._code = code
        self._path = project_path(code.co_filename) if origin == APPLICATION else None
        self._any = _FOR_ANOTHER if origin == HELPER else Caller(origin, None, code)
        if only_the_mutant and origin != HELPER and not (mutant and mutant.may_be_in(self._path, code)):
            self._path, self._any = None, _NOBODY

    def __missing__(self, offset: int) -> Caller:
        code, caller = self._code, self._any
        if caller.origin and _calls_hasattr(code, offset):
            caller = _NOBODY
        elif self._path:
            line, *extent = _extent(code, offset)
            # Without `<listcomp>` and the like, which come and go with the version of Python.
            function = ".".join(name for name in code.co_qualname.split(".") if not name.startswith("<"))
            position = Position(self._path, function or "<module>", line or code.co_firstlineno, *extent)
            caller = Caller(APPLICATION, position, code, offset)
        if only_the_mutant and caller is not _FOR_ANOTHER and not caller.mutant:
            caller = _NOBODY
        self[offset] = caller
        return caller


runtimes: Sequence[Runtime] = ()  # each knows its own code
mutant: Any = None
only_the_mutant = False  # spares a trial the tracing that it has no use for
follows_builders = False  # only `mutate` looks for the sites of builders' accessors

_NOBODY = Caller(INTERNAL)
_FOR_ANOTHER = Caller(HELPER)
_FROM_C = Caller(LIBRARY)  # as gRPC's threads call
_callers: dict[int, _Callers] = {}  # by the code's id, because hashing code is slow


def find_caller() -> Caller:
    """Returns whatever called the hook that calls this. It never raises."""
    try:
        try:
            frame = _getframe(2)
            caller = _callers[id(frame.f_code)][frame.f_lasti]
        except (KeyError, ValueError):  # code that is new to us, or no Python frame at all
            caller = _FOR_ANOTHER
        return _search(_getframe(1).f_back) if caller is _FOR_ANOTHER else caller
    except Exception as error:
        journal.report_failure("some uses of fields", error)
        return _NOBODY


def set_mutant(new: Any, traces_the_rest: bool) -> None:
    global mutant, only_the_mutant
    mutant, only_the_mutant = new, not traces_the_rest
    _callers.clear()


def _search(frame: FrameType | None) -> Caller:
    caller = _FROM_C
    while frame:
        code = frame.f_code
        known = _callers.get(id(code))
        if known is None:
            if len(_callers) > _MOST_CODE_KEPT:
                _callers.clear()
            known = _callers[id(code)] = _Callers(code, _origin_of(code, frame.f_globals))
        if known[frame.f_lasti] is not _FOR_ANOTHER:
            return known[frame.f_lasti]
        if frame.f_back is None and code.co_name == "<module>":  # `python -c`
            caller = Caller(APPLICATION, None, code)
        frame = frame.f_back
    return caller


def _origin_of(code: CodeType, namespace: dict[str, Any]) -> str:
    filename = code.co_filename
    for runtime in runtimes:
        if (origin := runtime.origin_of(code, namespace)) is not None:
            return origin
    if filename.startswith(OUR_FOLDERS):
        return INTERNAL
    if not checkout_file(filename) and not _INTROSPECTORS.isdisjoint(str(namespace.get("__name__")).split(".")):
        return INTERNAL
    return _origin_of_file(filename)


@cache
def _origin_of_file(filename: str) -> str:
    if "_collections_abc" in filename or filename.startswith("<"):
        return HELPER
    path = project_path(filename)
    if is_test_path(path or "/".join(filename.split(os.sep)[-2:])):
        return TESTS if path or "-packages" not in filename else LIBRARY
    return APPLICATION if checkout_file(filename) else LIBRARY


def _extent(code: CodeType, offset: int) -> tuple[int | None, int | None, int | None, int | None]:
    return next(islice(code.co_positions(), offset // 2, None))


@lru_cache(maxsize=1024)
def _attributes_after(code: CodeType) -> dict[int, str]:
    from dis import get_instructions

    pairs = pairwise(each for each in get_instructions(code) if each.opname != "EXTENDED_ARG")
    return {one.offset: then.argval for one, then in pairs if then.opname in ("LOAD_ATTR", "LOAD_METHOD")}


def _calls_hasattr(code: CodeType, offset: int) -> bool:
    """`hasattr` fetches the value only to throw it away. A call begins where its function's name does."""
    if "hasattr" not in code.co_names:
        return False
    from dis import get_instructions

    line, _, column, _ = _extent(code, offset)
    names = (each.positions for each in get_instructions(code) if each.argval == "hasattr")
    return column is not None and any(each and (each.lineno, each.col_offset) == (line, column) for each in names)
