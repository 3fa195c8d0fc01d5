"""The code that would close a gap. It is written on demand, since most gaps of a large run are never shown."""

from __future__ import annotations

from functools import cache

from protocov.analytics.measure.gaps import Gap, LostData, UnseenValues, UntestedField, UntestedMethods, UnusedMessage
from protocov.analytics.measure.rollups import classes_by_message
from protocov.analytics.model.items import Message
from protocov.analytics.model.packed import Packed
from protocov.analytics.model.run import Run
from protocov.analytics.suggest.builder_calls import BuilderCalls
from protocov.analytics.suggest.calls import Calls
from protocov.analytics.suggest.java_calls import JavaCalls
from protocov.analytics.suggest.stock_calls import StockCalls

DIALECTS: dict[str, type[Calls]] = {"builders": BuilderCalls, "stock": StockCalls, "java": JavaCalls}


class Snippets:
    def __init__(self, run: Run) -> None:
        self._classes = classes_by_message(run)
        self._calls = cache(self._calls_of)
        self._lines = cache(Packed.lines)

    def whole(self, gap: Gap) -> str:
        """Ready to run, with its imports. Empty if there is nothing to suggest."""
        if isinstance(gap, LostData):
            return f"# Fix the converter. Smallest input that shows the loss:\n# {gap.finding.example}"
        calls, statements = self._statements(gap)
        return calls.snippet(statements) if calls else ""

    def first(self, gap: Gap) -> str:
        """One statement, on one line."""
        _, statements = self._statements(gap, most_methods=1)
        if not statements:
            _, statements = self._statements(gap)
        return statements[0].replace(":\n    ", ": ").partition("\n")[0] if statements else ""

    def _statements(self, gap: Gap, most_methods: int | None = None) -> tuple[Calls | None, list[str]]:
        match gap:
            case UnusedMessage(message=message):
                calls = self._calls(message)
                return calls, calls.use()
            case UntestedField(message=message, field=field, missing=missing):
                calls = self._calls(message)
                writes = calls.write(field) if "written" in missing else []
                return calls, writes + (calls.read(field) if "read" in missing else [])
            case UnseenValues(message=Message() as message, field=field, unseen=unseen) if field:
                calls = self._calls(message)
                return calls, calls.write_values(field, unseen)
            case UntestedMethods(message=Message() as message, kind="method", methods=methods):
                calls = self._calls(message)
                return calls, [line for method in methods[:most_methods] for line in calls.call(method)[:1]]
            case UntestedMethods(message=Message() as message, owner=owner, methods=methods):
                calls, lines = self._calls(message), self._lines(owner.file.text)
                return calls, [line for method in methods[:most_methods] for line in calls.take_branches(method, lines)]
        return None, []

    def _calls_of(self, message: Message) -> Calls:
        dialect = DIALECTS.get(message.schema.dialect, Calls)
        return dialect(message, self._classes[message.source, message.name])
