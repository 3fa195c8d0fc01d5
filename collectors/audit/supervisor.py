"""Runs workers until all is done, so that an import or a converter that hangs or crashes costs only itself."""

from __future__ import annotations

import dataclasses
import json
import os
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from signal import strsignal
from typing import IO, Any, NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.model.verdicts import Verdict
from protocov.collectors.audit.plan import REPORT_FILE, Plan
from protocov.collectors.isolation.sandbox import Sandbox
from protocov.collectors.probe import journal
from protocov.collectors.recording.lending import lent_environment
from protocov.collectors.recording.verdicts import read_verdict

# A step that is silent for this long has hung. A worker reports twice a second while a converter returns.
_SECONDS_TO_IMPORT, _SECONDS_TO_ANSWER = 20, 10
_POLL_SECONDS = 0.1
_NEEDS = "It needs Python 3.11 or later and protobuf 4.25 or later; name the project's with --python."


class Unimported(NamedTuple):
    module: str
    cause: str
    mentions_protobuf: bool


@dataclass
class Results:
    verdicts: list[Verdict] = field(default_factory=list)
    unimported: list[Unimported] = field(default_factory=list)
    tests: list[tuple[str, str]] = field(default_factory=list)  # each a name and a body
    test_imports: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # the pattern of `skip` for each writer that it matched
    interrupted: bool = False


class Supervisor:
    def __init__(self, python: str, plan: Plan, sandbox: Sandbox, stop: threading.Event) -> None:
        self._python, self._plan, self._sandbox, self._stop = python, plan, sandbox, stop
        self._results = Results()
        self._step: list[Any] = []  # what the worker is doing, as `Report.begin` tells of it

    def run(self) -> Results:
        finished = 0
        while cause := self._run_worker():
            if self._step:
                entry, position, older_threads = self._step
                refusals = self._sandbox.refusals.between(position, None, older_threads)
                self._hear([*entry, f"it {refusals[0]}, and {cause}" if refusals else f"it {cause}"])
            # Else a thread of an earlier converter may have ended it between two steps.
            elif len(self._plan.done) == finished:
                raise InputError(f"{self._python} {cause} before it could examine a converter. {_NEEDS}")
            finished = len(self._plan.done)
        return self._results

    def _run_worker(self) -> str:
        """Returns why the worker ended too early, or "" if it did not."""
        plan_file, report_file = (Path(self._plan.channel, name) for name in ("plan.json", REPORT_FILE))
        plan_file.write_text(json.dumps(dataclasses.asdict(self._plan)), encoding="utf-8")
        # Without a session nothing is measured, so invented input adds nothing to the tests' coverage.
        environment = {**os.environ, **lent_environment(), journal.SESSION_VARIABLE: "", "PYTHONHASHSEED": "0"}
        command = [self._python, "-B", "-P", "-m", "protocov.collectors.audit.worker", str(plan_file)]
        self._step = []
        with report_file.open("w+b") as report:
            self._sandbox.start(command, environment)
            try:
                return self._listen(report)
            finally:
                self._sandbox.stop()

    def _listen(self, report: IO[bytes]) -> str:
        unread, last_heard = b"", time.monotonic()
        while time.monotonic() - last_heard < self._patience():
            status = self._sandbox.wait(_POLL_SECONDS)
            *lines, unread = (unread + report.read()).split(b"\n")
            for line in lines:
                if line == b'["end"]':
                    return ""
                self._hear(json.loads(line))
                last_heard = time.monotonic()
            if self._stop.is_set():
                self._results.interrupted = True
                return ""
            if status is not None:
                return f"ended the process (status {status})" if status >= 0 else f"crashed ({strsignal(-status)})"
        return f"did not return within {self._patience()} seconds"

    def _patience(self) -> int:
        return _SECONDS_TO_ANSWER if self._step and self._step[0][0] == "skipped" else _SECONDS_TO_IMPORT

    def _hear(self, entry: list[Any]) -> None:
        plan, results = self._plan, self._results
        match entry:
            case ["step", *step]:
                self._step = step
            case ["not imported", module, mentions_protobuf, cause]:
                plan.failed_modules.append(module)
                results.unimported.append(Unimported(module, " ".join(cause.split()), mentions_protobuf))
            case ["skipped", key, head, reason]:
                self._hear(["verdict", key, head | {"status": "skipped", "reason": reason}])
            case ["verdict", key, verdict]:
                plan.done[key], self._step = verdict["status"] != "skipped", []
                results.verdicts.append(read_verdict(verdict))
            case ["test", name, body, imports]:
                plan.test_imports = results.test_imports = imports
                results.tests.append((name, body))
            case ["left out", pattern, writer]:
                results.left_out[writer] = pattern
            case ["bad pair", cause]:
                errors = [each.cause for each in results.unimported if cause.startswith(f"{each.module} ")]
                cause = f"{cause.partition(' ')[0]} cannot be imported ({errors[0]})" if errors else cause
                raise InputError(f"The setting audit.pairs: {cause}. Correct the entry, or remove it.")
            case ["error", complaint]:
                raise InputError(f"{self._python} {complaint} Name the project's Python with --python.")
