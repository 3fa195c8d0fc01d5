"""What the parent and its worker share: the plan of an audit, its report, and the form of the tests that it writes."""

from __future__ import annotations

import io
import json
import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from protocov.collectors.isolation.inside import Refusal, RefusalLog

REPORT_FILE = "report"


@dataclass
class Plan:
    root: str
    session: str  # the folder that has the watcher's sightings
    channel: str  # the folder that the worker really writes in, to report
    packages: list[str]
    modules: dict[str, str]  # to search besides, with their paths
    import_path: list[str]
    settings: dict[str, list[dict[str, str]]]  # their tables "pairs", "skip" and "accept"
    only_lists: bool = False
    writes_tests: bool = False
    # What earlier workers did, or died of.
    failed_modules: list[str] = field(default_factory=list)
    done: dict[str, bool] = field(default_factory=dict)  # for each pair, whether it could be examined
    test_imports: dict[str, str] = field(default_factory=dict)  # of the tests that are written so far


class Report:
    """The worker's end of the report, which has a line of JSON for each entry."""

    def __init__(self, channel: str) -> None:
        self._file, self._worker = io.FileIO(os.path.join(channel, REPORT_FILE), "a"), os.getpid()
        self._refusals, self._position = RefusalLog(channel), 0
        self._older_threads: list[int | None] = []  # what those are refused is not the step's doing

    def say(self, *entry: Any) -> None:
        if os.getpid() != self._worker:  # the project's code has forked, and the child has come back here
            os._exit(0)
        self._file.write(json.dumps(entry).encode() + b"\n")

    def begin(self, *entry: Any) -> None:
        """Begins a step. Should that hang or crash, the parent acts as if it had heard this entry and the cause."""
        self._position = self._refusals.position()
        self._older_threads = [one.native_id for one in threading.enumerate() if one is not threading.current_thread()]
        self.say("step", entry, self._position, self._older_threads)

    def refused(self) -> list[Refusal]:
        """Returns what isolation has refused the step since this was last asked."""
        start, self._position = self._position, self._refusals.position()
        return self._refusals.between(start, self._position, self._older_threads)


def cause_of(error: BaseException) -> str:
    is_old = isinstance(error, AttributeError) and error.name == "GetMessageClass"
    return "it needs protobuf 4.25 or later" if is_old else f"{type(error).__name__}: {error}"


def import_lines(statements: Iterable[str]) -> list[str]:
    return sorted(set(statements), key=lambda each: (each.startswith("from"), each))
