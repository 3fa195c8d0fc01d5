"""The code that would close a finding. It is written on demand, since most of a large run's are never shown."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from protocov.analytics.findings.finding import Finding
from protocov.analytics.measure.rollups import classes_by_message
from protocov.analytics.model.items import Message, Place
from protocov.analytics.model.packed import NO_TEXT, Packed
from protocov.analytics.model.run import Run
from protocov.analytics.suggest.builder_calls import BuilderCalls
from protocov.analytics.suggest.calls import Calls, comments
from protocov.analytics.suggest.java_calls import JavaCalls
from protocov.analytics.suggest.stock_calls import DataclassCalls, ProtoPlusCalls, StockCalls

DIALECTS: dict[str, type[Calls]] = {
    "builders": BuilderCalls,
    "stock": StockCalls,
    "proto-plus": ProtoPlusCalls,
    "dataclass": DataclassCalls,
    "java": JavaCalls,
}


class Snippets:
    def __init__(self, run: Run) -> None:
        self._classes = classes_by_message(run)
        self._site_files = run.site_files
        self._calls = cache(self._calls_of)
        self._lines = cache(Packed.lines)

    def whole(self, finding: Finding) -> str:
        """Returns code that is ready to run, with its imports, or "" if there is nothing to suggest."""
        snippets = (calls.snippet(each.statements(calls)) for each, calls in self._with_calls(finding))
        code = finding.script or "\n\n".join(filter(None, snippets))
        return f"{comments(finding.advice, 'A value to start from:')}\n{code}" if finding.advice else code

    def first(self, finding: Finding) -> str:
        """Returns one statement on one line, or "" where a sentence of advice serves better."""
        if finding.advice:
            return ""
        statements = (line for each, calls in self._with_calls(finding) for line in each.statements(calls))
        return next(statements, "").replace(":\n    ", ": ").replace("\n", "; ")

    def code_at(self, place: Place) -> str:
        """Returns that line of the project's own code, if the run has it."""
        lines = self._lines(self._site_files.get(place.path, NO_TEXT))
        return lines[place.line - 1].strip() if 0 < place.line <= len(lines) else ""

    def _with_calls(self, finding: Finding) -> Iterator[tuple[Finding, Calls]]:
        return ((each, self._calls(each.message)) for each in finding.parts or [finding] if each.message)

    def _calls_of(self, message: Message) -> Calls:
        dialect = DIALECTS.get(message.schema.dialect, Calls)
        return dialect(message, self._classes[message.source, message.name])
