"""Fails on what is untested now and was not untested when the baseline was written.

Generated methods belong to a subject: the field, oneof, message or class that they were generated for. The methods of
a subject that the baseline has never heard of count as one item with it, so that adding a field asks for one test.
"""

from __future__ import annotations

from collections.abc import Iterator

from protocov.analytics.gate.baseline_file import Baseline
from protocov.analytics.gate.debts import add_debts, new_debts, paid_debts
from protocov.analytics.gate.violations import Urgency, Violation
from protocov.analytics.measure.names import Names, named_methods
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.items import Field, Message, Place
from protocov.analytics.model.run import Run
from protocov.analytics.text import listing

_FIELDS_NAMED = 20


def baseline_of(run: Run, previous: Baseline | None = None) -> Baseline:
    baseline, names = Baseline(), Names(run)
    for field in run.fields():
        if field.tested is False:
            baseline["field", field.source.name].add(names.of_item(field))
    subjects: set[tuple[str, str]] = set()
    untested: set[tuple[str, str]] = set()
    for owner, named in named_methods(run):
        source = owner.source.name
        never_run = {name: method.part for name, method in named if method.never_ran}
        baseline["method", source].update(never_run)
        subjects.update((source, _subject(owner, part)) for part in {method.part for method in owner.methods})
        untested.update((source, _subject(owner, part)) for part in set(never_run.values()))
    for source, subject in subjects - untested:
        if subject and subject not in baseline["field", source]:
            baseline["tested", source].add(subject)
    add_debts(baseline, run, previous)
    return baseline


class Comparison:
    """A run against a baseline. With `strict`, each method of a new subject must be tested too."""

    def __init__(self, run: Run, accepted: Baseline, strict: bool) -> None:
        self._run = run
        self._accepted = accepted
        self._strict = strict
        self._names = Names(run)
        self._still_untested = 0  # of what the baseline accepts
        self._unaccepted_methods: list[tuple[str, Method]] = []
        self._known: set[tuple[str, str]] = set()  # the subjects that the baseline has heard of, with their sources
        self._grown: set[tuple[str, str]] = set()  # the messages with a field that it has not
        self._learn_listed_subjects()
        self._sort_methods()
        self._sort_messages()
        self.violations = [
            *(each for message in run.messages() for each in self._field_violations(message)),
            *new_debts(run, accepted),
            *self._method_violations(),
        ]

    @property
    def slack(self) -> int:
        """How many of the accepted items no longer need to be."""
        accepted = self._accepted.count("field") + self._accepted.count("method")
        return accepted - self._still_untested + paid_debts(self._run, self._accepted)

    def _learn_listed_subjects(self) -> None:
        for (kind, source), names in self._accepted.items():
            if kind in ("field", "tested"):
                self._known.update((source, name) for name in names)

    def _sort_methods(self) -> None:
        """An accepted method shows that its subject is known. The others that never ran are judged later."""
        for owner, named in named_methods(self._run):
            source, known_parts = owner.source.name, set()
            accepted = self._accepted["method", source]
            for name, method in named:
                if name in accepted:
                    known_parts.add(method.part)
                    self._still_untested += method.never_ran
                elif method.never_ran:
                    self._unaccepted_methods.append((name, method))
            self._known.update((source, _subject(owner, part)) for part in known_parts)

    def _sort_messages(self) -> None:
        for message in self._run.messages():
            are_known = [self._is_known(field) for field in message.fields]
            if any(are_known):
                self._known.add((message.source.name, message.name))
            if not all(are_known):
                self._grown.add((message.source.name, message.name))

    def _is_known(self, field: Field) -> bool:
        return (field.source.name, self._names.of_item(field)) in self._known

    def _is_new_and_in_doubt(self, field: Field) -> bool:
        """`equals` and `toString` run every getter, a new field's too, without any test having heard of it."""
        return field.origins("read") == {"inferred"} and not field.fact("written") and not self._is_known(field)

    def _field_violations(self, message: Message) -> Iterator[Violation]:
        source = message.source.name
        untested = [field for field in message.fields if field.tested is False or self._is_new_and_in_doubt(field)]
        newly_untested = [each for each in untested if self._names.of_item(each) not in self._accepted["field", source]]
        self._still_untested += len(untested) - len(newly_untested)
        if (source, message.name) not in self._known and _is_wholly_untested(message, newly_untested):
            fields = f": {listing([each.qualified for each in newly_untested], _FIELDS_NAMED)}" if untested else ""
            yield Violation(
                f"message {message.name} is untested and not in the baseline{fields}",
                Urgency.UNTESTED_ITEM,
                _place(message, message.place),
            )
            return
        for field in newly_untested:
            text = f"field {self._names.of_item(field)} is untested and not in the baseline; write or read it in a test"
            yield Violation(text, Urgency.UNTESTED_ITEM, _place(message, field.place))

    def _method_violations(self) -> Iterator[Violation]:
        if not self._unaccepted_methods:
            return
        places = {(each.source.name, each.name): each.place for each in self._run.messages() if each.line}
        places |= {(each.source.name, each.qualified): each.place for each in self._run.fields() if each.line}
        for name, method in self._unaccepted_methods:
            if self._strict or not self._comes_with_something_new(method):
                place = places.get((method.owner.source.name, _subject(method.owner, method.part)))
                text = f"method {name} is untested and not in the baseline; call it in a test"
                yield Violation(text, Urgency.UNTESTED_METHOD, place or Place(method.owner.file.path, method.line))

    def _comes_with_something_new(self, method: Method) -> bool:
        source, subject = method.owner.source, _subject(method.owner, method.part)
        if subject and (source.name, subject) not in self._known:
            return True
        # For a new field, protoc's Java also gains helpers that belong to the whole message.
        is_helper = source.infers and not method.part and method.operation in ("other", "build")
        return is_helper and (source.name, method.owner.message) in self._grown


def _place(message: Message, declared: Place) -> Place:
    """Where the project has no .proto file, the line that handles the message's other fields."""
    sites = (site.place for field in message.fields for site in field.sites)
    return declared if declared.path else min(sites, default=declared)


def _is_wholly_untested(message: Message, untested: list[Field]) -> bool:
    """If so, it is reported once, as a message. A lone field is better named itself."""
    if message.fields:
        return len(untested) == len(message.fields) > 1
    # Without methods, an empty message has nothing to answer for.
    return not message.used and bool(message.source.code_counters)


def _subject(owner: Class, part: str) -> str:
    """Of a method of this class for this field or oneof. Empty for hand-written code."""
    if part:
        return f"{owner.message}.{part}"
    if owner.message:
        return owner.message
    return owner.qualified if owner.generated else ""
