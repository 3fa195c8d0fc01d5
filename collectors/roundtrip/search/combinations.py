"""Sends together the values that survived alone, for the losses that need a second field, or a long value."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from protocov.collectors.roundtrip.findings import PRESENCE_KINDS
from protocov.collectors.roundtrip.records.snapshots import build, snapshots_in, with_attribute
from protocov.collectors.roundtrip.records.types import members_of
from protocov.collectors.roundtrip.search.fields import FieldSearch
from protocov.collectors.roundtrip.tracing import blame, names_in, where_raised
from protocov.collectors.roundtrip.values.compare import ORDER_KINDS, Mismatch
from protocov.collectors.roundtrip.values.messages import Cursor, Plain, set_fields, show_field, values_in
from protocov.collectors.roundtrip.values.samples import most_arms, one_arm_each
from protocov.collectors.roundtrip.values.tree import MEANS_ABSENT, NO_VALUE, FieldNode, MessageNode, letters, words

_WHOLE_MESSAGE_ROUNDS = 6  # of edges, which is as many as most types have
_MOST_LEFT_OUT = 100  # leaving each field out in turn is quadratic
_EVERY_DEPTH = 100  # more than any tree has
# Shorter lengths are passed by the edges. Longer lists take too long to send, and longer text is a log, cut on purpose.
_TEXT_LENGTHS, _LIST_LENGTHS, _MESSAGE_LIST_LENGTHS = range(300, 10_000), range(3, 10_001), range(3, 1025)
# A flag that is named so says whether other fields count.
_GUARDS = {"has", "use", "enable", "enabled", "include", "with", "valid", "present", "set", "ok", "success"}
_GUARDS |= {"found", "exists"}
_HARMLESS = {*ORDER_KINDS, *PRESENCE_KINDS}  # a list that only suffers these may yet be cut
_Setting = tuple[FieldNode, Any]  # a field and its value
_Switch = list[_Setting]  # the settings of a flag, an enum or a oneof


class Combinations:
    def __init__(self, fields: FieldSearch) -> None:
        self._fields, self._trials, self._sampler = fields, fields.trials, fields.trials.sampler
        self._kept = {field: values for field, values in fields.kept.items() if values}
        usual = (each for each in self._kept if self._trials.mode.is_strict and each not in fields.particular)
        self._edges = {e: self._sampler.edges(e) for e in usual if self._sampler.supplied(e) or not e.is_message}

    def search(self) -> None:
        tree, mode = self._trials.tree, self._trials.mode
        nodes = [each for each in tree.nodes if self._fields.cursors.get(each) and tree.is_searched_in_full(each)]
        for node in nodes if mode.is_strict or mode.is_extended else ():
            self._all_fields(node) if mode.is_strict else self._each_switch(node)
            self._long_values(node)
        for edge in range(-1, _WHOLE_MESSAGE_ROUNDS) if mode.is_strict and len(tree.nodes) > 1 else ():
            self._send(partial(self.full, tree.root, _EVERY_DEPTH, edge + 1, edge))

    def full(self, node: MessageNode, depth: int = 1, arm: int = 0, edge: int = -1, shift: int = 0) -> Cursor:
        """Returns a message with each field that survived, and sub-messages `depth` deep.

        A field is at its edge of that index if it has so many, and otherwise has an ordinary value.
        """
        cursor = self._fields.cursors[node][0]
        for field in one_arm_each(filter(self._kept.__contains__, node.fields.values()), arm):
            if not self._fields.cursors.get(field.child if field.is_message else None):  # type: ignore[arg-type]
                edges, kept = self._edges.get(field, []), self._kept[field]
                cursor = cursor.having(field, edges[edge] if 0 <= edge < len(edges) else kept[shift % len(kept)])
            elif depth:
                # Nested oneofs advance at their own pace, so that arms meet in different combinations.
                inner_arm, inner_edge = arm // 2 if field.oneof else arm, edge if depth > 1 else -1
                inner = self.full(field.child, depth - 1, inner_arm, inner_edge, shift + 1)
                cursor = cursor.having(field, self._sampler.holding(field, [inner.plain]))
        return cursor

    def _switches(self, node: MessageNode) -> Iterator[_Switch]:
        arms: dict[str, _Switch] = {}
        for field in filter(self._kept.__contains__, node.fields.values()):
            if field.oneof:
                arms.setdefault(field.oneof, []).append((field, self._kept[field][0]))
            if field.is_enum or field.is_flag:
                is_free_flag = field.is_flag and not self._sampler.supplied(field)
                values = [False, True] if is_free_flag else self._sampler.edges(field)
                yield [(field, value) for value in values]
            elif field.is_text and not field.is_repeated and self._trials.mode.is_extended and self._fields.seen:
                members = (one for each in self._fields.seen.attributes_of(field) for one in members_of(each.hint))
                yield [(field, text) for each in members if type(text := getattr(each, "value", each)) is str]
        yield from arms.values()

    def _all_fields(self, node: MessageNode) -> None:
        """Sends all fields with each edge, each setting of a switch, and each field left out."""
        for arm in range(most_arms(node)):
            chosen = [node.fields[name] for name in self.full(node, 0, arm).plain if node.fields[name] in self._kept]
            varied = [each for each in chosen if (each.oneof or not arm) and not each.is_enum]
            for edge in range(-1, max((len(self._edges.get(each, ())) for each in varied), default=0)):
                self._send(partial(self.full, node, 1, arm, edge))
        optional = [each for each in node.fields.values() if each in self._kept and each not in self._fields.needed]
        optional = [each for each in optional if self._sampler.may_be_unset(each)]
        settings = [each for switch in self._switches(node) for each in switch if not each[0].oneof or each[0].is_enum]
        settings += [(each, None) for each in optional[:_MOST_LEFT_OUT] if len(optional) > 2]
        full = self.full(node)
        for field, value in settings:
            self._send(partial(full.having, field, value))

    def _send(self, make: Callable[[], Cursor]) -> None:
        """Reports every mismatch. A field that raises must not hide the rest, so it is then sent without that field."""
        previous = None
        while (sample := make().whole()) != previous:
            trial = self._trials.send(sample)
            if not isinstance(trial, Exception):
                for mismatch in trial.mismatches:
                    self._trials.report(sample, mismatch)
                return
            self._report_error(sample, trial)
            previous = sample

    def _report_error(self, sample: Plain, error: Exception) -> None:
        trials, place = self._trials, (type(error), where_raised(error)[-1:], str(error)[:10])

        def raises_alike(candidate: Plain) -> bool:
            other = trials.error_of(candidate)
            return other is not None and (type(other), where_raised(other)[-1:], str(other)[:10]) == place

        smallest = self._sampler.shrink(trials.root, sample, raises_alike)
        error = trials.error_of(smallest) or error
        everything = list(set_fields(trials.root, smallest))
        innermost = [each for each in everything if not any(each[0] in other.holders for other, _ in everything)]
        unusual = [(field, value) for field, value in innermost if value not in self._kept.get(field, ())]
        if not (suspects := unusual or innermost):  # it converted the same message a moment ago
            trials.add_error("(message)", "{}", error, {})
            return
        field, value = blame(error, suspects) or suspects[-1]
        self._fields.report_error(field, value, error, smallest)
        if self._edges.get(field) and (unusual or field.is_enum):
            self._edges[field] = []
        else:
            self._kept.pop(field, None)

    def _each_switch(self, node: MessageNode) -> None:
        """Finds a field that survives under one setting of a flag, an enum or a oneof, and is lost under another."""
        switches = list(filter(None, self._switches(node)))
        # A sub-message may hold only flags, or be read under the test for another of its type.
        parts = [each for each in node.fields.values() if each in self._kept and not (each.oneof or each.is_repeated)]
        parts = [one for one in parts if one.has_only_flags or (one.is_message and sum(map(one.is_like, parts)) > 1)]
        if not (switches or parts) or not (full := self._accepted(node)):
            return
        for field in parts:
            self._compare_settings(full, [(field, full.plain.get(field.name)), (field, None)])
        quiet = full
        for field in (switch[0][0] for switch in switches):
            quiet = quiet.having(field, self._fields.cursors[node][0].plain.get(field.name))
        for cursor in (quiet, full) if len(switches) > 1 else (quiet,):
            for switch in switches:
                self._compare_settings(cursor, switch)

    def _accepted(self, node: MessageNode) -> Cursor | None:
        """Returns a message with as many of the node's fields as the converter accepts together."""
        full, cursor = self.full(node), self._fields.cursors[node][0]
        if not self._trials.error_of(full.whole()):
            return full
        for name, value in full.plain.items():
            fuller = cursor.having(node.fields[name], value)
            cursor = cursor if self._trials.error_of(fuller.whole()) else fuller
        return cursor if cursor.plain else None

    def _compare_settings(self, cursor: Cursor, switch: _Switch) -> None:
        trials, own, node = self._trials, {field for field, _ in switch}, cursor.node
        results: list[tuple[_Setting, Plain, dict[FieldNode, Mismatch]]] = []
        for field, value in switch:
            sample = cursor.having(field, value).whole()
            trial = trials.send(sample, twice=False)
            if isinstance(trial, Exception):
                continue
            lost = {each.field: each for each in trial.mismatches if each.kind not in PRESENCE_KINDS and each.sent}
            if lost.keys().isdisjoint(field.lineage):
                results.append(((field, value), sample, lost))
        candidates = {field for _, _, lost in results for field in lost if own.isdisjoint(field.lineage)}
        losing = {one: {at for at, each in enumerate(results) if each[2].keys() & one.lineage} for one in candidates}
        losing = {field: found for field, found in losing.items() if len(found) < len(results)}
        for field, found in sorted(losing.items(), key=lambda each: each[0].serial):
            setting, sample, lost = results[min(found)]
            kept_sample = next(each[1] for at, each in enumerate(results) if at not in found)
            # Each payload of a tag is lost where another one survives.
            is_payload = any(other - found and found - other for other in losing.values())
            is_new = field in lost and field in trials.carried and field.declared not in trials.damaged | trials.stamped
            is_inside = any(each.parent is node for each in field.lineage)
            is_suspect = is_new and is_inside and not is_payload
            if is_suspect and self._is_exception(setting, field, len(found) / len(results), sample):
                self._report_conditional(setting, lost[field], sample, kept_sample)

    def _is_exception(self, setting: _Setting, lost: FieldNode, share: float, sample: Plain) -> bool:
        """Tells if the field counts in general, unlike an error's text. It is lost under `share` of the settings."""
        switch, value = setting
        if not (switch.is_flag or switch.is_enum or switch.oneof):
            is_twin = switch.is_message and lost.is_like(switch) and lost.parent is switch.parent
            return share <= 0.5 and (is_twin if value is None else switch.has_only_flags or switch.is_text)
        if switch.is_flag and not switch.oneof:
            named = set(words(switch.name))
            beside = next(each for each in lost.lineage if each.parent is switch.parent)
            is_about_it = (named - {"is"}) & set(words(beside.name))
            return not is_about_it and named.isdisjoint(MEANS_ABSENT if value else _GUARDS)
        name = switch.element.enum_type.values_by_number[value].name if switch.is_enum else switch.name
        if NO_VALUE.search(name) or share > 0.5:
            return False
        # Of two settings, the exception is the one that the code names.
        named_in_code = (each for call in self._fields.guesses.calls(sample) for each in names_in(call.code))
        is_named = (each.isupper() and letters(name).endswith(letters(each)) for each in named_in_code)
        return share < 0.5 or not switch.is_enum or any(is_named)

    def _report_conditional(self, setting: _Setting, mismatch: Mismatch, sample: Plain, kept: Plain) -> None:
        """Reports the loss if only one of the two functions has the condition. If both have, it is their contract."""
        trials, field, seen = self._trials, mismatch.field, self._fields.seen
        is_one_sided = bool(trials.held(sample, field))
        for attribute in seen.places_for(field) if seen and not is_one_sided else ():
            with suppress(Exception):  # there is no such record
                holder = next(each for each in snapshots_in(trials.snapshot_of(kept)) if each.type is attribute.owner)
                record = with_attribute(trials.snapshot_of(sample), attribute, holder.values[attribute.name])
                written = trials.plain_of(build(record))  # one attribute may stand for both fields
                is_one_sided |= all(values_in(written, each) == values_in(sample, each) for each in (field, setting[0]))

        def has_setting(candidate: Plain, _: object) -> bool:
            return values_in(candidate, setting[0]) == values_in(sample, setting[0])

        if is_one_sided:
            trials.report(sample, mismatch, has_setting, f"when {setting[0].name} is {show_field(*setting)}")

    def _long_values(self, node: MessageNode) -> None:
        """Sends each list, map and text longer than the limits that the converter's code names."""
        trials, start = self._trials, self._fields.cursors[node][0]
        kept = (each for each in node.fields.values() if each in self._kept and not self._sampler.supplied(each))
        fields = [e for e in kept if (e.is_repeated or e.is_text) and _HARMLESS.issuperset(trials.kinds(e.short_path))]
        limits: set[int] = set()
        for arm in range(most_arms(node) if any(each.oneof for each in fields) else 1) if fields else ():
            full = self.full(node, 1, arm) if arm else self._accepted(node) or start
            calls = self._fields.guesses.calls(full.whole())
            limits.update(*(call.length_limits() for call in calls))
        for field in fields:
            # If the converter refuses the longest, it may still cut one that it accepts.
            for value in self._longer_than(field, sorted(limits, reverse=True)):
                attempt = self._fields.send(start.having(field, value), field, guess=True)
                for each in attempt.mismatches if attempt else ():
                    is_cut = each.kind == "truncated" and any(abs(len(each.received) - one) <= 1 for one in limits)
                    if attempt and ((is_cut and len(each.received) > 2) or (each.kind == "changed" and field.is_text)):
                        trials.add_mismatch(attempt.cursor.whole(), each, "past a limit in the code")

    def _longer_than(self, field: FieldNode, limits: list[int]) -> Iterator[Any]:
        """Yields values that are just longer than the two largest limits that suit the field, the shorter first."""
        sampler, is_ordinary = self._sampler, field not in self._fields.particular
        lengths = _MESSAGE_LIST_LENGTHS if field.is_message else _LIST_LENGTHS
        for limit in [each for each in limits if each in lengths and field.is_repeated][1::-1]:
            if field.is_message:
                element = self._fields.cursors[field.child][0]
                yield sampler.holding(field, [self._fields.distinct(element, at).plain for at in range(limit + 1)])
            elif is_ordinary:
                yield sampler.holding(field, [sampler.element(field, at) for at in range(limit + 1)])
            elif field.is_list:
                yield (self._kept[field][0] * (limit + 1))[: limit + 1]
        for limit in [each for each in limits if each in _TEXT_LENGTHS and field.is_text and is_ordinary][1::-1]:
            text = "x" * (limit + 1)
            yield sampler.holding(field, [text if isinstance(sampler.element(field, 0), str) else text.encode()])
