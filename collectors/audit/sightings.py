"""What the watcher saw of the tests' calls, as files in the session's folder."""

from __future__ import annotations

import marshal
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from protocov.collectors.probe.project_files import MARSHAL_VERSION
from protocov.collectors.probe.unmocked import io, os

FOLDER = "watched"
ClassName = tuple[str, str]  # its module and its qualified name
_dumps = marshal.dumps


class Sighting(NamedTuple):
    """One call of a function of the project that took or returned one message."""

    module: str
    function: str
    line: int
    message: str  # its full name
    message_class: ClassName
    parameter: str  # that took the message, or "" if it was returned
    is_filled: bool
    wire: bytes
    result: ClassName
    types: dict[str, ClassName]  # of the other arguments
    pickles: dict[str, bytes]  # of those that have a small one


class Interpreter(NamedTuple):
    executable: str
    path: list[str]


Entry = Sighting | Interpreter
_KINDS = {each.__name__: each for each in (Sighting, Interpreter)}


def append(session: str, entry: Entry) -> None:
    with io.FileIO(os.path.join(session, FOLDER, str(os.getpid())), "a") as file:
        file.write(_dumps((type(entry).__name__, *entry), MARSHAL_VERSION))


def read(session: str) -> Iterator[Entry]:
    folder = os.path.join(session, FOLDER)
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        # A process that was killed may leave half an entry.
        with open(os.path.join(folder, name), "rb") as file, suppress(EOFError):
            while True:
                kind, *fields = marshal.load(file)
                yield _KINDS[kind](*fields)
