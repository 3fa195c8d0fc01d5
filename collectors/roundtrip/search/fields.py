"""Varies one field of a valid message at a time, at every depth, and learns which values come back.

In a strict search every mismatch and exception is a failure at once. Otherwise an exception is a rejection, and a value
is lost only if it survives nowhere.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from protocov.collectors.roundtrip.findings import SetupError
from protocov.collectors.roundtrip.records.variants import Observations
from protocov.collectors.roundtrip.search.guesses import Guesses
from protocov.collectors.roundtrip.search.trials import UNREADABLE, SearchStopped, Trial, Trials
from protocov.collectors.roundtrip.tracing import blame, is_slip
from protocov.collectors.roundtrip.values.compare import Mismatch, is_damage
from protocov.collectors.roundtrip.values.messages import Cursor, Plain, elements, set_fields, show_field, values_in
from protocov.collectors.roundtrip.values.samples import ELEMENT_ORDER, JOINABLE_TEXTS, edges
from protocov.collectors.roundtrip.values.tree import FieldNode, MessageNode

# A lost value is sent again beside each valid sub-message, so only so many are kept: fewer for a repeated type.
_MOST_CURSORS, _FEW_CURSORS = 24, 2
_MOST_REPAIRS = 600  # trials for one sub-message, which is about ten refusing fields


class Attempt(NamedTuple):
    """A trial of one value that the converter accepted."""

    cursor: Cursor  # with the value in it
    trial: Trial
    mismatches: list[Mismatch]  # of the varied field, that are not reported yet


class FieldSearch:
    def __init__(self, trials: Trials, guesses: Guesses, seen: Observations | None) -> None:
        self.trials, self.guesses, self.seen = trials, guesses, seen
        self.cursors: dict[MessageNode, list[Cursor]] = {}  # valid messages for each node that was reached
        self.kept: dict[FieldNode, list[Any]] = {}  # distinct ordinary values that came back
        self.particular: set[FieldNode] = set()  # these do not keep an ordinary value
        self.needed: set[FieldNode] = set()  # the converter raises without these
        self._sampler, self._is_strict = trials.sampler, trials.mode.is_strict

    def search(self, examples: list[Plain]) -> None:
        tree = self.trials.tree
        self.cursors[tree.root] = [Cursor(tree.root, each) for each in examples]
        for node in (each for each in tree.nodes if self.cursors.get(each)):
            for field in sorted(node.fields.values(), key=lambda field: field.is_message):
                # A strict search sends an ignored field too, since the loss of another may depend on it.
                if field.is_ruled_out or (field.is_ignored and not self._is_strict):
                    continue
                self._open(field) if field.is_message and not self._sampler.supplied(field) else self._vary(field)
        for node, cursors in self.cursors.items():
            if cursors and node.holder and node.holder.is_repeated:
                self._vary_list(node.holder, cursors)

    def send(self, cursor: Cursor, field: FieldNode, guess: bool = False) -> Attempt | None:
        """Tries the field as the cursor has it, and returns None if that is rejected, as a `guess` may always be."""
        trials, sample = self.trials, cursor.whole()
        trial = trials.send(sample, twice=field.is_repeated, may_recall=not self._is_strict)
        if isinstance(trial, Exception):
            if self._is_strict and not guess:
                self.report_error(field, cursor.plain.get(field.name), trial, sample)
            return None
        own = []
        for each in trial.mismatches:
            if self._is_strict:
                trials.report(sample, each)
                continue
            # No tag explains a repeat, so it counts wherever it shows. Entries of the converter's own are no repeat.
            longer = each.received if each.kind == "duplicated" else []
            repeats = (one for one in longer if longer.count(one) > max(1, each.sent.count(one)))
            if any(each.field.is_message or one in each.sent for one in repeats):
                self._report(Attempt(cursor, trial, []), each)
                sizes = (sum(map(len, values_in(trials.plain_of(trials.record_of(sample)), field))) for _ in range(2))
                if trials.mode.keeps_every_kind and each.field is field and len(set(sizes)) > 1:
                    raise SearchStopped("its search met a list that grows from call to call")
            if each.field is field:
                own.append(each)
            elif each.field in field.holders and each.kind not in ("zero_to_unset", "reordered"):
                return None  # what holds the field is gone, which is a rejection without an exception
        return Attempt(cursor, trial, own)

    def report_error(self, field: FieldNode, value: Any, error: Exception, sample: Plain) -> None:
        if value is None:
            self.needed.add(field)
        if value is None and field.oneof:  # no arm is at fault: the converter needs any one of them
            path = field.keys_beside(field.oneof)[0]
            if "raised" not in field.ignored_kinds and not self.trials.kinds(path):
                self.trials.add_error(path, "unset", error, sample)
        elif self.trials.wants(field, "raised"):
            self.trials.add_error(field, show_field(field, value), error, sample)

    def report_refusal(self, cursor: Cursor) -> None:
        """Reports that the converter raises on every message at a node, under the likeliest field."""
        trials, holder, sample = self.trials, cursor.node.holder, cursor.whole()
        if (error := trials.error_of(sample)) is None:
            return
        if isinstance(error, SetupError):
            raise error
        culprit = blame(error, list(set_fields(cursor.node, cursor.plain)))
        if culprit := culprit or ((holder, self._sampler.single(holder)) if holder else None):
            self.report_error(*culprit, error, sample)
        if not (holder or trials.failures):  # nothing could be checked, so no ignore can make this a pass
            name, sent = (culprit[0].path, show_field(*culprit)) if culprit else ("(message)", "any message")
            trials.add_error(name, sent, error, sample)

    def _beside(self, cursors: Iterable[Cursor], field: FieldNode, value: Any, guess: bool = False) -> Attempt | None:
        """Returns where the value survives or, if nowhere, where it was first lost. None if it was always rejected."""
        lost = None
        for cursor in cursors:
            attempt = self.send(cursor.having(field, value), field, guess)
            if self._is_strict or (attempt and not attempt.mismatches and not self._is_echo(cursor, field, value)):
                return attempt
            lost = lost or (attempt if attempt and attempt.mismatches else None)
        return lost

    def _is_echo(self, cursor: Cursor, field: FieldNode, value: Any) -> bool:
        """Tells if a flag or an enum comes back unsent, because a sibling that happens to be equal is read for it."""
        twins = filter(field.is_like, field.siblings)
        if not (value and (field.is_flag or field.is_enum) and any(cursor.plain.get(e.name) == value for e in twins)):
            return False
        unsent = self.send(cursor.having(field, None), field, guess=True)
        return bool(unsent and any(each.received == value for each in unsent.mismatches))

    def _anywhere(self, cursors: list[Cursor], field: FieldNode, value: Any, guess: bool = False) -> Attempt | None:
        """Does what `_beside` does, and tries a payload under each tag too, even one that no example has."""
        return self._beside(chain(cursors, self.guesses.neighbours(cursors[0], field)), field, value, guess)

    def _vary(self, field: FieldNode) -> None:
        sampler = self._sampler
        cursors = sorted(self.cursors[field.parent], key=lambda cursor: field.name not in cursor.plain)
        values = [sampler.several(field)] if field.is_repeated else []
        # A strict search sends the edges of all fields at once, later, since nothing there may be rejected.
        if self.trials.tree.is_searched_in_full(field.parent) and (field.is_enum or not self._is_strict):
            values += sampler.edges(field)
        reference = ordinary = self._anywhere(cursors, field, sampler.single(field))
        if ordinary and not ordinary.mismatches:
            self.kept[field] = [sampler.single(field, shift) for shift in range(len(ELEMENT_ORDER))]
        else:
            reference, values = self._without_ordinary(cursors[0], field, ordinary, values)
        if reference is None:
            self._check_writable(cursors[0], field)
            return
        self._record_result(field, reference)
        self._observe(field, reference)
        joined = JOINABLE_TEXTS[0] in values and self._beside([reference.cursor], field, "".join(JOINABLE_TEXTS))
        if joined and not joined.mismatches:
            values = [each for each in values if each not in JOINABLE_TEXTS]
        # Each value of a tag needs its own payload.
        find = self._anywhere if field.is_enum else self._beside
        for cursor in (each for each in cursors if field.name in each.plain):
            self._record_result(field, find([cursor, reference.cursor, *cursors], field, cursor.plain[field.name]))
        for value in [*values, *[None] * sampler.may_be_unset(field)]:
            attempt = find([reference.cursor, *cursors], field, value)
            self._record_result(field, attempt)
            if attempt and field.is_enum and self.seen:
                self.seen.add(self.trials.types.snapshot(attempt.trial.record))

    def _check_writable(self, cursor: Cursor, field: FieldNode) -> None:
        """Reports a field that no value gets through because the writer has a wrong name or type in it."""
        trials, value = self.trials, self.guesses.value(field, 1)
        error = trials.error_of(sample := cursor.having(field, value).whole()) if trials.mode.is_extended else None
        if error and is_slip(error) and not trials.error_of(sample, writes=False):
            trials.add_error(field, show_field(field, value), error, sample, "the writer raises on every value")

    def _without_ordinary(
        self, cursor: Cursor, field: FieldNode, ordinary: Attempt | None, untried: list[Any]
    ) -> tuple[Attempt | None, list[Any]]:
        """Returns the best attempt for a field whose ordinary value is rejected or lost, and the values left to try."""
        self.particular.add(field)
        attempts = self._other_values(cursor, field)
        survived = [each for each in attempts if not each.mismatches]
        self.kept[field] = values = [each.cursor.plain[field.name] for each in survived]
        if ordinary and not (field.is_text and self.turns_away(ordinary.cursor.whole(), ordinary.mismatches[0])):
            self._record_result(field, ordinary)
        if not survived:
            return ordinary or next(iter(attempts), None), untried if field.is_enum else []
        if field.is_text:  # with a format, it gets no edges, since it is rightly put into its standard form
            untried = [self._sampler.holding(field, [each for value in values for each in elements(field, value)])]
        return survived[0], untried

    def _other_values(self, cursor: Cursor, field: FieldNode) -> list[Attempt]:
        """Returns the attempts with the examples' values and guessed ones, until enough for a list have survived."""
        attempts: dict[str, Attempt] = {}
        own = [(each, each.plain[field.name]) for each in self.cursors[field.parent] if field.name in each.plain]
        guesses = self.guesses
        guessed = [] if self._sampler.supplied(field) else [*guesses.known(field), *guesses.others(cursor, field)]
        # An example's time may be zero, which shows no attribute. Ours does, as it comes back.
        ours = [(cursor, self._sampler.single(field))] * field.is_well_known
        for beside, value in [*ours, *own, *((cursor, each) for each in guessed)]:
            attempt = self.send(beside.having(field, value), field, guess=True)
            if attempt and attempt.mismatches and (respelled := attempt.mismatches[0].received) is not None:
                again = self.send(beside.having(field, respelled), field)
                attempt = again if again and not again.mismatches else attempt
            if attempt and attempt.cursor.plain[field.name] != field.zero:
                attempts.setdefault(repr(attempt.cursor.plain[field.name]), attempt)
            if sum(not each.mismatches for each in attempts.values()) == len(ELEMENT_ORDER):
                break
        return list(attempts.values())

    def turns_away(self, sample: Plain, mismatch: Mismatch) -> bool:
        """Tells if the converter takes only certain values in the field, and refuses this one without an exception."""
        # What comes back may be another field's value, or a constant that the converter puts in place of any.
        is_borrowed = any(value == mismatch.received for _, value in set_fields(self.trials.root, sample))
        keeps_others = any(each != mismatch.received for each in self.kept.get(mismatch.field, ()))
        return bool(mismatch.sent) and keeps_others and not (is_borrowed or is_damage(mismatch))

    def _open(self, field: FieldNode) -> None:
        """Finds valid sub-messages to vary: those of the examples, or else a guessed one."""
        sampler, cursors = self._sampler, self.cursors[field.parent]
        most = _MOST_CURSORS if self.trials.tree.is_searched_in_full(field.child) else _FEW_CURSORS
        kept: list[Cursor] = []
        attempts: list[Attempt | None] = []
        for child in _most_varied([child for cursor in cursors for child in cursor.children(field)])[:most]:
            for candidate in (child.lean(), child.alone(), child):
                attempts.append(attempt := self.send(candidate.outer(), field, guess=True))
                if attempt and not attempt.mismatches:
                    kept.append(candidate)
                    break
        for attempt in () if kept else self._guessed(field):
            attempts.append(attempt)
            if not attempt.mismatches:
                kept = list(attempt.cursor.children(field))
                break
        if (reference := min(filter(None, attempts), key=lambda each: bool(each.mismatches), default=None)) is None:
            if self._is_strict:
                self.report_refusal(next(cursors[0].having(field, self.guesses.value(field)).children(field)))
            self._check_writable(cursors[0], field)
            return
        self._record_result(field, reference)
        self._observe(field, reference)
        if kept:
            self.guesses.learn(field.parent, {field.name: reference.cursor.plain[field.name]})
            self.cursors[field.child], self.kept[field] = kept, [reference.cursor.plain[field.name]]
            if not field.is_repeated and (least := sampler.least(field.child)) != kept[0].plain:
                self._record_result(field, self._beside([reference.cursor, *cursors], field, least, guess=True))
            if sampler.may_be_unset(field):
                self._record_result(field, self._beside([reference.cursor, *cursors], field, None))

    def _guessed(self, field: FieldNode) -> Iterator[Attempt]:
        guesses, cursors, sampler = self.guesses, self.cursors[field.parent], self._sampler
        # A strict search sends each field alone, so it wants the least sub-message and not the likeliest.
        wants_least = self._is_strict and field.child in self.trials.tree.nodes
        first = sampler.single(field) if wants_least else guesses.value(field, 1)
        if attempt := self._anywhere(cursors, field, first, guess=True):
            yield attempt
        guessed = (sampler.holding(field, [each]) for each in guesses.messages(field.child))
        for value in chain(guesses.known(field), guessed):
            if other := self._beside(cursors[:2], field, value, guess=True):
                attempt = attempt or other
                least = self.least_accepted(next(other.cursor.children(field))) if wants_least else None
                yield (least and self.send(least.outer(), field)) or other
        if attempt is None and field.child in self.trials.tree.first_of_type:
            plain = guesses.repaired(next(cursors[0].having(field, first).children(field)), _MOST_REPAIRS)
            if plain is not None and (attempt := self._anywhere(cursors, field, sampler.holding(field, [plain]))):
                yield attempt

    def least_accepted(self, cursor: Cursor) -> Cursor:
        node, error_of = cursor.node, self.trials.error_of
        least = self._sampler.shrink(node, cursor.plain, lambda each: not error_of(cursor._replace(plain=each).whole()))
        return cursor._replace(plain=least)

    def _vary_list(self, field: FieldNode, inner: list[Cursor]) -> None:
        """Sends a list or a map of valid messages as a whole: distinct elements out of order, and then a repeat."""
        sampler, outer = self._sampler, self.cursors[field.parent]
        cursors, distinct, troubled = [inner[0].outer(), *outer], [], set(self.particular)
        varied = [self.distinct(inner[0], shift) for shift in ELEMENT_ORDER]
        for candidate in inner if varied[0] is inner[0] else varied:
            attempt = self.send(candidate.alone().outer(), field, guess=True)
            if attempt and not attempt.mismatches and candidate.plain not in distinct:
                distinct.append(candidate.plain)
                troubled.update(each.field for each in attempt.trial.mismatches)
            if len(distinct) == len(ELEMENT_ORDER):
                break
        if len(distinct) > 1 and (attempt := self._beside(cursors, field, sampler.holding(field, distinct))):
            self._record_result(field, attempt)
            # What survives in an element alone must also survive among others.
            for each in attempt.trial.mismatches:
                if field in each.field.holders and each.field not in troubled:
                    self._report(attempt, each)
        wholes = [each.plain[field.name] for each in outer if len(each.plain.get(field.name, ())) > int(field.is_list)]
        if distinct and (field.is_list or self._is_strict):
            wholes.append(sampler.container_edge(field, sampler.holding(field, distinct)))
        elif distinct and self.trials.mode.is_extended:  # one key, since a map keyed by a member would merge several
            wholes.append({edges(field.key)[0]: distinct[0]})
        for value in wholes:
            self._record_result(field, self._beside(cursors, field, value))

    def distinct(self, element: Cursor, shift: int) -> Cursor:
        """Returns an element that differs, for each `shift`, in every field that could be its key."""
        if self._is_strict and element.node not in self.trials.tree.nodes:
            return element._replace(plain=self.guesses.filled(element.node, 0, shift))
        varied = element
        for field in (each for each in element.node.fields.values() if not each.oneof or each.name in element.plain):
            if len(values := self.kept.get(field, [])) > 1:
                is_ordinary = field not in self.particular
                value = self._sampler.single(field, shift) if is_ordinary else values[shift % len(values)]
                varied = varied.having(field, value)
        # Elements that have nothing but sub-messages and arms are told apart by one of those.
        for field in element.node.fields.values() if self._is_strict and varied is element else ():
            if field.is_message and self.cursors.get(field.child):
                inner = self.distinct(self.cursors[field.child][0], shift)
                return element.having(field, self._sampler.holding(field, [inner.plain]))
            if len(values := self.kept.get(field, [])) > 1:
                return element.having(field, values[shift % len(values)])
        return varied

    def _record_result(self, field: FieldNode, attempt: Attempt | None) -> None:
        """Enters the best that a value achieved."""
        if attempt is None:
            return
        trials = self.trials
        if self._is_strict or attempt.cursor.plain.get(field.name) not in (None, field.zero):
            trials.tried.add(field)
            if not attempt.mismatches:
                trials.carried.add(field)
        for each in attempt.mismatches:
            if each.received is not None:
                # The reader may make up an id for a message without one, but must not replace one that was sent.
                record = attempt.trial.record
                twin = trials.record_of(attempt.cursor.whole()) if each.sent is None else record
                if trials.is_stamped(field, record, twin):
                    trials.stamped.add(field.declared)
                    continue
            if each.kind != "duplicated":
                self._report(attempt, each)
            # Even a field that the record has no place for matters if the reader cannot do without it.
            error = trials.error_of(attempt.trial.received, writes=False) if trials.mode.is_extended else None
            if error and trials.error_of(attempt.cursor.having(field, each.received).whole(), writes=False):
                trials.add_error(field, show_field(field, each.sent), error, attempt.cursor.whole(), UNREADABLE)

    def _report(self, attempt: Attempt, mismatch: Mismatch) -> None:
        sample, node = attempt.cursor.whole(), attempt.cursor.node
        troubled = {each.field for each in attempt.trial.mismatches}

        def context(plain: Plain) -> tuple[list[Any], bool]:
            fields = list(set_fields(self.trials.root, plain))
            tags = [value for each, value in fields if each.is_enum and each.parent is node]
            return tags, any(mismatch.field in each.holders for each, _ in fields)

        def is_fair(smaller: Plain, trial: Trial) -> bool:
            # A payload without its tag, or a message with nothing in it, could be lost for another reason.
            is_as_clean = all(each.field in troubled or each.sent is None for each in trial.mismatches)
            return is_as_clean and context(smaller) == context(sample)

        self.trials.report(sample, mismatch, is_fair)

    def _observe(self, field: FieldNode, attempt: Attempt) -> None:
        """Learns which attribute the field goes to, by leaving it out or, if it is needed, by sending another value."""
        if self.seen is None:
            return
        cursor, after = attempt.cursor, self.trials.types.snapshot(attempt.trial.record)
        for other in (None, *(each for each in self.kept.get(field, ()) if each != cursor.plain.get(field.name))):
            try:
                before = self.trials.snapshot_of(cursor.having(field, other).whole())
            except Exception:  # a rejection
                continue
            if not (self._is_strict and self._sampler.is_always_set(field)):
                self.seen.add(before)
            self.seen.add_effect(field, before, after, self.trials.snapshot_of(cursor.whole()))
            return
        self.seen.add(after)


def _most_varied(cursors: list[Cursor]) -> list[Cursor]:
    """Returns the cursors without repeats, first those that show something new."""
    ranked: dict[str, tuple[bool, Cursor]] = {}
    features: set[Any] = set()
    for cursor in cursors:
        ranked.setdefault(repr(cursor.plain), (cursor.features() <= features, cursor))
        features |= cursor.features()
    return [cursor for _, cursor in sorted(ranked.values(), key=lambda each: each[0])]
