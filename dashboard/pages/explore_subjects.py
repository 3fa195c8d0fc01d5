"""Makes the frames that Explore charts: of a run's methods, or of its fields."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import pandas as pd
from markupsafe import Markup

from protocov.analytics.exports.columns import code_columns
from protocov.analytics.exports.csv_report import as_text
from protocov.analytics.exports.wording import fact_text
from protocov.analytics.model.facts import ERASURES, READS, WRITES, counter_title, facts_of
from protocov.analytics.model.items import Field
from protocov.analytics.model.sources import shared_code_counters
from protocov.dashboard import marks
from protocov.dashboard.grid import Grid, Number, Text
from protocov.dashboard.page import Download, PageRequest
from protocov.dashboard.pages.code import method_columns, methods_download
from protocov.dashboard.pages.code_rows import MadeRows
from protocov.dashboard.rows import Row
from protocov.dashboard.view import NO_PACKAGE, RunView
from protocov.dashboard.words import letters

_NAMES = ("package", "message", "field", "kind")
_NO_FIELD = "(no field)"


class Subject(ABC):
    """Holds a frame with a line for each row of the table and kind of use, and what that misses and covers."""

    noun: str
    kind: str  # what the heat map's columns are
    kinds: Sequence[str]
    size: str
    counted: str
    explanation = ""
    owners = "messages"  # what the rows belong to
    frame: pd.DataFrame
    short_names: dict[str, str]  # of the messages, and of the classes that belong to none

    @abstractmethod
    def __init__(self, view: RunView) -> None: ...

    @abstractmethod
    def label(self, row: int) -> str: ...

    @abstractmethod
    def link(self, request: PageRequest, row: int) -> str: ...

    @abstractmethod
    def grid(self, request: PageRequest, rows: list[int]) -> Grid[Any]: ...

    @abstractmethod
    def download(self, grid: Grid[Any]) -> Download: ...

    def page_link(self, request: PageRequest, message: str) -> str:
        return request.message_link(None, message)


class Methods(Subject):
    noun, kind, kinds = "methods", "accessor", (*WRITES, *READS, *ERASURES)

    def __init__(self, view: RunView) -> None:
        self._view = view
        made = view.kept(MadeRows)
        self._rows = [row for owner in view.classes.all for row in made.methods(owner)]
        self._sources = dict.fromkeys(each.source for each in view.classes.all)
        self._classes = {each.message or each.qualified: each for each in reversed(view.classes.all)}
        self.short_names = {name: each.message.rpartition(".")[2] or each.name for name, each in self._classes.items()}
        if not all(each.message for each in self._classes.values()):
            self.owners = "messages and other classes"
        counters = shared_code_counters(self._sources) or ["method"]
        counted, size = counters[0], "complexity" if "complexity" in counters else counters[0]
        self.counted, self.size = counter_title(counted).lower(), counter_title(size).lower()
        self.frame = _frame(
            (
                method.owner.file.package or NO_PACKAGE,
                method.owner.message or method.owner.qualified,
                method.field or _NO_FIELD,
                method.operation,
                at,
                row.searched,
                *counts[counted],
                counts[size].total,
            )
            for at, row in enumerate(self._rows)
            if (counts := (method := row.thing).hits.counts)[counted].total
        )

    def label(self, row: int) -> str:
        method = self._rows[row].thing
        return f"Builder.{method.display}" if method.owner.is_builder else method.display

    def link(self, request: PageRequest, row: int) -> str:
        method = self._rows[row].thing
        return request.method_link(method) or request.class_link(method.owner)

    def page_link(self, request: PageRequest, message: str) -> str:
        return super().page_link(request, message) or request.class_link(self._classes[message])

    def grid(self, request: PageRequest, rows: list[int]) -> Grid[Any]:
        columns = code_columns(self._sources, with_classes=False)
        return Grid(request, [self._rows[at] for at in rows], method_columns(request, self._sources), columns)

    def download(self, grid: Grid[Any]) -> Download:
        return methods_download(self._view, lambda: [row.thing for row in grid.ordered()])


class Fields(Subject):
    noun, kind, size, counted = "fields", "kind", "number of checks", "checks"
    explanation = "A field is checked for being written, read and so on. It is handled if no converter leaves it out."

    def __init__(self, view: RunView) -> None:
        self._view = view
        order = list(marks.SIGNS)
        fields = sorted(view.fields.all, key=lambda each: order.index(marks.of_item(view, each).state))
        self._rows = [Row(each, letters(each.qualified)) for each in fields]
        self.short_names = {each.owner: each.owner.removeprefix(f"{each.schema.package}.") for each in fields}
        self.frame = _frame(
            (
                *(field.schema.package or NO_PACKAGE, field.owner, field.name, fact, at, self._rows[at].searched),
                *(int(not holds), int(holds), 1),
            )
            for at, field in enumerate(fields)
            for fact, holds in self._facts(field).items()
            if holds is not None
        )
        present = set(self.frame["kind"])
        self.kinds = [
            name
            for name in (*(fact.name for fact in facts_of("field")), "reached", "handled", "survives")
            if name in present
        ]

    def _facts(self, field: Field) -> dict[str, bool | None]:
        """Returns a field's checks. Few tests serialize, so the wire counts only for a source that knows no more."""
        facts = (each for each in facts_of("field") if each.is_compared or each.name == "asserted")
        names = ("serialized", "parsed") if field.source.sees_only_wire else (each.name for each in facts)
        survives = {"lost": False, "survived": True}.get(self._view.trip_outcome(field)[0])
        ran = {site.fact("ran") for site in field.sites}
        reached = False if False in ran else True if ran == {True} else None
        handled = False if marks.omissions(self._view, field) else True if field.sites and field.tested else None
        known = {name: field.fact(name) for name in names}
        return known | {"reached": reached, "handled": handled, "survives": survives}

    def label(self, row: int) -> str:
        return self._rows[row].thing.name

    def link(self, request: PageRequest, row: int) -> str:
        return request.item_link(self._rows[row].thing)

    def grid(self, request: PageRequest, rows: list[int]) -> Grid[Any]:
        columns: list[Text[Field] | Number[Field]] = [
            Text("name", "Field", lambda each: each.qualified, request.item_link),
            Text("state", "Status", lambda each: request.mark(each).words, html=partial(_standing, request)),
            Number("sites", "Sites", lambda each: len(each.sites), is_minor=True),
        ]
        return Grid(request, [self._rows[at] for at in rows], columns)

    def download(self, grid: Grid[Any]) -> Download:
        def text() -> str:
            facts = [each.name for each in facts_of("field")]
            columns = ["source", "message", "field", "sites", *facts, "round_trip"]
            rows = [
                [
                    *(field.source.name, field.owner, field.name, len(field.sites)),
                    *(fact_text(field, fact) for fact in facts),
                    self._view.trip_outcome(field)[0] or "n/a",
                ]
                for field in (row.thing for row in grid.ordered())
            ]
            return pd.DataFrame([map(as_text, row) for row in rows], columns=columns).to_csv(index=False)

        return Download("fields.csv", text)


def _standing(request: PageRequest, field: Field) -> Markup:
    return Markup('<span class="mark {0.state}">{0.sign}</span> {0.words}').format(request.mark(field))


def _frame(lines: Iterable[tuple[object, ...]]) -> pd.DataFrame:
    frame = pd.DataFrame(lines, columns=[*_NAMES, "row", "searched", "missed", "covered", "size"])
    return frame.astype(dict.fromkeys(_NAMES, "category") | {"searched": "object"})
