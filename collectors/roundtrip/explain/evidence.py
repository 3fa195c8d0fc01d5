"""What can be learned about one failure by calling the converters again. Each fact is worked out once, when asked."""

from __future__ import annotations

from functools import cached_property, partial
from typing import Any, NamedTuple

from protocov.collectors.message_classes import message_name
from protocov.collectors.roundtrip import tracing
from protocov.collectors.roundtrip.explain.culprit import Culprit, culprit
from protocov.collectors.roundtrip.records.snapshots import build, changes
from protocov.collectors.roundtrip.records.types import Attribute
from protocov.collectors.roundtrip.search import Search
from protocov.collectors.roundtrip.search.trials import Failure
from protocov.collectors.roundtrip.values.messages import Plain, values_in, with_field
from protocov.collectors.roundtrip.values.tree import FieldNode, letters


class SearchedPair(NamedTuple):
    search: Search
    records: list[type]  # as the converters declare them
    arguments: list[dict[str, Any]]  # what the writer, and then the reader, is given beside its input
    has_examples: bool  # from tests
    refuses_much: bool  # as converters with rules between their fields do


class Evidence:
    def __init__(self, pair: SearchedPair, failure: Failure) -> None:
        self.pair, self.trials, self.seen, self.failure = pair, pair.search.trials, pair.search.seen, failure
        self.field, self.path, self.kind = failure.field, failure.finding.field, failure.finding.kind
        self.sent, self.received = failure.sent, failure.received
        self.ever_came_back = any(each.declared == failure.declared for each in self.trials.carried)  # at any path

    @cached_property
    def message(self) -> Plain:
        """Returns the message that was sent, or that the writer made of the record that was."""
        return self.trials.plain_of(build(self.failure.record)) if self.failure.record else self.failure.sample or {}

    @cached_property
    def held(self) -> list[Any] | None:
        """Returns what the reader made of the field, or None if it refuses the message without that."""
        return self.trials.held(self.message, self.field) if self.field else None

    @cached_property
    def culprit(self) -> Culprit:
        return culprit(self.trials, self.failure)

    @cached_property
    def places(self) -> list[Attribute]:
        return self.seen.places_for(self.field) if self.field else []

    @cached_property
    def reader_names_it(self) -> bool:
        """Tells if the field is named by the reader of the innermost message that has one of its own."""
        if self.field is None or self.trials.error_of(self.message):
            return False
        calls = tracing.own_calls(partial(self.trials.record_of, self.message))
        messages = (each.parent.descriptor.full_name for each in reversed(self.field.lineage))
        readers = ([each for each in calls if name in map(message_name, each.arguments)] for name in messages)
        return any(self.field.name in tracing.names_in(each.code) for each in next(filter(None, readers), []))

    @cached_property
    def writer_names_it(self) -> bool:
        if self.field is None:
            return False
        calls = tracing.own_calls(partial(self.trials.plain_of, self.record()))
        return any(letters(self.field.name) in tracing.words_in(each.code) for each in calls)

    @cached_property
    def changed_by_a_second_trip(self) -> set[Attribute | None] | None:
        try:
            record, snapshot = self.record(), self.trials.types.snapshot
            return {each for each, _ in changes(snapshot(record), snapshot(self.trials.there_and_back(record)))}
        except Exception:
            return None

    def comes_back(self, field: FieldNode, changed: dict[FieldNode, Any]) -> list[Any] | None:
        """Returns the field's values after a trip of the message with some changes, or None if that is refused."""
        message = self.message
        for other, value in changed.items():
            message = with_field(message, other, value, self.trials.root)
        return None if isinstance(trial := self.trials.send(message), Exception) else values_in(trial.received, field)

    def record(self) -> Any:
        return build(self.failure.record) if self.failure.record else self.trials.record_of(self.message)
