"""Sets a message's fields against what can be done with them."""

from __future__ import annotations

from html import escape
from typing import NamedTuple

from markupsafe import Markup

from protocov.analytics.measure.rollups import MessageRollup, grouped
from protocov.analytics.model.code import Method
from protocov.analytics.model.facts import ERASURES, READS, WRITES
from protocov.analytics.model.items import EnumValue, Field
from protocov.analytics.text import listing
from protocov.dashboard import marks
from protocov.dashboard.page import Page, PageRequest
from protocov.dashboard.pages.calls import calls_of
from protocov.dashboard.schema_text import short_type

_ACCESSES = {"Write": WRITES, "Read": READS, "Erase": ERASURES}
_WIRE = ("serialized", "parsed")
_PROOFS = ("populated", "asserted")
# What can be done to a field of a class that has no accessors.
_DIRECT_OPERATIONS = {
    "singular": {"set", "get", "clear"},
    "repeated": {"add", "set", "get", "count", "remove", "clear"},
    "map": {"put", "get", "count", "contains", "remove", "clear"},
}
_MARKS = {
    "covered": "✓",
    "missed": "✗",
    "tests": "T",
    "inferred": "✓?",
    "lost": "lost",
    "ignored": "ignored",
    "noted": "note",
    "untried": "not tried",
}


class _MatrixCell(NamedTuple):
    state: str
    title: str
    link: str = ""
    detail: str = ""

    def html(self) -> str:
        mark = _MARKS[self.state] + (f"<small>{self.detail}</small>" if self.detail else "")
        link = f' href="{escape(self.link)}"' if self.link else ""
        return f'<td><a class="mark {self.state}"{link} title="{escape(self.title)}">{mark}</a>'


class _MatrixRow(NamedTuple):
    field: Field
    cells: Markup
    type: str
    type_link: str
    enum_values: list[EnumValue]


class Matrix:
    def __init__(self, request: PageRequest, rollup: MessageRollup) -> None:
        self.request = request
        self.rollup = rollup
        self.source = rollup.message.source
        methods = (method for each in rollup.classes for method in each.methods)
        self.methods = grouped(methods, lambda method: (method.field, method.operation))

    def page(self) -> Page:
        request, message = self.request, self.rollup.message
        # A oneof's arms stand together, where its first arm is declared.
        blocks = grouped(message.fields, lambda field: field.oneof or field)
        cells = {field: self._cells(field) for block in blocks.values() for field in block}
        present = {operation for each in cells.values() for operation in each}
        groups = {
            name: shown
            for name, members in (_ACCESSES | {"Wire": _WIRE, "Proof": (*_PROOFS, "survives")}).items()
            if (shown := [each for each in members if each in present])
        }
        operations = [operation for each in groups.values() for operation in each]
        main = request.render(
            "message",
            message=message,
            counts=self.rollup.counts,
            groups=groups,
            operations=operations,
            lines=[self._line(field, own, operations) for field, own in cells.items()],
            states={cell.state for own in cells.values() for cell in own.values()},
            classes=self.rollup.classes,
            holders=request.view.fields_by_type.get((self.source, message.name), ()),
        )
        return Page(message.name, main + calls_of(request, message), [("Messages", request.link("messages"))])

    def _line(self, field: Field, cells: dict[str, _MatrixCell], operations: list[str]) -> _MatrixRow:
        return _MatrixRow(
            field,
            Markup("".join([cells[each].html() if each in cells else "<td>" for each in operations])),
            short_type(field),
            self.request.type_link(field),
            self.request.view.enums.values_of(field),
        )

    def _cells(self, field: Field) -> dict[str, _MatrixCell]:
        origins = {
            operation: {use.detail for use in uses}
            for operation, uses in grouped(field.uses, lambda use: use.operation).items()
        }
        cells = {}
        for operation in (*WRITES, *READS, *ERASURES):
            if methods := self.methods.get((field.name, operation)):
                cells[operation] = self._method_cell(methods, origins.get(operation, set()))
            elif operation in origins or operation in self._direct_operations(field):
                cells[operation] = self._fact_cell(field, operation, origins.get(operation, set()))
        for fact in _WIRE:
            if field.fact(fact) is not None:
                cells[fact] = self._fact_cell(field, fact, origins.get(fact, set()))
        for fact in _PROOFS:
            if (holds := field.fact(fact)) is not None:
                mark = marks.of_truth(holds, f"{fact}: {'yes' if holds else 'no'}")
                cells[fact] = _MatrixCell(mark.state, mark.words, self.request.item_link(field))
        if self.request.view.is_tripped(self.source):
            cells["survives"] = self._trip_cell(field)
        return cells

    def _direct_operations(self, field: Field) -> set[str]:
        if self.rollup.classes or "written" not in self.source.facts:
            return set()
        if "populated" not in self.source.facts:  # its uses were read from the code, so only the direction is told
            return {name for name, fact in (("set", "written"), ("get", "read")) if field.fact(fact) is False}
        return _DIRECT_OPERATIONS[field.label] | ({"has"} if field.has_presence else set())

    def _method_cell(self, methods: list[Method], origins: set[str]) -> _MatrixCell:
        missed = [each for each in methods if not marks.entered(each).covered]
        ran = len(methods) - len(missed)
        # A setter can run and refuse its value, and set_field can write without any setter.
        is_guessed = self.source.infers and "indexed" not in self.source.facts
        if not (origins or (ran and is_guessed)):
            state = "missed"
        else:
            state = "inferred" if is_guessed and "application" not in origins else "covered"
        named = missed or methods
        title = (
            f"{'Never run' if missed else 'Run'}: {listing([f'{each.owner.name}.{each.display}' for each in named], 4)}"
        )
        link = self.request.method_link(named[0]) or self.request.class_link(named[0].owner)
        return _MatrixCell(state, title, link, f"{ran}/{len(methods)}" if state != "missed" and missed else "")

    def _fact_cell(self, field: Field, operation: str, origins: set[str]) -> _MatrixCell:
        if not origins:
            return _MatrixCell("missed", f"{operation}: never")
        if origins == {"tests"}:
            return _MatrixCell("tests", f"{operation}: by test code only", self.request.item_link(field))
        state = "inferred" if origins == {"inferred"} else "covered"
        return _MatrixCell(state, f"{operation}: yes", self.request.item_link(field))

    def _trip_cell(self, field: Field) -> _MatrixCell:
        outcome, verdicts = self.request.view.trip_outcome(field)
        state = "covered" if outcome == "survived" else outcome or "untried"
        return _MatrixCell(state, marks.trip_sentence(outcome, verdicts), self.request.item_link(field))
