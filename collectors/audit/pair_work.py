"""The worker's steps once the modules are imported: finding the pairs, and examining each within its limits."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from protocov.collectors.audit import sightings
from protocov.collectors.audit.examination import Examination, OutOfTime, describe
from protocov.collectors.audit.halves import functions_of
from protocov.collectors.audit.pairing import Pair, pairs_among
from protocov.collectors.audit.plan import Plan
from protocov.collectors.audit.scan import halves_of
from protocov.collectors.audit.source import CannotCall, Source
from protocov.collectors.audit.watched import watched_halves
from protocov.collectors.audit.written_tests import test_source
from protocov.collectors.isolation.inside import RefusalLog, undo_changes
from protocov.collectors.probe.secrets import Secrets, environment_values
from protocov.collectors.roundtrip import SetupError
from protocov.collectors.roundtrip.search import Function
from protocov.collectors.roundtrip.substitution import texts_in
from protocov.collectors.roundtrip.verdicts import Json

# For one pair's search. Processor time comes first, so that a busy machine finds the same as an idle one.
_PROCESSOR_SECONDS, _SECONDS = 20, 90


class _Refused(BaseException):
    """Isolation stopped something. No `except Exception`, of the engine's or the project's, may take it for less."""


class PairWork:
    def __init__(self, plan: Plan, refusals: RefusalLog, say: Callable[..., None]) -> None:
        self._plan = plan
        self._refusals = refusals
        self._say = say
        self._position = 0  # among the refusals, up to which all is accounted for
        self._older_threads: set[int | None] = set()  # than the pair's examination
        self._last_word = 0.0
        self._deadlines: tuple[float, float] | None = None  # in processor time and by the clock

    def run(self, modules: list[ModuleType], seen: list[sightings.Entry]) -> None:
        functions = [function for module in modules for function in functions_of(module)]
        halves = watched_halves((each for each in seen if isinstance(each, sightings.Sighting)), functions)
        for function in functions:
            with suppress(Exception):  # an annotation can be any object, and is then no converter's
                halves += halves_of(function)
        for pair in pairs_among(halves):
            if self._plan.only_lists:
                self._say("pair", describe(pair) | {"status": "skipped"})
                continue
            for each in (pair, *pair.behind):
                if self._examine(each):
                    break

    def _examine(self, pair: Pair) -> bool:
        """False if it had to be skipped."""
        head = describe(pair)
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
        except _Refused as refused:
            reason = f"it {refused}"
        except (CannotCall, SetupError) as error:
            reason = str(error)
        except SystemExit:
            reason = "it exits the process"
        except BaseException as error:
            reason = f"it could not be searched ({type(error).__name__}: {_without_values(pair, str(error))})"
        self._say("verdict", verdict or head | {"status": "skipped", "reason": reason})
        self._plan.done[key] = verdict is not None  # it may stand behind a second wrapper too
        return verdict is not None

    def _verdict(self, pair: Pair) -> Json:
        self._deadlines = time.process_time() + _PROCESSOR_SECONDS, time.monotonic() + _SECONDS
        examination = Examination(pair, self._checked)
        reason = ""
        try:
            examination.run()
        except OutOfTime:
            reason = "its search took too long, and was cut short"
        self._deadlines = None
        verdict = examination.verdict() | {"reason": reason}
        source, test = Source(dict(self._plan.test_imports)), None
        if self._plan.writes_tests:
            with suppress(CannotCall, SetupError):  # the verdict stands without its test
                test = test_source(examination, source, self._checked)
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

    def _checked(self, function: Function) -> Function:
        def call(argument: Any) -> Any:
            now = time.monotonic()
            if self._deadlines and (time.process_time() > self._deadlines[0] or now > self._deadlines[1]):
                raise OutOfTime
            if now > self._last_word + 0.5:
                self._last_word = now
                self._say("alive")
            modules, has_returned = len(sys.modules), False
            try:
                result = function(argument)
                has_returned = True
                return result
            finally:
                # A library that it imports may look for an update, and do without.
                self._check_refusals(is_excused=has_returned and len(sys.modules) > modules)

        return call


def _without_values(pair: Pair, text: str) -> str:
    given = [(half.wires, half.examples, list(half.arguments.values())) for half in (pair.writer, pair.reader)]
    return Secrets([*texts_in(given), *environment_values()]).mask(text)
