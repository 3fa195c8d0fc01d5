"""Recognizes a value that comes back in another spelling that its annotation allows: `x` as `[x]`, a UUID as text."""

from __future__ import annotations

import typing
from collections.abc import Iterator
from typing import Any

from protocov.collectors.audit.halves import classes_in
from protocov.collectors.roundtrip.drafts import Collection, Draft, class_of, is_empty, losses
from protocov.collectors.roundtrip.hints import arms_of, container_of


def is_other_spelling(hint: Any, sent: Any, received: Any) -> bool:
    classes = {class_of(sent), class_of(received)}
    return len(classes) == 2 and any(classes <= union for union in _unions(hint)) and _say_the_same(sent, received)


def _unions(hint: Any) -> Iterator[set[Any]]:
    """The classes of the annotation's arms, and of the arms of its items."""
    yield {container_of(each) or each for each in classes_in(hint)}
    for arm in filter(container_of, arms_of(hint)):
        for argument in typing.get_args(arm):
            yield from _unions(argument)


def _say_the_same(sent: Any, received: Any) -> bool:
    if isinstance(sent, Draft) and isinstance(received, Draft):  # a record's class is part of what it says
        return False
    if isinstance(received, str) and not isinstance(sent, int | float | Draft | Collection):
        return str(sent) == received
    return any(_are_equal(sent, each) for each in _sole_content(received)) or any(
        _are_equal(each, received) for each in _sole_content(sent)
    )


def _are_equal(sent: Any, received: Any) -> bool:
    return all(_say_the_same(ours, theirs) for _, _, ours, theirs in losses(sent, received))


def _sole_content(value: Any) -> list[Any]:
    """The one thing that a list or a record holds, if it holds only one."""
    held = []
    if isinstance(value, Draft):
        held = [each for each in value.values.values() if not is_empty(each)]
    elif isinstance(value, Collection) and value.cls is not dict:
        held = value.items
    return held if len(held) == 1 else []
