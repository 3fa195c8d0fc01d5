"""Finds the methods that never ran, and those with a branch that was not taken."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from protocov.analytics.measure.gaps import Gap, UntestedMethods
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.facts import OPERATIONS
from protocov.analytics.model.items import Message, Place

_OPERATION_RANK = {name: index for index, name in enumerate(OPERATIONS)}


def method_gaps(owner: Class, methods: Iterable[Method], message: Message | None) -> Iterator[Gap]:
    never_run, half_taken = [], []
    for method in methods:
        counts = method.hits.counts
        if counts["method"].missed:
            never_run.append(method)
        elif counts["branch"].missed and not _cannot_be_closed(method, message):
            half_taken.append(method)
    for kind, group in (("method", never_run), ("branch", half_taken)):
        if group:
            group.sort(key=lambda method: _OPERATION_RANK.get(method.operation, 0))
            in_code = Place(owner.file.path, group[0].line)
            yield UntestedMethods(
                kind=kind,
                source=owner.source,
                subject=owner.qualified,
                message_name=owner.message,
                place=message.place if message and message.line else in_code,
                sites=() if owner.generated else (in_code,),
                # Builders first, then the rest of the generated code, then the hand-written.
                weight=(sum((owner.generated, owner.is_builder)), len(group)),
                owner=owner,
                methods=group,
                message=message,
            )


def _cannot_be_closed(method: Method, message: Message | None) -> bool:
    """`build` cannot be made to refuse a message that has no required field."""
    return message is not None and method.name == "build" and not any(field.required for field in message.fields)
