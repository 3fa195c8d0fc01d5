"""Holds what the hooks know of a message and its fields, and the facts that they put in the journal.

Nothing here holds a message, a class or a descriptor, so that tracing keeps nothing alive.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Self
from weakref import ref

from protocov.collectors.probe import journal
from protocov.collectors.probe.fields.traced_files import PB2, TracedFile
from protocov.collectors.probe.origins import Caller
from protocov.collectors.probe.runtime import Drop, Steps

READS = ("get", "has", "count", "contains")
WRITES = ("set", "add", "put", "merge")
SKIPPED = "skipped"  # it was given None
FETCHED = "fetched"  # a container or a sub-message, which another line may write
FILLED = "filled"  # what it fetched was written, perhaps by another line

seen: set[Any] = set()  # the accesses of this test that are not in `numbers` yet
muted = False
stage: Callable[[], str] | None = None  # under `mutate`, tells what is running while no test is
by_class: dict[int, Any] = {}  # each TracedMessage, by its class's id
# For each access, the numbers in the journal of the facts that follow from it. Most tests repeat earlier ones.
numbers: dict[Any, list[int]] = {}
_on_wire: dict[tuple[str, tuple[str, ...]], dict[Any, list[int]]] = {}  # the same, by source and operations first
note_again = journal.current.update
_MOST_NUMBERS = 200_000  # a program that makes code or classes as it runs has no end of them


class TracedField:
    """Each runtime has a subclass, which knows how to look into its messages."""

    def __init__(self, owner: TracedMessage, name: str, is_list: bool, is_map: bool, holds_messages: bool) -> None:
        self.owner, self.name = owner, name
        self.is_list, self.is_map, self.holds_messages = is_list, is_map, holds_messages
        self.is_composite = holds_messages or is_list or is_map
        self.write_operation = "put" if is_map else "set"
        self.is_plain_container = False  # it holds a list or a dict of Python's own
        self.is_plain = not self.is_composite  # a true value is all that there is to know: it is set, and is no enum
        self.opaque = False  # it holds a well-known type, whose own fields do not count
        self.enum = ""  # the full name of its type, if that is an enum
        self.enum_file: TracedFile | None = None
        self.enum_numbers: dict[str, int] = {}

    def value_in(self, message: Any) -> Any:
        raise NotImplementedError

    def is_set_in(self, message: Any) -> bool:
        """Returns whether the field would go on the wire."""
        raise NotImplementedError

    def is_dropped_by(self, drop: Drop) -> bool:
        return (self.owner.name, self.name) == (drop.message, drop.field)

    def elements(self, value: Any) -> Any:
        return value.values() if self.is_map else value if self.is_list else (value,)

    def note(self, operation: str, caller: Caller, populated: bool, steps: Steps = ()) -> None:
        access = (self, operation, caller, populated, steps)
        if known := numbers.get(access):
            note_again(known)
        elif access not in seen:
            seen.add(access)
            if self.owner.file and not muted:
                known = list(map(journal.note, self._facts(self.owner.file, operation, caller, populated, steps)))
                if not stage:
                    numbers[access] = known

    def _facts(
        self, file: TracedFile, operation: str, caller: Caller, populated: bool, steps: Steps
    ) -> Iterable[journal.Fact]:
        field = (file.key, self.owner.name, self.name)
        if operation in (SKIPPED, FETCHED, FILLED):
            yield "site", *field, operation, False, "", *(caller.position or ()), *steps
            return
        # What a builder's accessor did follows from its lines.
        if not file.of_builders:
            yield *field, operation, caller.origin
        if populated:
            yield *field, "populated", ""
        if caller.position and operation in READS + WRITES:
            direction = "read" if operation in READS else "write"
            during = stage() if stage and not journal.test else ""
            yield "site", *field, direction, populated, during, *caller.position, *steps

    def note_idle(self, how: str, caller: Caller, steps: Steps = ()) -> None:
        """Records that a line ran, though it may neither write nor read. `how` is SKIPPED, FETCHED or FILLED."""
        if caller.position:
            self.note(how, caller, False, steps)

    def note_enum(self, values: Any, source: str = PB2) -> None:
        if muted or self.enum_file is None:
            return
        scope = self.enum_file.key if source == PB2 else source
        for value in values:
            number = self.enum_numbers.get(value) if isinstance(value, str) else value
            if isinstance(number, int):
                journal.note((scope, self.enum, int(number)))


class TracedMessage(dict[str, TracedField]):
    """Holds the fields of one class, by name. Each runtime has a subclass, whose constructor fills them in."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, cls: Any) -> None:
        identity = id(cls)
        self.cls = ref(cls, lambda _: by_class.pop(identity, None))
        self.name = ""
        self.file: TracedFile | None = None  # None if the message does not count

    @classmethod
    def of(cls, message: Any) -> Self:
        fields: Self | None = by_class.get(id(type(message)))
        if fields is None:
            fields = by_class[id(type(message))] = cls(type(message))
        return fields

    def spelled(self, name: Any) -> TracedField | None:
        """proto-plus lets `type` stand for the field that it has renamed to `type_`."""
        return self.get(name) or self.get(f"{name}_")

    def note_used(self) -> None:
        if known := numbers.get(self):
            note_again(known)
        elif self.file and not muted:
            numbers[self] = [journal.note((self.file.key, self.name, "", "", ""))]


def note_on_wire(found: set[TracedField | TracedMessage], source: str, operations: tuple[str, ...]) -> None:
    """Records that these fields were serialized or parsed, and that these messages were used."""
    if muted:
        return
    known = _on_wire.setdefault((source, operations), {})
    for each in found.difference(known):
        owner = each.owner if isinstance(each, TracedField) else each
        key = owner.file and (owner.file.key if source == PB2 else source)
        facts = [("", "")] if each is owner else [(each.name, operation) for operation in operations]
        known[each] = [journal.note((key, owner.name, *fact, "")) for fact in facts if key]
    note_again(*map(known.__getitem__, found))


def forget_test() -> None:
    seen.clear()
    if len(numbers) + sum(map(len, _on_wire.values())) > _MOST_NUMBERS:
        forget_facts()


def forget_facts() -> None:
    """Has every fact go through the journal again, as a new journal or a new value of `muted` needs."""
    numbers.clear()
    _on_wire.clear()
    seen.clear()
