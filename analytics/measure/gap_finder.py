"""Finds what is untested in a run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from protocov.analytics.measure.gaps import Gap, LostData, UnseenValues, UntestedField, UntestedMethods, UnusedMessage
from protocov.analytics.measure.rollups import Enums, classes_by_message
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.facts import FACTS, MAIN_COUNTERS, OPERATIONS
from protocov.analytics.model.items import NOWHERE, EnumValue, Field, Message, Place
from protocov.analytics.model.run import Run

_OPERATION_RANK = {name: index for index, name in enumerate(OPERATIONS)}


class GapFinder:
    """With `operations`, only the gaps that one of those would close."""

    def __init__(self, run: Run, operations: Iterable[str] = ()) -> None:
        self.run = run
        self.operations = frozenset(operations)
        self.classes = classes_by_message(run)

    def gaps(self) -> Iterator[Gap]:
        if not self.operations:
            yield from self._losses()
            yield from self._enum_values()
        messages = {}
        for message in self.run.messages():
            messages[message.source, message.name] = message
            yield from self._fields(message) if message.used else self._unused(message)
        for owner in self.run.classes():
            generated_from = messages.get((owner.source, owner.message))
            if generated_from is None or generated_from.used:
                yield from self._methods(owner, generated_from)

    def _losses(self) -> Iterator[Gap]:
        declared = {field.qualified: field for field in self.run.fields()}
        for verdict, finding in self.run.losses():
            field = declared.get(finding.declared)
            yield LostData(
                kind="lost",
                source=field.source if field else None,
                subject=f"{verdict.message}.{finding.field}",
                message_name=verdict.message,
                place=field.place if field else NOWHERE,
                verdict=verdict,
                finding=finding,
            )

    def _unused(self, message: Message) -> Iterator[Gap]:
        classes = self.classes[message.source, message.name]
        methods = [method for owner in classes for method in self._wanted(owner) if method.never_ran]
        # Without methods, its fields are all that an operation could be about.
        has_wanted_fields = not classes and any(map(self._missing_facts, message.fields))
        if methods or has_wanted_fields or not self.operations:
            yield UnusedMessage(
                kind="message",
                source=message.source,
                subject=message.name,
                message_name=message.name,
                place=message.place,
                weight=(len(message.fields),),
                message=message,
                methods=methods,
            )

    def _fields(self, message: Message) -> Iterator[Gap]:
        for field in message.fields:
            if missing := self._missing_facts(field):
                was_set = any(field.fact(name) for name in ("written", "serialized", "parsed"))
                is_unseen_arm = field.oneof and missing != ["read"] and not was_set
                yield UntestedField(
                    kind="oneof_arm" if is_unseen_arm else "field",
                    source=message.source,
                    subject=field.qualified,
                    message_name=message.name,
                    place=field.place,
                    weight=(len(missing),),
                    message=message,
                    field=field,
                    missing=missing,
                )

    def _missing_facts(self, field: Field) -> list[str]:
        facts = field.source.evidence(MAIN_COUNTERS["field"])
        if self.operations:
            facts = [name for name in facts if self.operations.intersection(FACTS[name].operations)]
        return [name for name in facts if field.fact(name) is False]

    def _enum_values(self) -> Iterator[Gap]:
        enums = Enums(self.run)
        holders: dict[EnumValue, tuple[Message, Field]] = {}
        for message in self.run.messages():
            for field in message.fields:
                if field.value_kind == "enum" and (values := enums.values_of(field)):
                    holders.setdefault(values[0], (message, field))
        for values in enums.by_schema.values():
            if unseen := [value for value in values if value.tested is False]:
                holder, held_in = holders.get(values[0], (None, None))
                yield UnseenValues(
                    kind="enum_value",
                    source=unseen[0].source,
                    subject=unseen[0].owner,
                    place=unseen[0].place,
                    weight=(len(unseen),),
                    values=values,
                    unseen=unseen,
                    message=holder,
                    field=held_in,
                )

    def _methods(self, owner: Class, message: Message | None) -> Iterator[Gap]:
        never_run, half_taken = [], []
        for method in self._wanted(owner):
            counts = method.hits.counts
            if counts["method"].missed:
                never_run.append(method)
            elif counts["branch"].missed and not _cannot_be_closed(method, message):
                half_taken.append(method)
        for kind, methods in (("method", never_run), ("branch", half_taken)):
            if methods:
                methods.sort(key=lambda method: _OPERATION_RANK.get(method.operation, 0))
                yield UntestedMethods(
                    kind=kind,
                    source=owner.source,
                    subject=owner.qualified,
                    message_name=owner.message,
                    place=message.place if message and message.line else Place(owner.file.path, methods[0].line),
                    # Builders first, then the rest of the generated code, then the hand-written.
                    weight=(sum((owner.generated, owner.is_builder)), len(methods)),
                    owner=owner,
                    methods=methods,
                    message=message,
                )

    def _wanted(self, owner: Class) -> list[Method]:
        if not self.operations:
            return owner.methods
        return [method for method in owner.methods if method.operation in self.operations]


def _cannot_be_closed(method: Method, message: Message | None) -> bool:
    """`build` cannot be made to refuse a message that has no required field."""
    return message is not None and method.name == "build" and not any(field.required for field in message.fields)
