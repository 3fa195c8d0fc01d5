"""Collects what the command's processes say of themselves: whether they could be measured, and what they lack."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from protocov.codegen.model import File
from protocov.collectors.probe.lines import DISPLACED
from protocov.collectors.probe.runtimes import BY_NAME
from protocov.collectors.probe.secrets import masked_command
from protocov.collectors.recording.discovery import relative_path

_NAMES_SHOWN = 3
_HOW_TO_REACH = (
    "must keep the old PYTHONPATH (as in PYTHONPATH=src:$PYTHONPATH) and the variable PROTOCOV_SESSION, "
    "and pass Python none of -E, -I and -S."
)
_NO_PYTHON = f"Nothing was measured: the probe reached no Python 3. A command that starts one {_HOW_TO_REACH}"
NOTHING_LOADED = f"None of the measured code was seen to load. If the tests did load it, the command {_HOW_TO_REACH}"


@dataclass
class Process:
    """Holds what one journal says of its process."""

    command: str = "python"
    python: str = ""  # its executable
    version: tuple[int, int] = (0, 0)
    test: str = ""  # the one that started it
    too_old: str = ""  # why it could not have been measured
    unsupported: str = ""  # the same, and it did use protobuf or pytest
    traced: set[Path] = field(default_factory=set)
    has_messages: bool = False
    saved: bool = False
    untraced: dict[Path, str] = field(default_factory=dict)  # each file that ran without a tracer, and why
    failures: dict[str, str] = field(default_factory=dict)
    other_runtimes: set[str] = field(default_factory=set)
    other_messages: set[OtherMessage] = field(default_factory=set)
    import_path: list[Path] = field(default_factory=list)
    damaged_entries: int = 0

    def add(self, entry: list[Any]) -> None:
        match entry:
            case ["started", [*words], str(test)]:
                self.command = _shortened(words)
                self.test = test
            case ["python", str(executable), [major, minor]]:
                self.python, self.version = executable, (major, minor)
            case ["import path", folders]:
                self.import_path = list(map(Path, folders))
            case ["bystander", str(reason)]:
                self.too_old = reason
            case ["unsupported", str(reason)]:
                self.unsupported = reason
            case ["tracing", paths]:
                self.traced.update(map(Path, paths))
                self.saved = False
            case ["saved"]:
                self.saved = True
            case ["untraced", str(reason), paths]:
                self.untraced.update(dict.fromkeys(map(Path, paths), reason))
            case ["failure", str(what), str(cause)]:
                self.failures[what] = cause
            case ["other runtime", str(name)]:
                self.other_runtimes.add(name)
            case ["other message", str(runtime), str(path), str(name)]:
                self.other_messages.add(OtherMessage(runtime, path, name))


@dataclass(frozen=True)
class OtherMessage:
    """Names a class of the project's that another protobuf runtime made."""

    runtime: str
    path: str
    name: str


class Processes:
    def __init__(self, processes: list[Process], root: Path) -> None:
        self._all = processes
        self._root = root
        self.other_messages = {message for each in processes for message in each.other_messages}
        self.import_path = {folder for each in processes for folder in each.import_path}
        self.other_runtimes = {name for each in processes for name in each.other_runtimes}

    def newest_python(self) -> tuple[str, tuple[int, int]]:
        """Returns an executable and its version. One that only starts the others, as tox's does, counts last."""
        newest = max(
            self._all, key=lambda each: (each.has_messages or bool(each.traced), each.version), default=Process()
        )
        return newest.python, newest.version

    def why_nothing_was_measured(self, saw_code: bool) -> str:
        """`saw_code` says whether any process loaded a message or a measured file."""
        unsupported = self._unsupported()
        if unsupported and not saw_code:
            return f"Nothing was measured: {unsupported[0]}."
        if any(not (each.too_old or each.unsupported) for each in self._all):
            return ""
        too_old = sorted(each.too_old for each in self._all if each.too_old)
        return f"Nothing was measured: {too_old[0]}." if too_old else _NO_PYTHON

    def why_lines_were_not_measured(self, paths: list[Path]) -> str:
        """A Python without coverage.py beside one that has it, such as the one that runs setup.py, is only noted."""
        reasons = self._untraced(paths)
        if DISPLACED in reasons:
            return f"Lines and methods were not measured: {DISPLACED}"
        if reasons and not any(each.traced.intersection(paths) for each in self._all):
            return f"Lines and methods were not measured: {min(reasons)}"
        return ""

    def other_runtimes_note(self) -> str:
        """Returns the note on runtimes that are not measured, or "" if the command used none."""
        if not self.other_runtimes:
            return ""
        runtimes = {each.runtime for each in self.other_messages} or self.other_runtimes
        paths = _some(each.path for each in self.other_messages)
        return (
            f"The {' and '.join(sorted(runtimes))} messages{f' in {paths}' if paths else ''} were not measured: "
            f"protocov follows only these classes: {', '.join(BY_NAME)}."
        )

    def is_anothers(self, file: File) -> bool:
        """Tells whether another runtime has this file's classes. Some change the case of a name, or flatten it."""
        classes = {each.name.lower() for each in self.other_messages}
        names = (each.full_name.rpartition(".")[2] for each in file.all_messages())
        return any(name.lower().replace("_", "") in classes for name in names)

    def notes(self, paths: list[Path]) -> list[str]:
        """Says what else the run lacks. `paths` are the files whose lines it holds."""
        notes = [f"Part of the command was not measured: {reason}." for reason in self._unsupported()]
        if not self.why_lines_were_not_measured(paths):
            for reason, untraced in sorted(self._untraced(paths).items()):
                notes.append(f"Some lines of {self._some_files(untraced)} were not measured: {reason}")
        failures = {what: cause for each in self._all for what, cause in each.failures.items()}
        by_cause = defaultdict(list)
        for what, cause in sorted(failures.items()):
            by_cause[cause].append(what)
        notes += [f"Could not record {_some(whats)} ({cause})." for cause, whats in by_cause.items()]
        if damaged := sum(each.damaged_entries for each in self._all):
            notes.append(
                f"{damaged} of the recorded entries were damaged and are left out, so the run may lack what they held. "
                "Does a test write to files or descriptors that are not its own?"
            )
        killed = [each for each in self._all if not each.saved and each.traced.intersection(paths)]
        if killed:
            traced = {path for each in killed for path in each.traced}.intersection(paths)
            which = _some(f"`{each.command}`" + (f" in {each.test}" if each.test else "") for each in killed)
            notes.append(
                f"Some lines of {self._some_files(traced)} could not be saved: {len(killed)} of the command's "
                f"processes were killed or are still running ({which}). "
                "Let them finish, or stop them with SIGTERM while they are idle."
            )
        return notes

    def _untraced(self, paths: list[Path]) -> dict[str, set[Path]]:
        """Groups the files that ran without a tracer by the reason."""
        found = defaultdict(set)
        for process in self._all:
            for path in process.untraced.keys() & paths:
                found[process.untraced[path]].add(path)
        return found

    def _some_files(self, paths: set[Path]) -> str:
        return _some(relative_path(path, self._root) for path in paths)

    def _unsupported(self) -> list[str]:
        return sorted({each.unsupported for each in self._all if each.unsupported})


def unreached_note(commands: list[list[str]]) -> str:
    which = _some(f"`{_shortened(words)}`" for words in commands)
    return f"{which} used protobuf and could not be measured. A command that starts Python {_HOW_TO_REACH}"


def _shortened(words: list[str]) -> str:
    program, *arguments = masked_command(words) or ["python"]
    return textwrap.shorten(" ".join([Path(program).name, *arguments]), 60, placeholder=" ...")


def _some(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    more = f" and {len(distinct) - _NAMES_SHOWN} more" if len(distinct) > _NAMES_SHOWN else ""
    return ", ".join(distinct[:_NAMES_SHOWN]) + more
