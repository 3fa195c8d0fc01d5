"""The search from the proto side: message -> record -> message."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from protocov.collectors.roundtrip import blame
from protocov.collectors.roundtrip.findings import Finding
from protocov.collectors.roundtrip.ledger import Entry
from protocov.collectors.roundtrip.plain import UNSET, Plain, show_field
from protocov.collectors.roundtrip.samples import with_field, without_field
from protocov.collectors.roundtrip.shrink import leaves, shrink
from protocov.collectors.roundtrip.tree import Node, Slot
from protocov.collectors.roundtrip.trials import Trials

Observer = Callable[[Any, Slot | None, Callable[[], Any]], None]

_WHOLE_MESSAGE_ROUNDS = 6
# Leaving each field out in turn is quadratic, so a very wide message gets this many tries.
_MOST_LEFT_OUT = 100


class ProtoSide:
    def __init__(self, trials: Trials, observe: Observer | None) -> None:
        self.trials = trials
        self.sampler = trials.sampler
        self.root = trials.root
        self.ledger = trials.ledger
        self.observe = observe

    def search(self) -> bool:
        """Small messages first, so that the first failure is mostly the smallest. False if none converts at all."""
        tree, reached = self.sampler.tree, []
        for node in tree.nodes:
            is_reachable = not node.above or (node.above.node in reached and self.sampler.is_opened(node.above))
            if is_reachable and self._settle_base(node):
                reached.append(node)
        for node in reached:
            self._each_field_alone(node)
        for node in reached:
            if tree.is_thorough_at(node):
                self._fields_together(node)
        if len(reached) > 1:
            for edge in range(-1, _WHOLE_MESSAGE_ROUNDS):
                self._until_it_converts(self.root, partial(self.sampler.filled, self.root, edge, 0, True, edge + 1))
        return bool(reached)

    def _settle_base(self, node: Node) -> bool:
        """Pins the fields without which the converter raises, so that the others can still be tried."""
        sampler = self.sampler
        error = self._try(node, sampler.base(node), node.above)
        if error is None:
            return True
        usable = [slot for slot in node.slots.values() if not slot.barred]
        candidates = [sampler.filled(node, deep=deep, arm=arm) for arm in (0, 1) for deep in (False, True)]
        candidates += [with_field(sampler.base(node), slot, sampler.single(slot)) for slot in usable]
        working = next((each for each in candidates if self._error(node, each) is None), None)
        if working is None:
            self._report_hopeless(node, error)
            return False
        for slot in (node.slots[name] for name in working):
            smaller = without_field(working, slot.name)
            if sampler.is_pinned(slot):
                continue
            if needed := self._error(node, smaller):
                slot.pinned = True
                self._report_error(slot, None, needed, sampler.embed(node, smaller))
            else:
                working = smaller
        if self._error(node, sampler.base(node)) is None:
            return True
        # What is missing lies deeper, inside a field that was just pinned.
        for slot in (node.slots[name] for name in working):
            if slot.is_message:
                for inner, _ in leaves(slot.child, working[slot.name]) if slot.has_presence else ():
                    inner.pinned = True
        return self._error(node, sampler.base(node)) is None

    def _report_hopeless(self, node: Node, error: Exception) -> None:
        sampler = self.sampler
        filled = sampler.filled(node)
        sample = sampler.embed(node, filled)
        error = self._error(node, filled) or error
        fallback = (node.above, sampler.single(node.above)) if node.above else None
        if culprit := blame.blame(error, list(leaves(node, filled))) or fallback:
            self._report_error(*culprit, error, sample)
        if node.above:
            sampler.left_out.add(node.above)
        elif not self.ledger.entries():  # nothing could be checked, so no ignore can make this a pass
            field, sent = (culprit[0].path, show_field(*culprit)) if culprit else ("(message)", "any message")
            self._add_error(field, None, sent, error, sample)

    def _each_field_alone(self, node: Node) -> None:
        sampler = self.sampler
        base = sampler.base(node)
        for slot in node.slots.values():
            if slot in sampler.left_out:
                continue
            self.ledger.tried.add(slot)
            alone = [] if sampler.is_opened(slot) else [sampler.single(slot)]  # else tried as its child's base
            for value in alone + [sampler.several(slot)] * (slot.is_list or slot.is_map):
                sample = with_field(base, slot, value)
                if error := self._try(node, sample, slot):
                    self._explain_error(sampler.embed(node, sample), error)
                    break

    def _fields_together(self, node: Node) -> None:
        sampler, slots = self.sampler, list(node.slots.values())
        oneofs = [slot.oneof for slot in slots if slot.oneof]
        for arm in range(max(map(oneofs.count, oneofs), default=1)):
            self._until_it_converts(node, partial(sampler.filled, node, arm=arm))
            # An enum's values come one at a time below, beside ordinary values that could be lost with them.
            chosen = (node.slots[name] for name in sampler.filled(node, arm=arm))
            varied = [slot for slot in chosen if (slot.oneof or not arm) and not slot.is_single_enum]
            for edge in range(max((len(sampler.edges(slot)) for slot in varied), default=0)):
                self._until_it_converts(node, partial(sampler.filled, node, edge, arm=arm))
        for slot in slots:
            switches = slot.is_single_enum or (slot.has_presence and sampler.edges(slot)[:1] == [False])
            for value in sampler.edges(slot) if switches else [sampler.several(slot)] * bool(slot.oneof):
                self._until_it_converts(node, partial(self._filled_with, slot, value))
        optional = [slot for slot in slots if not sampler.is_pinned(slot)]
        for slot in optional[:_MOST_LEFT_OUT] if len(optional) > 2 else ():
            self._until_it_converts(node, partial(self._filled_with, slot, None))

    def _filled_with(self, slot: Slot, value: Any) -> Plain:
        filled = self.sampler.filled(slot.node)
        if value is None:
            return without_field(filled, slot.name)
        avoided = slot in self.sampler.left_out or slot in self.sampler.ordinary_only
        return filled if avoided else with_field(filled, slot, value)

    def _until_it_converts(self, node: Node, make: Callable[[], Plain]) -> None:
        """One raising field must not hide the rest, so the sample is made again without it."""
        sample = make()
        while error := self._try(node, sample, None):
            self._explain_error(self.sampler.embed(node, sample), error)
            sample, previous = make(), sample
            if sample == previous:
                return

    def _try(self, node: Node, plain: Plain, cause: Slot | None) -> Exception | None:
        """Sends one sample and reports its differences. Returns what the converter raised."""
        sample = self.sampler.embed(node, plain)
        self.ledger.samples += 1
        trial = self.trials.send(sample, twice=cause is None or cause.is_list or cause.is_map)
        if isinstance(trial, Exception):
            return trial
        if self.observe:
            self.observe(trial.record, cause, partial(self.trials.converter.record_of, sample))
        for difference in trial.differences:
            self.trials.report(sample, difference)
        return None

    def _error(self, node: Node, plain: Plain) -> Exception | None:
        trial = self.trials.send(self.sampler.embed(node, plain))
        return trial if isinstance(trial, Exception) else None

    def _explain_error(self, sample: Plain, error: Exception) -> None:
        sampler, place = self.sampler, blame.place(error)

        def raises_alike(candidate: Plain) -> bool:
            other = self._error(self.root, candidate)
            return other is not None and blame.place(other) == place

        smallest = shrink(sampler, self.root, sample, raises_alike)
        error = self._error(self.root, smallest) or error
        everything = list(leaves(self.root, smallest))
        suspects = [(slot, value) for slot, value in everything if not slot.pinned or value != sampler.single(slot)]
        suspects = [each for each in suspects if not sampler.is_pinned(each[0])] or suspects or everything
        if not suspects:  # it converted the same message a moment ago
            self._add_error("(message)", None, "{}", error, {})
            return
        holders = {holder for slot, _ in suspects for holder in slot.holders}
        suspects = [each for each in suspects if each[0] not in holders]
        slot, value = blame.blame(error, suspects) or suspects[-1]
        self._report_error(slot, value, error, smallest)
        raises_when_ordinary = value == sampler.single(slot) and not slot.is_single_enum
        if (slot in sampler.ordinary_only or raises_when_ordinary) and not sampler.is_pinned(slot):
            sampler.left_out.add(slot)
        sampler.ordinary_only.add(slot)

    def _report_error(self, slot: Slot, value: Any, error: Exception, sample: Plain) -> None:
        if value is None and slot.oneof:  # no arm is at fault: the converter needs any one of them
            path = slot.path.removesuffix(slot.name) + slot.oneof
            if "raised" not in slot.ignored_kinds and not self.ledger.kinds(path):
                self._add_error(path, None, UNSET, error, sample)
        elif self.ledger.wants(slot, "raised"):
            self._add_error(slot.path, slot, show_field(slot, value), error, sample)

    def _add_error(self, path: str, slot: Slot | None, sent: str, error: Exception, sample: Plain) -> None:
        finding = Finding(path, "raised", sent, blame.describe(error), self.trials.show(sample))
        self.ledger.add(Entry(finding, slot, sample, error=error))
