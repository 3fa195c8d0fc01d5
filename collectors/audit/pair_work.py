"""The worker's steps once the modules are imported: finding the pairs, and examining each within its limits."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from protocov.collectors.audit import sightings
from protocov.collectors.audit.examination import Examination, OutOfTime, describe
from protocov.collectors.audit.guard import Guard
from protocov.collectors.audit.halves import functions_of
from protocov.collectors.audit.pairing import Pair, pairs_among
from protocov.collectors.audit.plan import Plan
from protocov.collectors.audit.scan import halves_of
from protocov.collectors.audit.source import CannotCall, Source
from protocov.collectors.audit.watched import watched_halves
from protocov.collectors.audit.written_tests import test_source
from protocov.collectors.roundtrip import SetupError
from protocov.collectors.roundtrip.search import Function
from protocov.collectors.roundtrip.verdicts import Json

# For one pair's search. Processor time comes first, so that a busy machine finds the same as an idle one.
_PROCESSOR_SECONDS, _SECONDS = 20, 90


class _Refused(BaseException):
    """The guard stopped something. No `except Exception`, of the engine's or the project's, may take it for less."""


class PairWork:
    def __init__(self, plan: Plan, guard: Guard, say: Callable[..., None]) -> None:
        self._plan = plan
        self._guard = guard
        self._say = say
        self._effects: dict[tuple[str, str], str] = {}
        self._last_word = 0.0
        self._deadlines: tuple[float, float] | None = None  # in processor time and by the clock

    def run(self, modules: list[ModuleType], seen: list[sightings.Entry]) -> None:
        functions = [function for module in modules for function in functions_of(module)]
        halves = watched_halves((each for each in seen if isinstance(each, sightings.Sighting)), functions)
        for function in functions:
            with suppress(Exception):  # an annotation can be any object, and is then no converter's
                halves += halves_of(function)
        self._effects = {
            (each.module, each.function): each.effect for each in seen if isinstance(each, sightings.SideEffect)
        }
        for pair in pairs_among(halves):
            if self._plan.only_lists:
                self._say("pair", describe(pair) | {"status": "skipped", "reason": self._seen_effect(pair)})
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
        self._say("examining", key, head)
        verdict, reason = None, ""
        try:
            verdict = self._verdict(pair)
        except _Refused:
            reason = f"it tried to {self._guard.attempts[0]}"
        except (CannotCall, SetupError) as error:
            reason = str(error)
        except SystemExit:
            reason = "it exits the process"
        except BaseException as error:
            reason = f"it could not be searched ({type(error).__name__}: {error})"
        self._say("verdict", verdict or head | {"status": "skipped", "reason": reason})
        self._plan.done[key] = verdict is not None  # it may stand behind a second wrapper too
        return verdict is not None

    def _verdict(self, pair: Pair) -> Json:
        if effect := self._seen_effect(pair):
            raise CannotCall(effect)
        self._guard.begin()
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
        if self._guard.attempts:  # by a record's constructor or property
            raise _Refused
        if test:
            self._plan.test_imports = source.imports
            self._say("test", *test, source.imports)
        return verdict

    def _seen_effect(self, pair: Pair) -> str:
        functions = (pair.writer.function, pair.reader.function)
        effects = [self._effects.get((each.plain.__module__, each.code.co_qualname)) for each in functions]
        return next((f"in the tests, it was seen to {effect}" for effect in effects if effect), "")

    def _checked(self, function: Function) -> Function:
        def call(argument: Any) -> Any:
            now = time.monotonic()
            if self._deadlines and (time.process_time() > self._deadlines[0] or now > self._deadlines[1]):
                raise OutOfTime
            if now > self._last_word + 0.5:
                self._last_word = now
                self._say("alive")
            try:
                return function(argument)
            finally:
                if self._guard.attempts:
                    raise _Refused

        return call
