"""This process's record of what it saw: a checksum and a JSON array on each line, in the session's folder.

A fact is written the first time it is seen, so it survives `os._exit` and SIGKILL. Which later tests repeat it is
written in batches.
"""

from __future__ import annotations

import _json
import itertools
import sys
from binascii import crc32
from collections.abc import Callable
from typing import Any

from protocov.collectors.probe.children import SESSION_VARIABLE as SESSION_VARIABLE
from protocov.collectors.probe.children import TEST_VARIABLE as TEST_VARIABLE
from protocov.collectors.probe.unmocked import os

SETTINGS_FILE = "settings"
SUFFIX = ".journal"
SIGNALS_FOLDER = "signals"
# Made by `run` and removed by a process that could not write: removing a file needs no free space.
INTACT_FILE = "intact"

# (schema, message, field, operation, origin), where an empty field means the message itself; (schema, enum, number);
# or ("site", ...), which recording/sites.py reads. A schema is a key from traced_files.py.
Fact = tuple[str | int | None, ...]

folder = ""
test = ""
current: set[int] = set()  # the facts of this test
_ids: dict[Fact, int] = {}
_next_id = itertools.count()
_path = ""
_finished: list[tuple[str, frozenset[int]]] = []
_TESTS_AT_ONCE = 100
_unwritten: list[bytes] = []
_failed: set[str] = set()
# Without O_BINARY, Windows would write other line ends than it is given.
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
# The C encoder behind `json.dumps`, which no mock of the json module reaches.
_encode = _json.make_encoder(None, repr, _json.encode_basestring_ascii, None, ":", ",", False, False, True)


def begin(session_folder: str) -> None:
    """Starts a journal. A forked child does so again, to write a file of its own."""
    global folder, _path
    folder, _path = session_folder, os.path.join(session_folder, f"{os.getpid()}.{os.urandom(8).hex()}{SUFFIX}")
    _ids.clear()
    _finished.clear()
    _unwritten.clear()
    current.clear()
    _failed.clear()
    record("started", sys.orig_argv, test)


def abandon(reason: str) -> None:
    """Replaces all that this process has recorded, and will record, with the reason why it cannot be measured."""
    global folder, _path
    os.unlink(_path)
    record("unsupported", reason)
    folder, _path = "", os.devnull


def note(fact: Fact) -> int:
    """Returns the fact's number. Adding that to `current` notes the fact again."""
    number = _ids.get(fact)
    if number is None:
        number = next(_next_id)
        record("fact", number, test, fact)
        _ids[fact] = number
    current.add(number)
    return number


def switch_test(name: str) -> None:
    global test
    facts = frozenset(current)
    current.clear()
    if facts and test:
        _finished.append((test, facts))
    test = name
    if len(_finished) >= _TESTS_AT_ONCE:
        flush()


def flush() -> None:
    if _finished:
        alike: dict[frozenset[int], list[str]] = {}  # as most cases of a parametrized test are
        for name, facts in _finished[:]:
            alike.setdefault(facts, []).append(name)
        record("tests", [(names, list(facts)) for facts, names in alike.items()])
        _finished.clear()


def record(*entry: object) -> None:
    """What cannot be written now, as when a test has used up all descriptors, goes out with the next entry."""
    text = "".join(_encode(entry, 0)).encode()
    # The first line end sets the entry apart from anything that a test wrote here by accident.
    _unwritten.append(b"\n%08x%b\n" % (crc32(text), text))
    try:
        # Opened each time, because a program may close every descriptor, as daemons do.
        descriptor = os.open(_path, _APPEND, 0o600)
    except OSError:
        return
    try:
        while _unwritten:
            line = _unwritten.pop(0)
            if os.write(descriptor, line) < len(line):
                report_loss()
    except IndexError:  # another thread took the last line
        pass
    except OSError:
        report_loss()
    finally:
        os.close(descriptor)


def record_last(*entry: object) -> None:
    """Records an entry when the process may end, so that nothing can wait for a later one."""
    record(*entry)
    if _unwritten:
        report_loss()


def attempt(what: str, action: Callable[..., object], *args: Any) -> None:
    """Calls the action, and reports its failure instead of raising it into the program."""
    try:
        action(*args)
    except Exception as error:
        report_failure(what, error)


def report_failure(what: str, error: BaseException) -> None:
    """Makes the run warn that `what`, such as "some field reads", could not be recorded. It never raises."""
    if folder and what not in _failed:
        try:
            record("failure", what, f"{type(error).__name__}: {error}")
            _failed.add(what)
        except Exception:  # an error that cannot be printed, or a stack that is full
            return


def report_loss() -> None:
    try:
        os.unlink(os.path.join(folder, INTACT_FILE))
    except OSError:
        return
