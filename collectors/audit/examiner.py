"""The worker's steps once the modules are imported: finding the pairs, and examining each within its limits."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from protocov.collectors.audit.converters import functions_of
from protocov.collectors.audit.examination import Examination, matches, verdict_head
from protocov.collectors.audit.pairs import Pair, find_pairs
from protocov.collectors.audit.plan import Plan
from protocov.collectors.audit.source import Source
from protocov.collectors.audit.watcher import Sighting
from protocov.collectors.isolation.inside import RefusalLog, undo_changes
from protocov.collectors.probe.secrets import Secrets, environment_values
from protocov.collectors.roundtrip import SetupError
from protocov.collectors.roundtrip.search.trials import Convert
from protocov.collectors.roundtrip.values.copies import texts_in

# For one pair's search. Processor time comes first, so that a busy machine finds the same as an idle one.
_PROCESSOR_SECONDS, _SECONDS = 20, 90


class _Refused(BaseException):
    """Isolation stopped something. No `except Exception`, of the engine's or the project's, may take it for less."""


class _OutOfTime(BaseException):
    """Ends the search. What it has found stands, and the fields that it did not reach are undecided."""


class Examiner:
    def __init__(self, plan: Plan, refusals: RefusalLog, say: Callable[..., None]) -> None:
        self._plan, self._refusals, self._say = plan, refusals, say
        self._position = 0  # among the refusals, up to which all is accounted for
        self._older_threads: set[int | None] = set()  # than the pair's examination
        self._last_word = 0.0
        self._deadlines: tuple[float, float] | None = None  # in processor time and by the clock

    def run(self, modules: list[ModuleType], sightings: list[Sighting]) -> None:
        functions = [each for module in modules for each in functions_of(module.__name__, module)]
        try:
            pairs = find_pairs(functions, sightings, self._plan.settings["pairs"])
        except SetupError as error:
            self._say("bad pair", str(error))
            return
        for pair in pairs:
            titles = {"function": [each.function.title for each in pair]}
            if skip := next((each for each in self._plan.settings["skip"] if matches(each, titles)), None):
                self._say("left out", skip["function"], pair.writer.function.title)
            elif self._plan.only_lists:
                self._say("pair", verdict_head(pair) | {"status": "skipped"})
            else:
                any(map(self._examine, (pair, *pair.behind)))

    def _examine(self, pair: Pair) -> bool:
        """Reports the pair's verdict, and returns False if it had to be skipped."""
        head = verdict_head(pair)
        key = " ".join(map(str, head.values()))
        if key in self._plan.done:
            return self._plan.done[key]
        undo_changes(keeps_new_files=False)
        self._position = self._refusals.position()
        self._older_threads = {each.native_id for each in threading.enumerate()} - {threading.get_native_id()}
        self._say("examining", key, head, self._position, list(self._older_threads))
        verdict, reason = None, ""
        try:
            verdict = self._verdict(pair)
        except (_Refused, SystemExit) as error:
            reason = f"it {error}" if isinstance(error, _Refused) else "it exits the process"
        except SetupError as error:
            reason = str(error)
        except BaseException as error:
            given = texts_in([(each.wires, each.examples, list(each.arguments.values())) for each in pair])
            text = Secrets([*given, *environment_values()]).mask(str(error))
            reason = f"it could not be searched ({type(error).__name__}: {text})"
        self._say("verdict", verdict or head | {"status": "skipped", "reason": reason})
        self._plan.done[key] = verdict is not None  # it may stand behind a second wrapper too
        return verdict is not None

    def _verdict(self, pair: Pair) -> dict[str, Any]:
        self._deadlines = time.process_time() + _PROCESSOR_SECONDS, time.monotonic() + _SECONDS
        examination, reason = Examination(pair, self._checked), "its search took too long, and was cut short"
        with suppress(_OutOfTime):
            examination.run()
            reason = ""
        self._deadlines = None
        verdict = examination.verdict(self._plan.settings["accept"]) | {"reason": reason}
        source, test = Source(self._plan.test_imports), None
        with suppress(SetupError):  # the verdict stands without its test
            test = examination.test(source) if self._plan.writes_tests else None
        self._check_refusals()  # of a record's constructor or property
        if test:
            self._plan.test_imports = source.imports
            self._say("test", *test, source.imports)
        return verdict

    def _check_refusals(self, is_excused: bool = False) -> None:
        """Raises even if the converter has carried on, since it may then lose what it would not otherwise."""
        start, self._position = self._position, self._refusals.position()
        if start != self._position and not is_excused:
            for refusal in self._refusals.between(start, self._position, self._older_threads):
                raise _Refused(refusal)

    def _checked(self, function: Convert) -> Convert:
        def call(argument: Any) -> Any:
            if (now := time.monotonic()) > self._last_word + 0.5:
                self._last_word = now
                self._say("alive")
                if self._deadlines and (time.process_time() > self._deadlines[0] or now > self._deadlines[1]):
                    raise _OutOfTime
            modules, has_returned = len(sys.modules), False
            try:
                result, has_returned = function(argument), True
                return result
            finally:
                # A library that it imports may look for an update, and do without.
                self._check_refusals(is_excused=has_returned and len(sys.modules) > modules)

        return call
