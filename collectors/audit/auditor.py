"""`protocov audit`: runs the tests if there are any, has the converters examined, and makes a run of both."""

from __future__ import annotations

import os
import shutil
import sys
import threading
from collections.abc import Sequence
from contextlib import closing

from protocov.analytics.errors import InputError
from protocov.analytics.model.run import NO_MESSAGES, Run
from protocov.analytics.model.scope import OUTSIDE, UNREAD, Scope
from protocov.collectors.audit import sightings
from protocov.collectors.audit.own_modules import own_modules
from protocov.collectors.audit.plan import Plan
from protocov.collectors.audit.summary import import_warnings
from protocov.collectors.audit.supervisor import Results, Supervisor
from protocov.collectors.isolation.policy import Policy
from protocov.collectors.isolation.sandbox import Sandbox
from protocov.collectors.probe.startup import WATCH_FILE
from protocov.collectors.recording.interrupts import on_interrupt
from protocov.collectors.recording.provenance import run_info
from protocov.collectors.recording.session import Session


class Auditor:
    def __init__(self, session: Session, policy: Policy, packages: Sequence[str], python: str | None) -> None:
        for package in packages:
            if not all(map(str.isidentifier, package.split("."))) or package.endswith("__main__"):
                raise InputError(f"--package {package}: give a name that `import` takes, such as shop.convert.")
        if python and not shutil.which(python):
            raise InputError(f"--python {python}: no such program. Give the path of the project's Python.")
        self._session = session
        self._policy = policy
        self._packages = list(packages)
        self._python = python
        self._has_watched = False
        self._searched: set[str] = set()  # modules

    def watch(self) -> None:
        """Has the session's command keep what its converters are called with."""
        (self._session.folder / sightings.FOLDER).mkdir()
        (self._session.folder / WATCH_FILE).write_text(" ".join(self._packages), encoding="utf-8")
        self._has_watched = True

    def unwatched_run(self, command: list[str]) -> Run:
        return Run(run_info(command, self._session.setup.root), Scope())

    def examine(self, only_lists: bool, writes_tests: bool) -> Results:
        setup, folder = self._session.setup, self._session.folder
        channel = folder / "audit"
        channel.mkdir()
        seen = list(sightings.read(str(folder)))
        watched = [each for each in seen if isinstance(each, sightings.Interpreter)]
        own = [] if self._packages or self._has_watched else list(own_modules(setup.folder))
        self._searched = {each.module for each in seen if isinstance(each, sightings.Sighting)}
        self._searched.update(module.name for module, _ in own)
        roots = [setup.folder, setup.folder / "src", *(root for _, root in own)]
        import_path = [each for interpreter in watched[:1] for each in interpreter.path] + list(map(str, roots))
        plan = Plan(
            root=str(setup.root),
            session=str(folder),
            channel=str(channel),
            packages=self._packages,
            modules={module.name: module.path for module, _ in own},
            import_path=[each for each in dict.fromkeys(import_path) if os.path.exists(each)],
            only_lists=only_lists,
            writes_tests=writes_tests,
        )
        python = self._python or (watched[0].executable if watched else sys.executable)
        stop = threading.Event()
        with closing(Sandbox(self._policy, channel)) as sandbox, on_interrupt(lambda _: stop.set()):
            return Supervisor(python, plan, sandbox, stop).run()

    def add_results(self, run: Run, results: Results) -> None:
        run.verdicts += results.verdicts
        run.info.interrupted |= results.interrupted
        run.info.notes += import_warnings(results.unimported)
        if results.verdicts and NO_MESSAGES in run.info.refusals:  # the audit loaded them, though the command did not
            run.info.refusals.remove(NO_MESSAGES)
        run.scope.kinds.add("audit")
        run.scope.omit("audit", UNREAD, (each.module for each in results.unimported if each.mentions_protobuf))
        others = {module.name for module, _ in own_modules(self._session.setup.root)} - self._searched
        packages = tuple(f"{package}." for package in self._packages)
        run.scope.omit("audit", OUTSIDE, (name for name in others if not f"{name}.".startswith(packages)))
        run.scope.omit("audit", OUTSIDE, (each.module for each in results.unimported))
