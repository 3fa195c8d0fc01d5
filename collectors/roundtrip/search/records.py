"""Sends records that no message becomes, and checks that a mutable one serializes its values and not its history."""

from __future__ import annotations

import datetime
import enum
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from protocov.collectors.roundtrip.findings import EDIT_KINDS, PRESENCE_KINDS, Finding, SetupError
from protocov.collectors.roundtrip.records import snapshots
from protocov.collectors.roundtrip.records.annotations import allows_none, arms_of, container_of
from protocov.collectors.roundtrip.records.snapshots import Change, Items, Snapshot, build, is_empty, parts, show
from protocov.collectors.roundtrip.records.types import Attribute, RecordType
from protocov.collectors.roundtrip.records.variants import WITH_A_ZERO, Observations, Variant, Variants
from protocov.collectors.roundtrip.search.trials import UNREADABLE, Failure, Trials
from protocov.collectors.roundtrip.tracing import describe, is_deliberate, raised_by, where_raised, words_in
from protocov.collectors.roundtrip.values.compare import tells_zero_from_unset
from protocov.collectors.roundtrip.values.messages import Plain, set_fields, shorten, with_field
from protocov.collectors.roundtrip.values.tree import NO_VALUE, FieldNode, letters

_Maker = Callable[[], Any]
_Edit = tuple[str, str, str, Callable[[Any], object]]  # its attribute, its description, its kind, and how to do it
_SAYS_IT_IS_INTENDED = re.compile(r"(?i)support|implement|allow|deprecat|cannot|can't|must|should|need|require|missing")


class RecordSearch:
    def __init__(self, trials: Trials, seen: Observations) -> None:
        self._trials, self._seen = trials, seen
        self._tree, self._sampler, self._mode = trials.tree, trials.sampler, trials.mode
        self._snapshot = trials.types.snapshot
        self._rejections: list[tuple[str, object]] = []  # the path of each ordinary value that raised, and where

    def learn_supplied_values(self) -> None:
        """Finds what supplied values, as in `values={UUID: [...]}`, become in a message, which may have only those."""
        supplied, root = self._tree.options.values, self._trials.types.root
        wanted = [self._snapshot(each) for given in supplied.values() for each in given]
        sent: dict[str, list[dict[FieldNode, Any]]] = defaultdict(list)
        for variant in Variants(self._trials.types, self._seen, supplied).of(root) if root and supplied else ():
            if any(type(each) is type(variant.value) and each == variant.value for each in wanted):
                with suppress(Exception):  # an invented neighbour was refused; the search itself reports real errors
                    sent[variant.path].append(dict(self._written(variant.whole)))
        for path, messages in sent.items():
            named = self._tree.find(path, loosely=True)
            varying = [field for field, was in messages[0].items() if any(one.get(field) != was for one in messages)]
            for field in [named] if named else [each for each in varying if not each.is_message]:
                self._sampler.learned[field.short_path] = [each[field] for each in messages if field in each]

    def search(self, examples: list[Any]) -> None:
        trials, seen, named = self._trials, self._seen, self._trials.types.root
        made = next(iter(seen.smallest), None)
        if self._mode.is_strict and named and made and not issubclass(made.cls, named.cls):
            raise SetupError(f"from_proto returned a {made.cls.__name__}, but record={named.cls.__name__}.")
        for example in examples:
            self._send(example, None)
        variants, built = Variants(trials.types, seen, self._tree.options.values, self._sole_field), set()
        roots: list[RecordType] = list(seen.roots) or ([named] if named and self._mode.is_strict else [])
        for variant in (each for root in roots for each in variants.of(root)):
            is_repeat = not (variant.origin or self._mode.is_strict) and seen.was_made(variant.attribute, variant.value)
            if is_repeat or (variant.origin == "zero" and not self._mode.is_extended):
                continue
            try:
                record = build(variant.whole)
            except Exception:  # the record's own validation says that there is no such record
                continue
            built.add(variant.attribute)
            self._send(record, variant)
        for attribute, path in variants.paths.items() if self._mode.is_strict else ():
            is_untried = attribute not in seen.varied and attribute not in built
            if is_untried and not self._is_excused(self._named_field(path, attribute), path, "not_carried"):
                advice = f'Pass values={{"{path}": [...]}}, or ignore it.'
                raise SetupError(f"No value could be made for the record's {path}, and no field carries it. {advice}")

    def _send(self, record: Any, variant: Variant | None) -> None:
        """Round-trips a variant's record, or one of the user's examples."""
        sent = self._snapshot(record)  # as the record holds it, after its own validators
        try:
            back = self._snapshot(self._trials.there_and_back(record))
        except Exception as error:
            self._judge_error(record, sent, variant, error)
            return
        if variant and self._mode.is_extended:
            with suppress(Exception):  # it may refuse a record to compare with
                self._check_presence(variant, sent, back)
        path = variant.path if variant else ""
        for change in () if variant and variant.origin == "zero" else snapshots.losses(sent, back):
            # Changing one attribute may rightly void another, as a tag does its value. If what holds the attribute
            # is gone as a whole, that is a rejection without an exception.
            is_varied = not path or f"{change.path}.".startswith(f"{path}.")
            is_varied |= self._mode.is_strict and path.startswith(f"{change.path}.")
            # In a whole example an attribute may give way to a rival, or come back as another type that is as good.
            is_other = is_empty(change.received) or type(change.received) is not type(change.sent)
            gave_way = variant is None and is_other and change.attribute in self._seen.varied
            if is_varied and not gave_way and not self._seen.was_made(change.attribute, change.sent):
                with suppress(Exception):  # it refuses a record that would tell which field is at fault
                    self._judge_change(record, variant, sent, change)

    def _judge_change(self, record: Any, variant: Variant | None, sent: Any, change: Change) -> None:
        trials, varied = self._trials, variant.whole if variant else None
        field = self._arm_for(change.sent, self._field_of(varied, change.path, change.attribute))
        kind = self._kind(field, change)
        if not kind or self._is_excused(field, change.path, kind):
            return
        if field is None:
            is_expected = change.attribute in self._seen.volatile and not self._mode.is_strict
        elif field.declared in trials.stamped:
            is_expected = trials.is_stamped(field, record, record)
        else:
            # The writer refuses what the reader makes of the field, so an invented record that slips by is not valid.
            sample = with_field(trials.plain_of(record), field, self._sampler.single(field), trials.root)
            is_refused = field not in trials.tried and trials.error_of(sample)
            is_expected = bool(is_refused) and not trials.error_of(sample, writes=False)
        if not is_expected:
            self._add(field, kind, change, variant or sent, show(sent))

    def _kind(self, field: FieldNode | None, change: Change) -> str:
        """Returns the kind of finding, or "" for none."""
        _, attribute, sent, received = change
        if snapshots.is_float32_rounding(sent, received):
            return "precision_lost" if self._mode.keeps_every_kind else ""
        # An arm of a union that `from_proto` never makes has no field either.
        arms = self._seen.values.get(attribute, {}) if attribute else {}
        is_new_arm = attribute and isinstance(sent, Snapshot) and sent.type.cls not in arms
        if not field and (attribute not in self._seen.varied or is_new_arm):
            return "not_carried"
        # A default was filled in, which the search of messages has seen.
        values = [item for _, item in sent.items] if isinstance(sent, Items) and sent.cls is dict else [sent]
        if all(map(is_empty, values)) and sent is not False:
            return ""
        if isinstance(sent, Items) and isinstance(received, Items):
            gained = [entry for entry in received.items if entry not in sent.items]
            added = [entry.items[1] if received.cls is dict else entry for entry in gained]
            is_padded = all(is_empty(each) and (received.cls is dict or isinstance(each, Items)) for each in added)
            if gained and is_padded and len(received.items) == len(sent.items) + len(gained):
                return ""
            if 0 < len(received.items) < len(sent.items):
                return "truncated"
        return "dropped" if is_empty(received) else "changed"

    def _check_presence(self, variant: Variant, sent: Any, back: Any) -> None:
        """Reports an attribute that may be None or zero, and comes back as the other, though its field could tell."""
        attribute, is_none = variant.attribute, variant.value is None
        is_zero = _is_zero(variant.value) and not isinstance(variant.value, Snapshot)
        if attribute not in self._seen.varied or not ((is_none or is_zero) and any(snapshots.changes(sent, back))):
            return
        ours, theirs = (dict(snapshots.changes(*each)).get(attribute) for each in ((back, sent), (sent, back)))
        zero = theirs if is_none else ours
        is_optional = is_none or allows_none(attribute.hint) or attribute.hint is Any
        is_confused = is_optional and is_none == (ours is None) != (theirs is None)
        field = self._arm_for(zero, self._sole_field(variant.path, attribute)) if is_confused else None
        usual = (snapshots.with_attribute(variant.whole, attribute, e) for e in self._seen.values[attribute].values())
        if not (field and _is_zero(zero)) or all(field not in dict(self._written(each)) for each in usual):
            return  # what is lost is its holder, or any value under this tag
        if tells_zero_from_unset(field, zero) or (field, -1) in self._written(variant.whole):  # -1 for None
            kind, change = PRESENCE_KINDS[not is_none], Change(variant.path, attribute, ours, theirs)
            shown = f"{show(sent)} with {variant.path}={show(ours)}"  # `show` leaves out what is empty
            self._add(field, kind, change, variant.whole, shown, "the record tells None from zero")

    def _judge_error(self, record: Any, sent: Any, variant: Variant | None, error: Exception) -> None:
        whole, path, attribute, value, origin = variant or Variant(sent, "", value=sent)
        if variant and not origin:
            self._rejections.append((path, where_raised(error)))
        field, condition = self._named_field(path, attribute) if path else None, ""
        if self._mode.is_strict:
            is_required = value is None and field and self._sampler.is_always_set(field)
            if is_required or self._is_excused(field, path, "raised"):
                return
        elif not (self._mode.is_extended and (condition := self._why_no_rejection(record, variant, field, error))):
            return
        self._add(field, "raised", Change(path, attribute, value, error), whole, show(whole), condition)

    def _why_no_rejection(self, record: Any, variant: Variant | None, field: FieldNode | None, error: Exception) -> str:
        """Returns why an exception is a fault, or "" if the record may be invalid or is refused on purpose."""
        is_explicit = is_deliberate(error)
        records = snapshots.snapshots_in(variant.whole) if variant else ()
        is_valid = all(each.type in self._seen.smallest for each in records)
        is_ignored = variant and "raised" in self._tree.options.ignored_kinds([variant.path])
        if is_ignored or not (is_valid and where_raised(error)) or isinstance(error, NotImplementedError | SetupError):
            return ""
        _, _, attribute, value, origin = variant or Variant(None, "", origin="example")
        if variant and self._raises_anyway(variant, error):
            return ""
        try:
            written = self._trials.plain_of(record)
        except Exception:  # a writer may validate
            written = None
        if origin == "listed" and isinstance(value, enum.Enum | str):
            return "a member of the record's enum raises" if _is_forgotten(value, field, error, bool(written)) else ""
        if origin == "listed" and value is None:
            # An empty message is rightly refused, and a record cannot say "one of these".
            others = {*attribute.owner.attributes.values()} - {attribute} if attribute else ()
            has_more = written or not is_explicit or any(each.is_required for each in others)
            is_fault = bool(has_more) and not (field and field.oneof and is_explicit)
        elif origin == "awkward":
            is_extreme = isinstance(error, OverflowError) or (isinstance(value, int | float) and not 0 < value < 1)
            is_fault = not (is_explicit or is_extreme)
        else:  # a test may check that a bad record is refused
            is_valid = origin in ("listed", "example") or (origin == "zero" and isinstance(value, Items))
            is_fault = is_valid and not is_explicit
        return UNREADABLE if is_fault and written is not None else ""

    def _raises_anyway(self, variant: Variant, error: Exception) -> bool:
        """Tells if the rest of the record is invalid: it fails alike with an ordinary value, or no choice works."""
        whole, path, attribute, value, _ = variant
        if attribute is None:
            return False
        if (holder := path.rpartition(".")[0]) and (holder, where_raised(error)) in self._rejections:
            return True

        def failure_with(other: Any) -> object:
            record = snapshots.with_attribute(whole, attribute, other)
            again = raised_by(lambda: self._trials.there_and_back(build(record)))
            return again and where_raised(again)

        known = self._seen.values.get(attribute, {}).values()
        made = [each for each in known if repr(value) not in map(repr, (each, *parts(each)))]
        choices = [*type(value)] if isinstance(value, enum.Enum) else [True, False] if type(value) is bool else []
        is_choice = len(choices) > 1 and not any(map(container_of, arms_of(attribute.hint)))
        return where_raised(error) in map(failure_with, made) or (is_choice and None not in map(failure_with, choices))

    def _add(self, field: FieldNode | None, kind: str, change: Change, source: Any, shown: str, why: str = "") -> None:
        """Adds a failure. `source` is a variant, or the snapshot of a record that is not ours."""
        path, attribute, sent, received = change
        record, is_ordinary = (source.whole, not source.origin) if isinstance(source, Variant) else (source, True)
        error = received if kind == "raised" else None
        back = describe(error) if error else shorten(show(received), 160)
        finding = Finding(field.path if field else path or "(record)", kind, shorten(show(sent)), back, shown)
        self._trials.add(Failure(finding, field, None, record, attribute, sent, received, error, why, is_ordinary))

    def _is_excused(self, field: FieldNode | None, path: str, kind: str) -> bool:
        """Tells whether a finding is ignored, or says nothing new."""
        trials, names = self._trials, path.split(".")
        prefixes = [".".join(names[: at + 1]) for at in range(len(names))]
        fields = [field, *(self._tree.find(each, loosely=True) for each in prefixes if self._tree.has_options)]
        if any(each and (each.is_ruled_out or kind in each.ignored_kinds) for each in fields):
            return True
        known = [each for each in trials.failures.get(field.short_path if field else path, ()) if not each.condition]
        if self._mode.keeps_every_kind:
            is_known = any(each.record and not each.is_ordinary and each.finding.kind == kind for each in known)
        else:
            is_damaged = field is not None and field.declared in trials.damaged and kind not in EDIT_KINDS
            is_known = is_damaged or any(each.finding.kind not in PRESENCE_KINDS for each in known)
        return is_known or kind in self._tree.options.ignored_kinds(prefixes)

    def _named_field(self, path: str, attribute: Attribute | None) -> FieldNode | None:
        """Returns the field that carries an attribute: by its name or else, from what was observed, by its effect."""
        return self._tree.find(path, loosely=True) or (self._seen.field_of.get(attribute) if attribute else None)

    def _arm_for(self, value: Any, field: FieldNode | None) -> FieldNode | None:
        """Returns the arm of the field's oneof that takes a scalar of this type, since one attribute holds them all."""
        arms = [field, *field.rivals] if field else []
        scalars = [each for each in arms if not (each.is_enum or each.element.message_type)]
        fitting = (each for each in scalars if field in scalars and type(self._sampler.single(each)) is type(value))
        return next(fitting, field)

    def _sole_field(self, path: str, attribute: Attribute) -> FieldNode | None:
        """Returns the attribute's field, if that fills no other attribute and may be sent any value."""
        field = self._named_field(path, attribute)
        if field is None or self._sampler.supplied(field):
            return None
        return field if sum(each.owner is attribute.owner for each in self._seen.attributes_of(field)) <= 1 else None

    def _field_of(self, varied: Any, path: str, attribute: Attribute | None) -> FieldNode | None:
        """Returns the field of an attribute that was lost, which the reader may never have filled."""
        seen, named = self._seen, self._named_field(path, attribute)
        if attribute and not named:
            alike = (each for each in self._tree.fields() if letters(each.name) == letters(attribute.name))
            named = next((each for each in alike if attribute in seen.places_for(each)), None)
        if named and attribute not in seen.field_of and seen.attributes_of(named):
            named = None  # it is known to go to another attribute
        if named and not named.oneof:
            return named
        written = None
        if varied and attribute and attribute.name in (smallest := seen.smallest.get(attribute.owner, varied)).values:
            without = self._written(snapshots.with_attribute(varied, attribute, smallest.values[attribute.name]))
            changed = [each[0] for each in self._written(varied) if each not in without]
            # Of a sub-message that only this attribute brings, it is the holder that counts and not what is in it.
            outermost = (each for each in changed if dict(without).keys() >= set(each.holders))
            written = next((each for each in outermost if each.declared not in self._trials.stamped), None)
        # An attribute that holds a union has a field for each arm.
        is_arm = named and written and written.parent is named.parent and written.oneof == named.oneof
        return written if is_arm or not named else named

    def _written(self, record: Any) -> list[tuple[FieldNode, Any]]:
        return list(set_fields(self._tree.root, self._trials.plain_of(build(record))))

    def edit(self, before: Plain, after: Plain, least: Plain) -> None:
        """Edits each attribute of the record of one message towards that of another, before and after serializing."""
        trials = self._trials
        records = map(trials.there_and_back, map(trials.record_of, (before, after, least)))
        old, new, blank = map(self._snapshot, records)
        for name, attribute in old.type.attributes.items():
            if is_empty(old.values.get(name)) or not _is_writable(trials.record_of(before), attribute):
                continue
            for edit in _edits(attribute, old, new, blank, lambda: trials.record_of(after)):
                for history in ("", "serialize, ", "read every attribute, serialize, "):
                    with suppress(Exception):  # the record refuses the edit, or is invalid after it
                        self._check_edit(trials.record_of(before), history, edit, old, new)

    def _check_edit(self, record: Any, history: str, edit: _Edit, old: Snapshot, new: Snapshot) -> None:
        name, what, kind, apply = edit
        if history.startswith("read"):
            self._snapshot(record)
        if history:
            self._trials.plain_of(record)
        apply(record)
        # Serialized before it is read, since a getter may bring a cache up to date.
        results = [self._snapshot(self._trials.there_and_back(record)) for _ in range(2)]
        own = self._snapshot(record).values
        if what.endswith("in place") and own[name] == old.values[name]:
            return  # the getter handed out a copy
        expected = new.values[name] if what == f"set {name}" else None if kind == "not_cleared" else own[name]
        for back, ending in zip(results, ("serialize", "serialize twice"), strict=True):
            for other, was in old.values.items():
                now, meant = back.values.get(other), expected if other == name else was
                if other == name and now == was:
                    found = kind
                elif isinstance(now, Items) and isinstance(meant, Items) and len(now.items) > len(meant.items):
                    found = "duplicated"
                # Clearing an amount may rightly take its currency along, unless the record itself forgets it.
                elif is_empty(now) and not is_empty(meant) and (kind != "not_cleared" or is_empty(own.get(other))):
                    found = "dropped" if other == name else "erased"
                else:
                    continue
                field = self._named_field(other, old.type.attributes[other])
                if not self._is_excused(field, other, found):
                    example = f"parse a full message, {history}{what}, {ending}"
                    self._add(field, found, Change(other, None, meant, now), old, example)


def _is_forgotten(member: enum.Enum | str, field: FieldNode | None, error: Exception, is_written: bool) -> bool:
    """Tells if an enum's member raises because a mapping lacks it, and not on purpose or for want of its payload."""
    name, is_explicit = str(getattr(member, "name", member)), is_deliberate(error)
    words = {word for code, _ in where_raised(error) for word in words_in(code)}
    is_intended = is_explicit and _SAYS_IT_IS_INTENDED.search(str(error))
    is_quoted = any(str(each).lower() in str(error).lower() for each in (name, getattr(member, "value", name)))
    is_checked = is_written and is_explicit and any(word.endswith(letters(name)) for word in words)  # with its prefix
    declared = field.element.enum_type.values if field and field.element.enum_type else ()
    numbers = [each.number for each in declared if letters(each.name).endswith(letters(name))]  # in the schema
    if NO_VALUE.search(name) and not (name.upper() in ("NONE", "DEFAULT") and any(numbers)):
        return False
    if letters(name) in words or is_checked:
        return is_written and is_quoted and not (is_intended or "NoneType" in str(error))
    if declared and is_explicit and not numbers:  # no message could say it, and the writer tells so
        return False
    is_about_it = is_explicit or isinstance(error, LookupError | UnboundLocalError)
    is_about_it |= is_quoted and not isinstance(error, TypeError)  # "expected bytes" is about a payload
    return is_about_it and (bool(numbers) or not is_intended)


def _is_zero(value: Any) -> bool:
    """Tells whether it is what a reader makes of a field that is not set."""
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None) == datetime.datetime(1970, 1, 1)
    if isinstance(value, enum.Enum):
        return value.value == 0 and not NO_VALUE.search(value.name)
    return not value if isinstance(value, WITH_A_ZERO) else isinstance(value, Snapshot) and is_empty(value)


def _is_writable(record: Any, attribute: Attribute) -> bool:
    is_assigned = bool(attribute.setter) or attribute.getter == attribute.name
    # Each library has its own error for a frozen class.
    return is_assigned and not raised_by(lambda: attribute.write(record, attribute.read(record)))


def _edits(attribute: Attribute, old: Snapshot, new: Snapshot, blank: Snapshot, target: _Maker) -> Iterator[_Edit]:
    """Yields the edits of an attribute. `target` makes a record that has the new values."""
    name, read, write = attribute.name, attribute.read, attribute.write
    was, becomes = old.values[name], new.values.get(name)
    if becomes != was and becomes is not None:
        yield name, f"set {name}", "stale", lambda record: write(record, read(target()))
    if blank.values.get(name) != was:
        if callable(getattr(old.type.cls, f"clear_{name}", None)):
            yield name, f"clear {name}", "not_cleared", lambda record: getattr(record, f"clear_{name}")()
        if allows_none(attribute.hint) or attribute.hint is Any:
            yield name, f"clear {name}", "not_cleared", lambda record: write(record, None)
        if isinstance(was, Items):
            yield name, f"empty {name}", "not_cleared", lambda record: write(record, was.cls())
        elif isinstance(was, str | bytes | int | float):
            yield name, f"zero {name}", "not_cleared", lambda record: write(record, type(was)())
    if isinstance(was, Items):
        remove = "popitem" if was.cls is dict else "pop"
        yield name, f"remove an item of {name} in place", "stale", lambda record: getattr(read(record), remove)()
    elif isinstance(was, Snapshot) and isinstance(becomes, Snapshot) and was.type is becomes.type:
        differing = (was.type.attributes[key] for key in was.values if was.values[key] != becomes.values.get(key))
        if inner := next(differing, None):
            edit = f"set {name}.{inner.name} in place"
            yield name, edit, "stale", lambda record: inner.write(read(record), inner.read(read(target())))
