"""Finds the function to look at for a finding, which may be a helper of the converter that the user named."""

from __future__ import annotations

import functools
import inspect
import linecache
import re
import traceback
from collections.abc import Callable
from contextlib import suppress
from types import CodeType
from typing import Any, NamedTuple

from protocov.collectors.roundtrip.calls import Call, calls_made, constants_in, names_in
from protocov.collectors.roundtrip.drafts import Drafting, build, changes, drafts_in, is_empty, parts
from protocov.collectors.roundtrip.ledger import Entry
from protocov.collectors.roundtrip.search import Search
from protocov.collectors.roundtrip.shrink import leaves, replaced
from protocov.collectors.roundtrip.tree import Slot, letters


class Culprit(NamedTuple):
    filename: str
    line: int


def function_name(function: Any) -> str:
    """As `module:function`."""
    while isinstance(function, functools.partial):
        function = function.func
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{getattr(named, '__module__', None) or 'builtins'}:{named.__qualname__}"


def culprit(search: Search, entry: Entry, is_own: Callable[[str], object]) -> Culprit | None:
    """`is_own` tells the project's files by their names."""
    if entry.error:
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(entry.error.__traceback__)]
        return next((Culprit(*each) for each in reversed(frames) if is_own(each[0])), None)
    converter = search.converter
    try:
        if entry.draft:
            sample = converter.plain_of(record := build(entry.draft))
        else:
            record = converter.record_of(sample := entry.sample or {})
        blames_reader = _is_readers_fault(search, entry, record)
        with calls_made() as calls:
            converter.record_of(sample) if blames_reader else converter.plain_of(record)
    except Exception:  # it converted the same input a moment ago
        return None
    own = [call for call in calls.functions.values() if is_own(call.code.co_filename) and call.code.co_name[0] != "<"]
    slot = entry.slot
    own = own or [call for call in calls.functions.values() if is_own(call.code.co_filename)]
    if not own:
        return None
    code = max(own, key=lambda call: _closeness(call, slot)).code if slot else own[0].code
    return Culprit(code.co_filename, _line_naming(code, slot.name if slot else entry.finding.field.rpartition(".")[2]))


def holders(search: Search, entry: Entry, drafting: Drafting) -> list[Any] | None:
    """What the record holds because the sample has the field. None if the converter cannot do without the field."""
    if entry.slot is None or entry.sample is None:
        return None
    without = replaced(search.tree.root, entry.sample, entry.slot, None)
    try:
        before, after, again = (
            drafting.snapshot(search.converter.record_of(each)) for each in (without, entry.sample, entry.sample)
        )
    except Exception:
        return None
    volatile = {owner for owner, _ in changes(after, again) if owner}
    return [value for owner, value in changes(before, after) if owner not in volatile]


def _is_readers_fault(search: Search, entry: Entry, record: Any) -> bool:
    """It is, if the value never reached the record, or reached it as it later came back."""
    slot, drafting = entry.slot, Drafting(None)
    if slot is None or entry.finding.kind in ("duplicated", "stale", "not_cleared", "erased"):
        return False
    if entry.draft:  # the writer's, unless it wrote the field and the reader then left the attribute empty
        is_written = any(each is slot for each, _ in leaves(search.tree.root, search.converter.plain_of(record)))
        return is_written and (entry.finding.kind == "dropped" or entry.owner in _volatile(search, record, drafting))
    if entry.sent is None:  # the reader's, if the field's own attribute has a value that was never sent
        values = [each for draft in drafts_in(drafting.snapshot(record)) for each in draft.values.items()]
        return any(letters(name) == letters(slot.name) and not is_empty(value) for name, value in values)
    held = holders(search, entry, drafting)
    return held == [] or any(_has_already(value, entry.received, drafting) for value in held or ())


def _has_already(attribute: Any, received: Any, drafting: Drafting) -> bool:
    if isinstance(received, list | dict):
        return bool(drafting.snapshot(received) == attribute)
    return received is not None and any(type(each) is type(received) and each == received for each in parts(attribute))


def _volatile(search: Search, record: Any, drafting: Drafting) -> set[Any]:
    first, second = (drafting.snapshot(search.converter.there_and_back(record)) for _ in range(2))
    return {owner for owner, _ in changes(first, second)}


def _closeness(call: Call, slot: Slot) -> tuple[bool, int, bool]:
    """The converter of a message handles one, and names many of its fields."""
    names = {*names_in(call.code), *(each for each in constants_in(call.code) if type(each) is str)}
    words = {letters(re.sub("^(get|set|has|add_all|add|put_all|put)_|_(list|map)$", "", name)) for name in names}
    named = sum(letters(name) in words for name in slot.node.slots)
    handles = slot.node.descriptor.full_name in call.messages
    return handles and named > 0, named, handles


def _line_naming(code: CodeType, name: str) -> int:
    """The first line of the function's body that names the field, or else its `def`."""
    lines = sorted({line for _, _, line in code.co_lines() if line and line > code.co_firstlineno})
    start = code.co_firstlineno
    with suppress(OSError, TypeError):
        source, _ = inspect.getsourcelines(code)
        start += next((at for at, text in enumerate(source) if text.lstrip().startswith("def ")), 0)
    pattern = re.compile(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9_])", re.IGNORECASE)
    body = (line for line in lines if line > start)
    return next((line for line in body if pattern.search(linecache.getline(code.co_filename, line))), start)
