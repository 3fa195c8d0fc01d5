"""The code that would close a gap. It is written on demand, since most gaps of a large run are never shown."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from protocov.analytics.measure.gaps import (
    Gap,
    LostData,
    UnseenValues,
    UntestedField,
    UntestedMethods,
    UntestedRpc,
    UnusedMessages,
    WeakSite,
)
from protocov.analytics.measure.rollups import Enums, classes_by_message
from protocov.analytics.model.items import Field, Message, Place
from protocov.analytics.model.packed import NO_TEXT, Packed
from protocov.analytics.model.run import Run
from protocov.analytics.suggest.builder_calls import BuilderCalls
from protocov.analytics.suggest.calls import Calls
from protocov.analytics.suggest.java_calls import JavaCalls
from protocov.analytics.suggest.problems import advice
from protocov.analytics.suggest.stock_calls import ProtoPlusCalls, StockCalls
from protocov.analytics.text import printable

DIALECTS: dict[str, type[Calls]] = {
    "builders": BuilderCalls,
    "stock": StockCalls,
    "proto-plus": ProtoPlusCalls,
    "java": JavaCalls,
}


class Snippets:
    def __init__(self, run: Run) -> None:
        self._classes = classes_by_message(run)
        self._enums = Enums(run)
        self._site_files = run.site_files
        self._calls = cache(self._calls_of)
        self._lines = cache(Packed.lines)

    def whole(self, gap: Gap) -> str:
        """Ready to run, with its imports. Empty if there is nothing to suggest."""
        if isinstance(gap, LostData):
            return gap.finding.script or _comments(
                "Fix the converter. Smallest input that shows the loss:", gap.finding.example
            )
        if isinstance(gap, UntestedRpc):
            return _comments(_rpc_advice(gap))
        snippets = (self._calls(message).snippet(self._statements(gap, message)) for message in _messages(gap))
        code = "\n\n".join(filter(None, snippets))
        return f"{_comments(advice(gap), 'A value to start from:')}\n{code}" if advice(gap) else code

    def first(self, gap: Gap) -> str:
        """One statement, on one line. Empty where a sentence of advice serves better."""
        if advice(gap):
            return ""
        statements = (each for message in _messages(gap) for each in self._statements(gap, message))
        return next(statements, "").replace(":\n    ", ": ").replace("\n", "; ")

    def code_at(self, place: Place) -> str:
        """That line of the project's own code, if the run has it."""
        lines = self._lines(self._site_files.get(place.path, NO_TEXT))
        return lines[place.line - 1].strip() if 0 < place.line <= len(lines) else ""

    def _statements(self, gap: Gap, message: Message) -> Iterator[str]:
        calls = self._calls(message)
        match gap:
            case UnusedMessages():
                yield from calls.use()
                for field in message.fields:
                    yield from (*calls.write(field), *calls.read(field), *self._unseen_values(calls, field))
            case UntestedField(field=field, missing=missing):
                yield from calls.write(field) if missing != ["read"] else ()
                yield from calls.read(field) if "read" in missing else ()
            case WeakSite(field=field):
                yield from calls.write(field)
            case UnseenValues(field=Field() as field):
                yield from self._unseen_values(calls, field)
            case UntestedMethods(kind="method", methods=methods):
                yield from (line for method in methods for line in calls.call(method)[:1])
            case UntestedMethods(owner=owner, methods=methods):
                lines = self._lines(owner.file.text)
                yield from (line for method in methods for line in calls.take_branches(method, lines))

    def _unseen_values(self, calls: Calls, field: Field) -> list[str]:
        values = self._enums.values_of(field)
        unseen = [value for value in values if value.tested is False]
        if [value.number for value in unseen] == [0] and "populated" in field.source.facts:
            unseen += [value for value in values if value.number][:1]  # or the line would only ever hold the default
        return calls.write_values(field, unseen) if unseen else []

    def _calls_of(self, message: Message) -> Calls:
        dialect = DIALECTS.get(message.schema.dialect, Calls)
        return dialect(message, self._classes[message.source, message.name])


def _messages(gap: Gap) -> list[Message]:
    match gap:
        case UnusedMessages():
            return gap.messages
        case UntestedField() | WeakSite() | UnseenValues() | UntestedMethods() if gap.message:
            return [gap.message]
    return []


def _rpc_advice(gap: UntestedRpc) -> str:
    request = f" with a {gap.rpc.request}" if gap.rpc.request else ""
    if gap.kind == "rpc":
        return f"Call {gap.rpc.name}{request} in a test, through a stub or on the servicer."
    return f"Call {gap.rpc.name}{request} that it must refuse, and assert on the status."


def _comments(*lines: str) -> str:
    return "\n".join(f"# {printable(line)}" for line in lines)
