"""This process's record of what it saw: one JSON array a line, in the session's folder.

A fact is written the first time it is seen, so it survives `os._exit` and SIGKILL. Which later tests repeat it is
written in batches.
"""

from __future__ import annotations

import itertools
import json
import os
from contextlib import suppress

# Bound now, because tests replace these with fakes.
from os import close, urandom, write
from os import open as open_file

SESSION_VARIABLE = "PROTOCOV_SESSION"
TEST_VARIABLE = "PROTOCOV_TEST"
SETTINGS_FILE = "session.json"
SUFFIX = ".journal"
ARCS_PREFIX = "arcs"
# Made by `run` and removed by a process that could not write: removing a file needs no free space.
INTACT_FILE = "intact"

# (source, message, field, operation, origin), or (source, enum, number). An empty field means the message itself.
Fact = tuple[str, str, str, str, str] | tuple[str, str, int]

folder = ""
test = ""
current: set[Fact] = set()
_ids: dict[Fact, int] = {}
_next_id = itertools.count()
_path = ""
_finished: list[tuple[str, list[int]]] = []
_TESTS_AT_ONCE = 100


def begin(session_folder: str) -> None:
    """Also after a fork, so that the child writes a file of its own."""
    global folder, _path
    folder, _path = session_folder, os.path.join(session_folder, urandom(8).hex() + SUFFIX)
    _ids.clear()
    _finished.clear()
    current.clear()
    record("started")


def note(fact: Fact) -> None:
    if fact not in current:
        if fact not in _ids:
            number = next(_next_id)
            record("fact", number, test, fact)
            _ids[fact] = number
        current.add(fact)


def switch_test(name: str) -> None:
    global test
    facts = current.copy()
    current.clear()
    if facts and test:
        _finished.append((test, list(map(_ids.__getitem__, facts))))
    test = name
    if len(_finished) >= _TESTS_AT_ONCE:
        flush()


def flush() -> None:
    if _finished:
        record("tests", _finished[:])
        _finished.clear()


def record(*entry: object) -> None:
    line = json.dumps(entry).encode() + b"\n"
    try:
        # Opened each time, because a program may close every descriptor, as daemons do.
        descriptor = open_file(_path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            complete = write(descriptor, line) == len(line)
        finally:
            close(descriptor)
    except OSError:
        complete = False
    if not complete:
        report_loss()


def report_loss() -> None:
    with suppress(OSError):
        os.unlink(os.path.join(folder, INTACT_FILE))
