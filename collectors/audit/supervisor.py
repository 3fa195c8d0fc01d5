"""Runs workers until all is done, so that an import or a converter that hangs or crashes costs only itself."""

from __future__ import annotations

import dataclasses
import json
import os
import queue
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.model.verdicts import Verdict
from protocov.collectors.audit.plan import Plan
from protocov.collectors.probe import journal
from protocov.collectors.recording.lending import lent_environment
from protocov.collectors.recording.verdicts import read_verdict

_SECONDS_TO_IMPORT, _SECONDS_TO_ANSWER = 20, 10


class Unimported(NamedTuple):
    module: str
    cause: str
    mentions_protobuf: bool


class WrittenTest(NamedTuple):
    name: str
    body: str


@dataclass
class Results:
    verdicts: list[Verdict] = field(default_factory=list)
    unimported: list[Unimported] = field(default_factory=list)
    tests: list[WrittenTest] = field(default_factory=list)
    test_imports: list[str] = field(default_factory=list)


class Supervisor:
    def __init__(self, python: str, plan: Plan) -> None:
        self._python = python
        self._plan = plan
        self._results = Results()
        self._module = self._key = ""  # the step that the worker is in
        self._head: dict[str, Any] = {}

    def run(self) -> Results:
        finished = 0
        while cause := self._run_worker():
            if self._key:
                self._hear(["verdict", self._head | {"status": "skipped", "reason": f"it {cause}"}])
            elif self._module:
                self._hear(["not imported", self._module, f"it {cause}", True])
            # Else a thread of an earlier converter may have ended it between two steps.
            elif len(self._plan.done) == finished:
                raise InputError(
                    f"{self._python} {cause} before it could examine a converter. "
                    "It needs Python 3.11 or later and protobuf 4.25 or later; name the project's with --python."
                )
            finished = len(self._plan.done)
        return self._results

    def _run_worker(self) -> str:
        """Why it ended too early, if it did."""
        plan_file = Path(self._plan.session) / "plan.json"
        plan_file.write_text(json.dumps(dataclasses.asdict(self._plan)), encoding="utf-8")
        # Without a session nothing is measured, so invented input adds nothing to the tests' coverage.
        environment = {**os.environ, **lent_environment(), journal.SESSION_VARIABLE: "", "PYTHONHASHSEED": "0"}
        command = [self._python, "-B", "-P", "-m", "protocov.collectors.audit.worker", str(plan_file)]
        self._module = self._key = ""
        try:
            worker = subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise InputError(
                f"Cannot run {self._python}: {error.strerror}. Give --python the path of a Python."
            ) from error
        assert worker.stdout
        with worker:
            try:
                for entry in self._entries(worker.stdout):
                    if entry == ["end"]:
                        return ""
                    self._hear(entry)
                status = worker.wait()
                return (
                    f"ended the process (status {status})" if status >= 0 else f"crashed ({signal.strsignal(-status)})"
                )
            except queue.Empty:
                return f"did not return within {self._patience()} seconds"
            finally:
                worker.kill()

    def _entries(self, stream: IO[bytes]) -> Iterator[list[Any]]:
        lines: queue.Queue[bytes] = queue.Queue()

        def pump() -> None:
            with suppress(ValueError):  # closed, once the worker has said all
                for line in stream:
                    lines.put(line)
            lines.put(b"")

        threading.Thread(target=pump, daemon=True).start()
        while line := lines.get(timeout=self._patience()):
            if line.startswith(b'["') and line.endswith((b"]\n", b"]\r\n")):  # a Python may print as it starts
                yield json.loads(line)

    def _patience(self) -> int:
        return _SECONDS_TO_ANSWER if self._key else _SECONDS_TO_IMPORT

    def _hear(self, entry: list[Any]) -> None:
        plan, results = self._plan, self._results
        match entry:
            case ["importing", module]:
                self._module = module
            case ["not imported", module, cause, mentions_protobuf]:
                plan.failed_modules.append(module)
                results.unimported.append(Unimported(module, " ".join(cause.split()), mentions_protobuf))
            case ["searching"]:
                self._module = ""
            case ["examining", key, head]:
                self._key, self._head = key, head
            case ["verdict" | "pair", verdict]:
                plan.done[self._key] = verdict["status"] != "skipped"
                results.verdicts.append(read_verdict(verdict))
                self._key = ""
            case ["test", name, body, imports]:
                plan.test_imports = imports
                results.test_imports = list(imports.values())
                results.tests.append(WrittenTest(name, body))
            case ["missing", package]:
                raise InputError(
                    f"--package {package}: {self._python} has no such package or module. "
                    "Give its dotted import name, and name the project's Python with --python."
                )
            case ["error", cause]:
                raise InputError(
                    f"{self._python} could not look for converters ({cause}). Name the project's Python with --python."
                )
