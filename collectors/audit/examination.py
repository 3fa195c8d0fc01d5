"""Examines each pair within its limits, and makes its verdict, the scripts that show its findings, and its test."""

from __future__ import annotations

import enum
import fnmatch
import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from protocov.collectors.audit import names
from protocov.collectors.audit.converters import functions_of
from protocov.collectors.audit.disguise import Disguise
from protocov.collectors.audit.pairs import Pair, find_pairs
from protocov.collectors.audit.plan import Plan, Report, cause_of, import_lines
from protocov.collectors.audit.source import SourceWriter
from protocov.collectors.audit.watcher import Sighting
from protocov.collectors.copies import texts_in
from protocov.collectors.isolation.inside import undo_changes
from protocov.collectors.message_classes import storage_class, wrapped
from protocov.collectors.probe.secrets import Secrets, environment_values
from protocov.collectors.roundtrip import RoundTrip, RoundTripError, SetupError
from protocov.collectors.roundtrip.explain import UNSET_IS_EMPTY, losses_and_notes
from protocov.collectors.roundtrip.explain.culprit import culprit, shown_path
from protocov.collectors.roundtrip.explain.evidence import Evidence, SearchedPair
from protocov.collectors.roundtrip.findings import PRESENCE_KINDS, UNSET_KINDS
from protocov.collectors.roundtrip.records.snapshots import RecordTypes, Snapshot, build
from protocov.collectors.roundtrip.records.types import record_type
from protocov.collectors.roundtrip.search import Search
from protocov.collectors.roundtrip.search.trials import Convert, Failure, Mode, SearchStopped, Trials
from protocov.collectors.roundtrip.tracing import describe, is_slip
from protocov.collectors.roundtrip.values.messages import Plain, to_plain
from protocov.collectors.roundtrip.values.tree import Options, SchemaTree, words

_MOST_FIELDS = 300  # fewer than in a test, since the types further in mostly have pairs of their own
_MODE = Mode(is_extended=True, keeps_every_kind=True)
_USUAL_REFUSALS = 0.15  # for each accepted message; published converters with rules between their fields refuse more
_FEW_FIELDS = 3  # a true pair may lose all of so few
# A written test stays readable with this many examples, and each round of it ignores one more kind for a field.
_MOST_EXAMPLES, _MOST_ROUNDS = 8, 6
_HIDDEN = "A value from your tests or your environment is hidden here. Put one in to run this."
# For one pair's search. Processor time comes first, so that a busy machine finds the same as an idle one.
_PROCESSOR_SECONDS, _SECONDS = 20, 90


def _verdict_head(pair: Pair) -> dict[str, Any]:
    """Returns the part of a verdict that needs no call."""
    bases = [each for each in pair.records if set(pair.records).isdisjoint(each.__mro__[1:])]
    return {
        "message": storage_class(pair.message).DESCRIPTOR.full_name,
        "record": " | ".join(each.__name__ for each in bases) or "(unknown)",
        "to_proto": pair.writer.function.title,
        "from_proto": pair.reader.function.title,
        "audited": True,
        "path": shown_path(pair.writer.function.code.co_filename),
        "line": pair.writer.function.code.co_firstlineno,
    }


class Examination:
    def __init__(self, pair: Pair, checked: Callable[[Convert], Convert]) -> None:
        self._checked = checked  # every call of the converters goes through it
        self._tree = SchemaTree(storage_class(pair.message).DESCRIPTOR, Options(), most_fields=_MOST_FIELDS)
        self._disguise = Disguise(pair, self._trials_of)
        self._pair, self._trials = self._disguise.pair, self._trials_of(self._disguise.pair)
        self._search = Search(self._trials, varies_records=True)
        self._examples: list[Plain] = []
        self._losses: list[Failure] = []
        self._accepted: dict[str, str] = {}  # as a test's `ignore`
        self._notes: dict[str, str] = {}  # the reason for each field

    def _functions(self, pair: Pair) -> tuple[Convert, Convert]:
        source = SourceWriter()
        namespace = source.run(source.functions(pair))
        return self._checked(namespace["write"]), self._checked(namespace["read"])

    def _trials_of(self, pair: Pair) -> Trials:
        given = (type(each) for each in pair.reader.needed_arguments().values() if hasattr(each, "__dict__"))
        types = RecordTypes(None, [cls for cls in given if not issubclass(cls, type | enum.Enum)], is_extended=True)
        return Trials(pair.message, *self._functions(pair), self._tree, types, _MODE)

    def run(self) -> None:
        search, disguise, records = self._search, self._disguise, [*filter(None, map(record_type, self._pair.records))]
        trials, watched = self._trials, [to_plain(each, self._tree.root) for each in disguise.messages]
        self._examples = search.valid_messages(watched, records)
        search.run(self._examples, disguise.records)
        sample = watched[0] if watched else trials.sampler.least(trials.root)
        if self._examples or not (error := trials.error_of(sample)):
            return
        if not trials.failures and is_slip(error):
            trials.add_error("(message)", "any message", error, sample, "no message gets through")
        # A function whose parameter's type is only guessed, and which stumbles over every message, takes another.
        stumbles = isinstance(error, AttributeError | TypeError) or " has no " in str(error)
        is_guessed = any(each.message_parameter and not each.message for each in self._pair)
        is_guessed |= self._pair.reader.is_of_bytes and "'bytes'" in str(error)
        if (stumbles and is_guessed) or self._pair.is_rebuilt or not trials.failures:
            if isinstance(error, SetupError):  # the writer makes another message, which no test would cure
                raise error
            advice = "those of the tests need their set-up" if watched else "a test that calls it would supply one"
            raise SetupError(f"no valid message was found ({disguise.mask(describe(error))}); {advice}")

    def verdict(self, accept: list[dict[str, str]]) -> dict[str, Any]:
        """Returns the pair's verdict. The losses in `accept`, from the settings, become ignores."""
        trials, head = self._trials, _verdict_head(self._pair)
        self._check_something_was_decided()
        if not self._pair.records and trials.record_class:
            head["record"] = trials.record_class.__name__
        arguments = [dict.fromkeys(each.others) | each.needed_arguments() for each in self._pair]
        has_examples = bool(self._disguise.messages or self._disguise.records)
        refuses_much = trials.refused > _USUAL_REFUSALS * trials.accepted
        kept, gone = len(trials.carried), len(trials.tried - trials.carried)
        is_doubtful = not self._pair.is_meant and gone > max(_FEW_FIELDS, kept / 2)
        searched = SearchedPair(self._search, self._pair.records, arguments, has_examples, refuses_much, is_doubtful)
        losses, notes = losses_and_notes(searched)
        self._notes = {each.failure.name: reason for each, reason in notes}
        findings = []
        for loss in losses:
            declared, name = loss.failure.declared, loss.failure.name
            functions = [*self._pair.titles, *filter(None, [loss.culprit.helper])]
            facts = {"field": [declared or f"{head['record']}.{name}"], "kind": [loss.kind], "function": functions}
            if reason := next((each["reason"] for each in accept if _matches(each, facts)), ""):
                self._accepted[f"{name}:{loss.kind}"] = reason
            else:
                self._losses.append(loss.failure)
                findings.append(self._finding(loss))
        return head | {
            "status": "failed" if self._losses else "passed",
            "samples": trials.count,
            "findings": findings + [self._finding(*each) for each in notes],
            "ignores": sorted(self._accepted.items()),
            "outcomes": trials.outcomes(self._losses),
        }

    def _check_something_was_decided(self) -> None:
        trials = self._trials
        # A sub-message may come back with nothing in it, and a clock's field says nothing either way.
        judged = [each for each in trials.tried if not each.is_message and each.declared not in trials.stamped]
        if any(names.says_it_converts(each.function.name) for each in self._pair):
            are_strangers = len(judged) > _FEW_FIELDS and trials.carried.isdisjoint(judged)
        else:  # only their types made them a pair
            are_strangers = len(judged) > 1 and all(each.declared in trials.damaged for each in judged)
        if are_strangers or (len(trials.tried) > _FEW_FIELDS and not trials.carried):
            raise SetupError("no field comes back, so the two do not seem to be each other's reverse")
        if self._tree.size and not (trials.tried or trials.damaged or trials.failures):
            raise SetupError("it refuses every message that has a field set; a test that calls it would supply one")

    def _finding(self, evidence: Evidence, why_no_loss: str = "") -> dict[str, Any]:
        failure, writer = evidence.failure, self._pair.writer.function.code
        place = culprit(self._trials, failure, is_exact=False) if why_no_loss else evidence.culprit
        path, line = shown_path(place.filename or writer.co_filename), place.line or writer.co_firstlineno
        finding = failure.as_json(path, line, self._disguise.mask)
        with suppress(Exception):  # the record cannot be written as source
            finding["script"] = self._script(failure)
        if why_no_loss:
            return finding | {"severity": "note", "extension": why_no_loss}
        held_by = filter(None, [*evidence.places, failure.attribute])
        is_rare = any(each.is_undeclared or each.owner.is_container for each in held_by)
        extension = failure.condition or self._pair.extension or "a record of a rarer form" * is_rare
        return finding | {"helper": place.helper, "extension": self._disguise.mask(extension)}

    def _script(self, failure: Failure) -> str:
        source, evidence = SourceWriter(), failure.record or self._trials.message_of(failure.sample or {})
        pair, sent, shown = self._disguise.hidden_pair(), self._disguise.hidden(evidence), "{}"
        if failure.record:
            lines = [f"sent = {source.value(sent)}", *source.writing(pair, "sent", "message")]
            lines += source.reading(pair, "message", "back")
            bases = sent.type.cls.__mro__ if isinstance(sent, Snapshot) else [str]
            has_repr = any("__repr__" in vars(each) for each in bases if each not in (object, dict, list))
            shown = "repr({})" if has_repr else "vars({})"
        else:
            lines = [f"sent = {source.message(pair.message, sent)}", *source.reading(pair, "sent", "record")]
            lines += source.writing(pair, "record", "back")
            lines += source.reading(pair, "back", "record") if failure.error else []
        lines.append(f'print("sent:", {shown.format("sent")}, "back:", {shown.format("back")}, sep="\\n")')
        notice = [] if pair is self._pair and sent is evidence else [f"# {_HIDDEN}"]
        return "\n".join([*notice, *import_lines(source.imports.values()), *lines])

    def test(self, source: SourceWriter) -> tuple[str, str]:
        """Returns the name and the body of a `RoundTrip` test that fails on the same losses and on nothing else."""
        pair, shown_pair, roots = self._pair, self._disguise.hidden_pair(), self._search.seen.roots
        message, definitions = source.cls(pair.message), source.functions(shown_pair)
        # The smallest samples that show the losses are examples too, so that the test meets them.
        plains = [*self._examples[:_MOST_EXAMPLES], *(each.sample for each in self._losses if each.sample is not None)]
        messages = list({repr(each): self._trials.message_of(each) for each in plains}.values())
        records = [each.record for each in self._losses if each.record and each.error and not each.attribute]
        shown = self._disguise.hidden(evidence := (messages, records))
        given = [*(wrapped(pair.message, each) for each in messages), *map(build, records)]
        options: dict[str, Any] = {"examples": given, "extended": any(each.condition for each in self._losses)}
        try:
            ignore = self._ignores(options | {"record": (record := roots[0].cls if len(roots) == 1 else None)})
        except SetupError:
            record, ignore = None, self._ignores(options)
        examples = [*dict.fromkeys(source.message(pair.message, one) for one in shown[0]), *map(source.value, shown[1])]
        call = [f"{message},", "write,", "read,", *([f"record={source.cls(record)},"] if record else [])]
        call += ["examples=[", *(f"    {each}," for each in examples), "],", *["extended=True,"] * options["extended"]]
        entries = [f'    "{key}": {json.dumps(ignore[key], ensure_ascii=False)},' for key in sorted(ignore)]
        call += ["ignore={", *entries, "},"] if ignore else []
        try:
            write, read = self._functions(shown_pair)
            for each in shown[0] if shown_pair is not pair or shown is not evidence else ():
                write(read(wrapped(pair.message, each)))
        except Exception:  # it needs the value that is hidden
            definitions = [f'{source.name("pytest", "skip")}("{_HIDDEN}")', "", *definitions]
        lines = [*definitions, "RoundTrip(", *(f"    {each}" for each in call), ").verify()"]
        name = "_".join(words(self._tree.root.descriptor.name))
        return f"test_{name}_survives", "\n".join(f"    {line}".rstrip() for line in lines)

    def _ignores(self, options: dict[str, Any]) -> dict[str, str]:
        """Returns an `ignore` for what the audit only noted, which it finds by running the test."""
        lost = {each.name for each in self._losses}
        everywhere = set(PRESENCE_KINDS).difference(each.finding.kind for each in self._losses)
        ignore = dict(self._accepted)
        for _ in range(_MOST_ROUNDS):
            known = len(ignore)
            try:
                RoundTrip(self._pair.message, *self._functions(self._pair), ignore=ignore, **options).verify()
            except RoundTripError as error:
                for each in error.findings:
                    name = field.declared if (field := self._tree.find(each.field)) else each.field
                    if each.kind in everywhere or not (name in lost or name.startswith("(")):
                        key = f"{'*' if each.kind in everywhere else name}:{each.kind}"
                        is_unset = each.kind in UNSET_KINDS
                        ignore[key] = UNSET_IS_EMPTY if is_unset else self._notes.get(name, "not a loss")
            if len(ignore) == known:
                break
        return ignore


def _matches(patterns: dict[str, str], facts: dict[str, list[str]]) -> bool:
    """Tells whether each pattern of a settings entry matches one of the names under its key, or the end of one."""
    given = [(patterns[key], found) for key, found in facts.items() if patterns.get(key)]
    return all(fnmatch.filter(found, each) or fnmatch.filter(found, f"*[.:]{each}") for each, found in given)


class _Refused(BaseException):
    """A refusal by isolation, which no `except Exception` of the engine's or the project's may swallow."""


class Examiner:
    def __init__(self, plan: Plan, report: Report) -> None:
        self._plan, self._report, self._say = plan, report, report.say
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
            titles = {"function": pair.titles}
            if skip := next((each for each in self._plan.settings["skip"] if _matches(each, titles)), None):
                self._say("left out", skip["function"], pair.writer.function.title)
            elif self._plan.only_lists:
                self._say("skipped", "", _verdict_head(pair), "")
            else:
                any(map(self._examine, (pair, *pair.behind)))

    def _examine(self, pair: Pair) -> bool:
        """Reports the pair's verdict, and returns False if it had to be skipped."""
        head = _verdict_head(pair)
        key = " ".join(map(str, head.values()))
        if key in self._plan.done:
            return self._plan.done[key]
        undo_changes(keeps_new_files=False)
        self._report.begin("skipped", key, head)
        verdict, reason = None, ""
        try:
            verdict = self._verdict(pair)
        except SystemExit:
            reason = "it exits the process"
        except (_Refused, SetupError, SearchStopped) as error:
            reason = str(error)
        except BaseException as error:
            given = texts_in([(each.wires, each.examples, list(each.arguments.values())) for each in pair])
            reason = f"it could not be searched ({Secrets([*given, *environment_values()]).mask(cause_of(error))})"
        self._say(*(["verdict", key, verdict] if verdict else ["skipped", key, head, reason]))
        self._plan.done[key] = verdict is not None  # it may stand behind a second wrapper too
        return verdict is not None

    def _verdict(self, pair: Pair) -> dict[str, Any]:
        self._deadlines = time.process_time() + _PROCESSOR_SECONDS, time.monotonic() + _SECONDS
        examination, reason = Examination(pair, self._checked), ""
        try:
            examination.run()
        except SearchStopped as error:
            reason = f"{error}, and was cut short"
        self._deadlines = None
        verdict = examination.verdict(self._plan.settings["accept"]) | {"reason": reason}
        source, test = SourceWriter(self._plan.test_imports), None
        with suppress(SetupError):  # the verdict stands without its test
            test = examination.test(source) if self._plan.writes_tests else None
        self._check_refusals()  # of a record's constructor or property
        if test:
            self._plan.test_imports = source.imports
            self._say("test", *test, source.imports)
        return verdict

    def _check_refusals(self, is_excused: bool = False) -> None:
        """Raises even if the converter has carried on, since it may then lose what it would not otherwise."""
        if (refusals := self._report.refused()) and not is_excused:
            raise _Refused(f"it {refusals[0]}")

    def _checked(self, function: Convert) -> Convert:
        def call(argument: Any) -> Any:
            if (now := time.monotonic()) > self._last_word + 0.5:
                self._last_word = now
                self._say("alive")
                if self._deadlines and (time.process_time() > self._deadlines[0] or now > self._deadlines[1]):
                    raise SearchStopped("its search took too long")
            modules, has_returned = len(sys.modules), False
            try:
                result, has_returned = function(argument), True
                return result
            finally:
                # A library that it imports may look for an update, and do without.
                self._check_refusals(is_excused=has_returned and len(sys.modules) > modules)

        return call
