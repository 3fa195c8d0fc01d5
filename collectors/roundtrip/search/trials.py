"""Sends messages and records through the user's two functions, with real bytes between them, and keeps what failed."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

from protocov.collectors.message_classes import runtime_for, storage_class, storage_of
from protocov.collectors.probe import journal
from protocov.collectors.probe.pausing import untraced
from protocov.collectors.roundtrip.findings import KINDS, PRESENCE_KINDS, UNSET_KINDS, Finding, SetupError
from protocov.collectors.roundtrip.records.snapshots import RecordTypes, changes, parts
from protocov.collectors.roundtrip.records.types import Attribute
from protocov.collectors.roundtrip.tracing import describe, raised_by
from protocov.collectors.roundtrip.values import messages
from protocov.collectors.roundtrip.values.compare import Mismatch, is_damage, is_now, mismatches
from protocov.collectors.roundtrip.values.messages import Plain, show_field, values_in, with_field
from protocov.collectors.roundtrip.values.samples import Sampler
from protocov.collectors.roundtrip.values.tree import FieldNode, SchemaTree

Convert = Callable[[Any], Any]
_IsFair = Callable[[Plain, "Trial"], bool]
UNREADABLE = "the reader raises on what the writer sends"
_MOST_RECENT = 500  # trials; each holds a record, which may be large


class Mode(NamedTuple):
    is_strict: bool = False  # any input is valid, so every mismatch and every exception is a failure
    is_extended: bool = False  # also looks for the failures that only a particular record shows
    keeps_every_kind: bool = False  # for each field, and not only the kind that explains the others


class SearchStopped(BaseException):
    """Ends an audit's search. What it has found stands, and the fields that it did not reach are undecided."""


class Trial(NamedTuple):
    record: Any
    received: Plain
    mismatches: list[Mismatch]


@dataclass
class Failure:
    """A finding and its evidence: the message or the snapshot of a record that shows it."""

    finding: Finding
    field: FieldNode | None = None
    sample: Plain | None = None
    record: Any = None
    attribute: Attribute | None = None  # of `record`, that differed
    sent: Any = None
    received: Any = None
    error: Exception | None = None
    condition: str = ""  # under which it shows, if the extended search found it; that reports only real losses
    is_ordinary: bool = False  # the record's value was chosen for no fault in particular
    gave_way: bool = False  # to something unrelated, which may be a refusal, and must not hide damage to another value

    def __post_init__(self) -> None:
        self.declared = self.field.declared if self.field else ""  # the field's full name
        self.name = self.declared or self.finding.field  # or else the path of the record's attribute
        self.subject = self.field.short_path if self.field else self.finding.field

    def as_json(self, path: str, line: int, mask: Callable[[str], str]) -> dict[str, Any]:
        """Returns it as it leaves the user's process, with the keys of the model's `Difference`."""
        return {**dataclasses.asdict(self.finding.masked(mask)), "declared": self.declared, "path": path, "line": line}


class Trials:
    def __init__(self, message: Any, write: Convert, read: Convert, tree: SchemaTree, types: RecordTypes, mode: Mode):
        self.tree, self.root, self.types, self.mode = tree, tree.root, types, mode
        self.sampler = Sampler(tree, message)
        self.record_class: type | None = None  # of the first record that was made
        self.count = self.accepted = self.refused = 0
        self.failures: dict[str, list[Failure]] = {}  # by subject
        self.tried: set[FieldNode] = set()
        self.carried: set[FieldNode] = set()  # those that kept some value
        self.differed: set[str] = set()  # the full names of fields, ignored or not
        self.damaged: set[str] = set()  # those that differed in more than presence
        self.stamped: set[str] = set()  # those that the converter sets from a clock or at random
        self._wrapped, self._storage = partial(runtime_for(message).wrapped, message), storage_class(message)
        self._to_proto, self._from_proto = write, read
        self._reported: set[tuple[str, str]] = set()  # each a field's full name and a kind
        self._noted_wires: set[int] = set()
        self._recent: dict[tuple[bytes, bool], Trial] = {}  # a third of the search's messages are repeats

    @untraced
    def message_of(self, plain: Plain) -> Any:
        return messages.fill(self._storage(), self.root, plain)

    def record_of(self, plain: Plain) -> Any:
        return self._read(self.message_of(plain).SerializePartialToString())

    def plain_of(self, record: Any) -> Plain:
        return self.parsed(self.wire_of(record))

    @untraced
    def parsed(self, wire: bytes) -> Plain:
        return messages.to_plain(self._storage.FromString(wire), self.root)

    def there_and_back(self, record: Any) -> Any:
        return self._read(self.wire_of(record))

    def snapshot_of(self, plain: Plain) -> Any:
        return self.types.snapshot(self.record_of(plain))

    def _read(self, wire: bytes) -> Any:
        self.count += 1
        record = self._from_proto(self._wrapped(self._storage.FromString(wire)))
        self.record_class = self.record_class or type(record)
        return record

    def wire_of(self, record: Any) -> bytes:
        result = self._to_proto(record)
        data = result if type(result) is self._storage else storage_of(result)
        if data is None or data.DESCRIPTOR.full_name != self.root.descriptor.full_name:
            raise SetupError(f"to_proto must return a {self.root.descriptor.full_name}, not {type(result).__name__}.")
        wire: bytes = data.SerializePartialToString()
        # Only what the converter wrote counts as having crossed the wire. The engine's own samples do not.
        if journal.folder and hash(wire) not in self._noted_wires:
            self._noted_wires.add(hash(wire))
            runtime_for(type(result)).note_round_trip(result)
        return wire

    def send(self, sample: Plain, twice: bool = True, may_recall: bool = False) -> Trial | Exception:
        """Makes one round trip. `twice` writes the record again, since one may add its lists to a cached message."""
        try:
            wire = self.message_of(sample).SerializePartialToString()
            if may_recall and (wire, twice) in self._recent:
                return self._recent[wire, twice]
            written = self.wire_of(record := self._read(wire))
            received = sample if written == wire else self.parsed(written)
            found = self._with_swaps(sample, mismatches(self.root, sample, received))
            if twice and (again := self.wire_of(record)) != written:
                found += mismatches(self.root, received, self.parsed(again))
        except Exception as error:
            self.refused += 1
            return error
        self.accepted += 1
        trial = Trial(record, received, found)
        if len(self._recent) > _MOST_RECENT:
            self._recent.clear()
        if not self.mode.is_strict:  # which recalls none
            self._recent[wire, twice] = trial
        return trial

    def error_of(self, sample: Plain, writes: bool = True) -> Exception | None:
        """Returns what the reader raises or, with `writes`, either function."""
        return raised_by(lambda: self.wire_of(self.record_of(sample)) if writes else self.record_of(sample))

    def _with_swaps(self, sample: Plain, found: list[Mismatch]) -> list[Mismatch]:
        """Marks each two fields of one type that came back with each other's value."""
        swapped: set[FieldNode] = set()
        for source, target in permutations((each for each in found if each.kind not in PRESENCE_KINDS), 2):
            traded = source.sent is not None and (source.sent, source.received) == (target.received, target.sent)
            if not traded or source.field is target.field or not source.field.is_like(target.field):
                continue
            # Two flags can cross by chance: one is dropped, and the other is always set.
            without = with_field(sample, source.field, None, self.root)
            back = None if self.error_of(without) else self.plain_of(self.record_of(without))
            if back is None or target not in mismatches(self.root, without, back):
                swapped |= {source.field, target.field}
        return [each._replace(kind="swapped") if each.field in swapped else each for each in found]

    def held(self, sample: Plain, field: FieldNode, instead: Any = None) -> list[Any] | None:
        """Returns what the record holds because the field is as in the sample, and not `instead` or unset.

        It is None if the reader refuses that other message.
        """
        other = with_field(sample, field, instead, self.root)
        try:
            before, after, again = map(self.snapshot_of, (other, sample, sample))
        except Exception:
            return None
        volatile = {attribute for attribute, _ in changes(after, again)}
        if None in volatile:  # a dict or a tuple has no attribute to tell its clock's entry by
            repeated, anyway = list(parts(again)), list(parts(before))
            return [each for each in parts(after) if each in repeated and each not in anyway]
        return [value for attribute, value in changes(before, after) if attribute not in volatile]

    def is_stamped(self, field: FieldNode, record: Any, twin: Any) -> bool:
        """Tells if the field is the time of day, or differs between two records that should give the same message."""
        first, second = (values_in(self.plain_of(each), field) for each in (record, twin))
        return repr(first) != repr(second) or any(map(is_now, first))

    def report(self, sample: Plain, mismatch: Mismatch, is_fair: _IsFair | None = None, condition: str = "") -> None:
        """Adds a failure with the smallest sample that shows the mismatch, of those that `is_fair` allows."""

        def same_in(candidate: Plain) -> Mismatch | None:
            trial = self.send(candidate)
            if isinstance(trial, Exception) or (is_fair and not is_fair(candidate, trial)):
                return None
            return next((each for each in trial.mismatches if each[:2] == mismatch[:2]), None)

        if condition or self.wants(mismatch.field, mismatch.kind, is_damage(mismatch)):
            smallest = self.sampler.shrink(self.root, sample, lambda candidate: same_in(candidate) is not None)
            self.add_mismatch(smallest, same_in(smallest) or mismatch, condition)

    def wants(self, field: FieldNode, kind: str, is_damaged: bool = False) -> bool:
        """Notes that the field differed, and tells whether that is worth reporting, which is costly."""
        self.differed.add(field.declared)
        if kind not in PRESENCE_KINDS:
            self.damaged.add(field.declared)
        if kind in field.ignored_kinds or any("swapped" in self.kinds(each.short_path) for each in field.holders):
            return False
        if self.mode.keeps_every_kind:
            # How unset is treated is said once for a field, at whichever path it showed first.
            is_said = kind in UNSET_KINDS and (field.declared, kind) in self._reported
            return kind not in self.kinds(field.short_path, only_damage=is_damaged) and not is_said
        return all(KINDS.index(kind) < KINDS.index(each) for each in self.kinds(field.short_path))

    def add_mismatch(self, sample: Plain, mismatch: Mismatch, condition: str = "") -> None:
        field, kind, sent, received = mismatch
        finding = Finding(field.path, kind, show_field(field, sent), show_field(field, received), self.show(sample))
        gave_way = not is_damage(mismatch)
        self.add(Failure(finding, field, sample, sent=sent, received=received, condition=condition, gave_way=gave_way))

    def add_error(self, subject: FieldNode | str, sent: str, error: Exception, sample: Plain, why: str = "") -> None:
        field, path = (None, subject) if isinstance(subject, str) else (subject, subject.path)
        finding = Finding(path, "raised", sent, describe(error), self.show(sample))
        self.add(Failure(finding, field, sample, error=error, condition=why))

    def add(self, failure: Failure) -> None:
        kind, known = failure.finding.kind, self.failures.get(failure.subject, [])
        if failure.condition:
            alike = (each.finding.kind for each in known if each.condition and each.attribute is failure.attribute)
            if kind in alike or (failure.field and kind in failure.field.ignored_kinds):
                return
        else:
            self._reported.add((failure.declared, kind))
        self.failures[failure.subject] = [*known, failure]

    def kinds(self, subject: str, only_damage: bool = False) -> list[str]:
        known = (each for each in self.failures.get(subject, ()) if not (only_damage and each.gave_way))
        return [each.finding.kind for each in known if not each.condition]

    def show(self, sample: Plain) -> str:
        return messages.shorten(f"{self.root.descriptor.name} {messages.show_message(self.root, sample)}", 400)

    def outcomes(self, losses: list[Failure]) -> list[tuple[str, str]]:
        """Returns what became of each field, by its full name."""
        # A later line outranks an earlier one.
        outcomes = {field.declared: "ignored" if field.is_ignored else "undecided" for field in self.tree.fields()}
        outcomes |= {field.declared: "survived" for field in self.tried if not field.is_ignored}
        outcomes |= dict.fromkeys(self.differed | self.stamped, "ignored")
        for field in (each.field for each in losses if each.field):
            outcomes |= {each.declared: "lost" for each in field.lineage}
        return sorted(outcomes.items())
