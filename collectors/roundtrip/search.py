"""One pair of converters, and the two ways to search it: with any input, or from valid examples."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain
from typing import Any

from protocov.collectors.message_classes import message_name
from protocov.collectors.roundtrip import blame
from protocov.collectors.roundtrip.converter import Converter
from protocov.collectors.roundtrip.drafts import Drafting
from protocov.collectors.roundtrip.edits import Edits
from protocov.collectors.roundtrip.example_side import ExampleSide
from protocov.collectors.roundtrip.findings import Finding, SetupError
from protocov.collectors.roundtrip.guesses import Guesses
from protocov.collectors.roundtrip.ledger import Entry, Ledger
from protocov.collectors.roundtrip.plain import Plain, show_value
from protocov.collectors.roundtrip.proto_side import ProtoSide
from protocov.collectors.roundtrip.record_shapes import Shape
from protocov.collectors.roundtrip.record_side import RecordSide
from protocov.collectors.roundtrip.repairs import repaired
from protocov.collectors.roundtrip.samples import Sampler
from protocov.collectors.roundtrip.shrink import leaves
from protocov.collectors.roundtrip.spots import Spot
from protocov.collectors.roundtrip.tree import Tree
from protocov.collectors.roundtrip.trials import Trials
from protocov.collectors.roundtrip.valid_records import ValidRecords
from protocov.collectors.roundtrip.variations import Variations

Function = Callable[[Any], Any]
_MOST_INVENTED, _MOST_REPAIRS = 24, 3000


class Search:
    def __init__(self, message: Any, to_proto: Function, from_proto: Function, tree: Tree, ledger: Ledger) -> None:
        self.tree = tree
        self.ledger = ledger
        self.converter = Converter(message, tree.root, to_proto, from_proto)
        self.trials = Trials(Sampler(tree, message), self.converter, ledger)
        self.guesses = Guesses(self.trials)
        self.rejection: Exception | None = None  # of the first message that the converter refused

    def with_any_input(self, drafting: Drafting | None) -> None:
        """Every difference and every exception is a finding."""
        records = RecordSide(drafting, self.trials) if drafting else None
        if records:
            records.learn_supplied_values()
        self.trials.sampler.check_supplied_values_fit()
        if ProtoSide(self.trials, records.seen.observe if records else None).search() and records:
            records.search()
            Edits(records).search()

    def with_examples(self, examples: list[Any], drafting: Drafting | None) -> None:
        """For examples that the user vouches for: the converter must accept each."""
        records = ValidRecords(drafting, self.trials) if drafting else None
        if records:
            records.learn_supplied_values()
        self.trials.sampler.check_supplied_values_fit()
        messages = [plain for each in examples if (plain := self._vouched_for(each)) is not None]
        if messages:
            self.from_valid(messages, [each for each in examples if not message_name(each)], records)
        if messages and records:
            Edits(records).search_from(messages)

    def from_valid(self, messages: list[Plain], records: list[Any], side: ValidRecords | None) -> None:
        self.converter.may_reject = True
        for message in messages:
            self.guesses.learn(self.tree.root, message)
        ExampleSide(Variations(self.trials, side.seen if side else None), self.guesses).search(messages)
        if side:
            side.search_from(records)

    def valid_messages(self, watched: list[Plain], side: ValidRecords, shapes: list[Shape]) -> list[Plain]:
        """Of those that were seen or can be made from records, each that shows something new. Or else a guess."""
        self.converter.may_reject = True
        root, found = self.tree.root, [each for each in watched if self._accepts(each)]
        features = {slot for each in found for slot, _ in leaves(root, each)}
        for invented in side.invented_messages(shapes):
            # As it comes back, since an invented record need not be consistent in itself.
            trial = self.trials.send(invented)
            if not isinstance(trial, Exception) and self._accepts(message := trial.received):
                self.guesses.learn(root, message)
                has = {slot for slot, _ in leaves(root, message)}
                if not (found and has <= features) and len(found) < len(watched) + _MOST_INVENTED:
                    features |= has
                    found.append(message)
        if found:
            return found
        guessed = chain([self.trials.sampler.base(root)], self.guesses.messages(root))
        valid = next(filter(self._accepts, guessed), None)
        if valid is None:
            valid = repaired(self.guesses, Spot(root, self.guesses.filled(root, 2)), _MOST_REPAIRS)
        return [] if valid is None else [valid]

    def _accepts(self, message: Plain) -> bool:
        trial = self.trials.send(message)
        if isinstance(trial, Exception):
            self.rejection = self.rejection or trial
        return not isinstance(trial, Exception)

    def _vouched_for(self, example: Any) -> Plain | None:
        """The example as a message. If the converter refuses it, that is a finding."""
        message = None
        try:
            message = self.converter.plain_of_example(example)
            self.converter.plain_of(self.converter.record_of(message))
        except SetupError:
            raise
        except Exception as error:
            shown = show_value(example) if message is None else self.trials.show(message)
            finding = Finding("(example)", "raised", shown, blame.describe(error), shown)
            self.ledger.add(Entry(finding, sample=message, error=error))
            return None
        return message
