"""The one search of a pair of converters. From valid messages it varies each field, then several, and then records."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, filterfalse
from typing import Any

from protocov.collectors.message_classes import storage_of
from protocov.collectors.roundtrip.findings import Finding, SetupError
from protocov.collectors.roundtrip.records.snapshots import build, show
from protocov.collectors.roundtrip.records.types import RecordType
from protocov.collectors.roundtrip.records.variants import INVENTED_TEXT, Observations, Variants
from protocov.collectors.roundtrip.search.combinations import Combinations
from protocov.collectors.roundtrip.search.fields import FieldSearch
from protocov.collectors.roundtrip.search.guesses import Guesses
from protocov.collectors.roundtrip.search.records import RecordSearch
from protocov.collectors.roundtrip.search.trials import UNREADABLE, Failure, Trials
from protocov.collectors.roundtrip.tracing import blame, describe, is_deliberate, where_raised
from protocov.collectors.roundtrip.values.messages import Cursor, Plain, set_fields, to_plain, with_field
from protocov.collectors.roundtrip.values.samples import most_arms
from protocov.collectors.roundtrip.values.tree import FieldNode

_MOST_INVENTED = 24  # examples; a lost value is sent again beside each
_MOST_REPAIRS = 3000  # trials, which is about fifty refusing fields and a second


class Search:
    def __init__(self, trials: Trials, varies_records: bool) -> None:
        self.trials, self.seen = trials, Observations()
        self._guesses = Guesses(trials)
        self.fields = FieldSearch(trials, self._guesses, self.seen if varies_records else None)
        self._records = RecordSearch(trials, self.seen) if varies_records else None
        if self._records:
            self._records.learn_supplied_values()
        trials.sampler.check_supplied_values_fit()

    def run(self, messages: list[Plain], records: list[Any], edits: bool = False) -> None:
        """Searches from messages and records that the converter accepts."""
        for message in messages:
            self._guesses.learn(self.trials.root, message)
        if self.trials.mode.is_strict and self._records:
            self.seen.add(self.trials.snapshot_of(messages[0]))
        self.fields.search(messages)
        combinations = Combinations(self.fields)
        combinations.search()
        if self._records:
            self._records.search(records)
            for before, after, least in self._edits(combinations, messages) if edits else ():
                with suppress(Exception):  # whatever raises here was reported, or is a rejection
                    self._records.edit(before, after, least)

    def _edits(self, combinations: Combinations, messages: list[Plain]) -> Iterator[tuple[Plain, Plain, Plain]]:
        root, sampler = self.trials.root, self.trials.sampler
        if not self.trials.mode.is_strict:
            for before, after in zip(messages, [*messages[1:], messages[0]], strict=True):
                # A new tag may rightly void its payload.
                is_alike = Cursor(root, before).features() == Cursor(root, after).features()
                yield before, after if is_alike else before, before
            return
        for arm in range(most_arms(root)):
            before, after = (combinations.full(root, 1, arm, shift=shift).plain for shift in (0, 1))
            # A flag has one ordinary value, and an edit needs two.
            flags = [name for name in after if after[name] is True and not sampler.supplied(root.fields[name])]
            yield before, after | dict.fromkeys(flags, False), messages[0]

    def least_message(self) -> list[Plain]:
        """Returns the start of a strict search: the least message that is accepted. If none is, that is a failure."""
        if (valid := self._guessed_message()) is None:
            self.fields.report_refusal(Cursor(self.trials.root, self._guesses.filled(self.trials.root)))
            return []
        return [self.fields.least_accepted(Cursor(self.trials.root, valid)).plain]

    def vouched_for(self, examples: list[Any]) -> list[Plain]:
        """Returns the user's messages and records as messages. One that the converter refuses is a failure."""
        trials, accepted = self.trials, []
        for example in examples:
            message = None
            try:
                data = storage_of(example)
                message = trials.plain_of(example) if data is None else to_plain(data, trials.root)
                trials.plain_of(trials.record_of(message))
                accepted.append(message)
            except SetupError:
                raise
            except Exception as error:
                shown = show(trials.types.snapshot(example)) if message is None else trials.show(message)
                trials.add(Failure(Finding("(example)", "raised", shown, describe(error), shown), error=error))
        return accepted

    def valid_messages(self, watched: list[Plain], records: list[RecordType]) -> list[Plain]:
        """Returns the watched messages that are accepted, and those made of records that add a field, or a guess."""
        trials, root, found = self.trials, self.trials.root, list(filterfalse(self.trials.error_of, watched))
        covered, known = {field for each in found for field, _ in set_fields(root, each)}, set()
        # The writer knows the formats that the reader needs, so it is given records made from their annotations.
        for variant in (each for one in records for each in Variants(trials.types, Observations(), {}).of(one)):
            try:
                wire = trials.wire_of(build(variant.whole))
            except Exception:  # the record or the writer refused it
                continue
            if wire in known or len(found) >= len(watched) + _MOST_INVENTED:
                continue
            known.add(wire)
            trial = trials.send(invented := trials.parsed(wire), twice=False)
            if isinstance(trial, Exception):
                self._check_readable(variant.whole, invented, trial)
            # It counts as it comes back, since an invented record need not be consistent in itself.
            elif (message := trial.received) == invented or not trials.error_of(message):
                has = {field for field, _ in set_fields(root, message)}
                self._guesses.learn(root, message)
                if not (found and has <= covered):
                    covered |= has
                    found.append(message)
        return found or [each for each in [self._guessed_message()] if each is not None]

    def _check_readable(self, record: Any, message: Plain, error: Exception) -> None:
        """Reports a reader that raises by accident on what the writer made of an invented record, but only once."""
        trials, text, fields = self.trials, str(error), list(set_fields(self.trials.root, message))
        if isinstance(error, NotImplementedError) or trials.failures or not trials.error_of(message, writes=False):
            return
        field, value = blame(error, fields) or (None, None)
        is_typo = isinstance(error, AttributeError | NameError)
        # Text that we invented may rightly be refused, and so may a message that lacks a field.
        is_ours = INVENTED_TEXT in f"{value if str(value)[:1] not in '[{' else ''} {text}" and not is_typo
        is_ours |= isinstance(error, KeyError) and trials.plain_of(build(record)) != message  # a new id names nothing
        is_accident = (field or is_typo) and not (is_ours or "None" in text or value == "None" or is_deliberate(error))
        arm = next((each for each, _ in fields if each.oneof and self._is_unhandled(message, each, error)), None)
        if arm or is_accident:
            field, sent = arm or field, show(record)
            finding = Finding(field.path if field else "(record)", "raised", sent, describe(error), sent)
            trials.add(Failure(finding, field, record=record, error=error, condition=UNREADABLE))

    def _is_unhandled(self, message: Plain, arm: FieldNode, error: Exception) -> bool:
        """Tells if the reader takes some other arm of a oneof, and raises on this one just where it does on none."""
        changes = [(arm, None), *((each, self._guesses.value(each, 1)) for each in arm.rivals)]
        samples = (with_field(message, field, value, self.trials.root) for field, value in changes)
        without, *others = map(self.trials.error_of, samples)
        return None in others and without is not None and where_raised(without) == where_raised(error)

    def _guessed_message(self) -> Plain | None:
        trials, root, guesses = self.trials, self.trials.root, self._guesses
        valid = next(filterfalse(trials.error_of, chain([trials.sampler.least(root)], guesses.messages(root))), None)
        return guesses.repaired(Cursor(root, guesses.filled(root, 2)), _MOST_REPAIRS) if valid is None else valid
