"""`protocov audit`: has the converters examined, and adds the results to a run and to a file of tests."""

from __future__ import annotations

import os
import shutil
import sys
import textwrap
import threading
import tokenize
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.gate.settings import is_module_name, load_settings
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.packed import pack
from protocov.analytics.model.run import NO_MESSAGES, Run
from protocov.analytics.model.scope import OUTSIDE, UNREAD
from protocov.analytics.store.atomic import check_writable, write_text
from protocov.analytics.text import listing, printable
from protocov.collectors.audit import watcher
from protocov.collectors.audit.modules import ModuleFile, dotted_name, is_importable
from protocov.collectors.audit.plan import Plan, import_lines
from protocov.collectors.audit.supervisor import Results, Supervisor, Unimported
from protocov.collectors.isolation.policy import Policy
from protocov.collectors.isolation.sandbox import Sandbox
from protocov.collectors.recording.discovery import PROGRAM_FOLDERS, files_below
from protocov.collectors.recording.interrupts import on_interrupt
from protocov.collectors.recording.session import Session

_MARK = "# Written by `protocov audit --write-tests`. Delete this line to keep it from being written over."
_LONGEST_CAUSE, _MOST_CAUSES = 200, 3  # of failed imports, which must not push the losses off the screen


class Auditor:
    def __init__(self, session: Session, policy: Policy, packages: Sequence[str], python: str | None, has_tests: bool):
        self._session, self._policy, self._settings, self._has_tests = session, policy, load_settings().audit, has_tests
        self._packages = list(packages or self._settings.packages)
        self._python = python or (None if has_tests else self._settings.python)
        self._is_narrowed = bool(packages or (not self._packages and session.setup.folder != session.setup.root))
        for package in (each for each in packages if not is_module_name(each)):
            raise InputError(f"--package {package}: give a name that `import` takes, such as shop.convert.")
        if self._python and not shutil.which(self._python):
            origin = "--python" if python else "The setting audit.python"
            raise InputError(f"{origin} {self._python}: no such program. Give the path of the project's Python.")
        self._searched: set[str] = set()  # modules
        if has_tests:  # the session's command then keeps what its converters are called with
            (session.folder / watcher.FOLDER).mkdir()
            (session.folder / watcher.WATCH_FILE).write_text(" ".join(self._packages), encoding="utf-8")
            session.extend(watcher.__name__)

    def examine(self, only_lists: bool, writes_tests: bool) -> Results:
        setup, folder, settings = self._session.setup, self._session.folder, self._settings
        (channel := folder / "audit").mkdir()
        seen = list(watcher.read_sightings(str(folder)))
        python, *path = seen[0].python if seen else [shutil.which(self._session.python) or sys.executable]
        own = {} if self._packages or self._has_tests else dict(_own_modules(setup.folder))
        listed = {each["to_proto"].partition(":")[0] for each in settings.pairs}
        self._searched = {*(each.module for each in seen), *(module.name for module in own), *listed}
        path += map(str, [setup.folder, setup.folder / "src", *own.values(), setup.root, setup.root / "src"])
        tables = {key: list(getattr(settings, key)) for key in ("pairs", "skip", "accept")}
        modules, path = {each.name: each.path for each in own}, list(filter(os.path.exists, dict.fromkeys(path)))
        plan = Plan(str(setup.root), str(folder), str(channel), self._packages, modules, path, tables)
        plan.only_lists, plan.writes_tests = only_lists, writes_tests
        stop = threading.Event()
        with closing(Sandbox(self._policy, channel)) as sandbox, on_interrupt(lambda _: stop.set()):
            return Supervisor(self._python or python, plan, sandbox, stop).run()

    def add_results(self, run: Run, results: Results, only_lists: bool = False) -> None:
        run.verdicts += results.verdicts
        # The run then shows the code at each loss, even where no test has traced it.
        for path in {each.path for verdict in results.verdicts for each in verdict.findings} - run.site_files.keys():
            with suppress(OSError, SyntaxError, ValueError), tokenize.open(self._session.setup.root / path) as file:
                run.site_files[path] = pack(file.read())
        run.info.interrupted |= results.interrupted
        run.info.notes += _import_warnings(results.unimported)
        reasons = {each.reason for verdict in results.verdicts for each in verdict.ignores}
        unused = [("skip", each) for each in self._settings.skip if each["function"] not in results.left_out.values()]
        unused += [("accept", each) for each in self._settings.accept if not (only_lists or each["reason"] in reasons)]
        for key, each in () if results.interrupted or results.unimported or self._is_narrowed else unused:
            subject = each.get("field") or each["function"]
            run.info.notes.append(f"The setting audit.{key} for {subject} matches nothing. Correct it, or remove it.")
        if results.verdicts and NO_MESSAGES in run.info.refusals:  # the audit loaded them, though the command did not
            run.info.refusals.remove(NO_MESSAGES)
        run.scope.kinds.add("audit")
        run.scope.omit("audit", UNREAD, (each.module for each in results.unimported if each.mentions_protobuf))
        others = {module.name for module, _ in _own_modules(self._session.setup.root)} - self._searched
        packages = tuple(f"{package}." for package in self._packages)
        run.scope.omit("audit", OUTSIDE, (name for name in others if not f"{name}.".startswith(packages)))
        run.scope.omit("audit", OUTSIDE, (each.module for each in results.unimported))


def check_test_file(path: Path) -> None:
    check_writable(path)
    if path.is_file() and path.stat().st_size and not path.read_bytes().startswith(_MARK.encode()):
        raise InputError(f"--write-tests {path}: this file exists, and has something else in it. Name a new file.")


def write_test_file(path: Path, results: Results) -> None:
    lines = [_MARK, '"""A round trip through each pair of converters. A test fails if its pair loses data."""', ""]
    lines += import_lines([*results.test_imports.values(), "from protocov.collectors.roundtrip import RoundTrip"])
    used: Counter[str] = Counter()
    for name, body in results.tests:
        used[name] += 1
        lines += ["", "", f"def {name}{f'_{used[name]}' if used[name] > 1 else ''}():", body]
    write_text(path, (f"{line}\n" for line in lines))


def _own_modules(folder: Path) -> Iterator[tuple[ModuleFile, Path]]:
    """Yields the project's modules below a folder, each with the folder that it is imported from."""
    for path in files_below(folder, ".py"):
        packages = [each for each in path.parents if (each / "__init__.py").exists()]
        outside = [each for each in path.parents if each.is_relative_to(folder) and each not in packages]
        root = next((each for each in outside if each.name == "src"), packages[-1].parent if packages else folder)
        module = ModuleFile(dotted_name(path.relative_to(root)), str(path))
        is_program = any(each.name in {*PROGRAM_FOLDERS, "tools"} and each != folder for each in outside)
        is_wanted = is_importable(path.relative_to(folder).as_posix(), module.name) and not is_program
        if is_wanted and (path.parent in packages or module.mentions_protobuf()):
            yield module, root


def _import_warnings(unimported: Sequence[Unimported]) -> Iterator[str]:
    """Yields a line for each of the first few causes. Modules that never mention protobuf are only named."""
    likely = (each for each in unimported if each.mentions_protobuf)
    causes = grouped(likely, lambda each: textwrap.shorten(each.cause, _LONGEST_CAUSE, placeholder=" ..."))
    shown = list(causes.items())[:_MOST_CAUSES]
    for cause, modules in shown:
        yield printable(f"Not searched, since importing failed: {listing([e.module for e in modules], 2)} ({cause})")
    if others := [each.module for each in unimported if all(each not in modules for _, modules in shown)]:
        yield f"Importing {'also ' if shown else ''}failed for {listing(others, 2)}."
