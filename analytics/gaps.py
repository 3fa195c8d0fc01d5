"""What is untested, ranked by what it would cost to be wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from protocov.analytics.builder_calls import BuilderCalls
from protocov.analytics.calls import Calls, JavaCalls, StockCalls
from protocov.analytics.line_status import method_lines
from protocov.analytics.patterns import matcher
from protocov.analytics.run import OPERATIONS, READS, WRITES
from protocov.analytics.run_format import unpack
from protocov.analytics.tables import Row, Tables, grouped, rows
from protocov.analytics.text import plural

KINDS = {
    "lost": "Data lost in a round trip",
    "message": "Messages never used",
    "field": "Fields never written or never read",
    "oneof_arm": "Oneof arms never seen",
    "enum_value": "Enum values never seen",
    "method": "Methods never run",
    "branch": "Branches half taken",
}
_CALLS: dict[str, type[Calls]] = {"python": BuilderCalls, "pb2": StockCalls, "jacoco": JavaCalls}
# Writers first: a wrong one loses data.
_OPERATION_RANK = {name: index for index, name in enumerate(OPERATIONS)}


@dataclass(frozen=True, kw_only=True)
class Gap:
    kind: str
    source: str
    subject: str
    message: str
    problem: str
    path: str
    line: int
    weight: int  # larger comes first within a kind
    items: list[str] = field(default_factory=list)  # the methods or enum values that it groups
    call: Callable[[], str] = str  # made on demand, since most gaps of a large run are never shown


def find_gaps(run: Tables, messages: Sequence[str] = (), operations: Sequence[str] = ()) -> list[Gap]:
    gaps = list(_Finder(run, frozenset(operations)).gaps())
    if messages:
        # As in `report --class`, a pattern may leave out the package.
        matches = matcher([*messages, *(f"*.{pattern}" for pattern in messages)])
        enums = (
            set(run.fields["type_name"][[matches(name) for name in run.fields["message"]]])
            if len(run.fields)
            else set()
        )
        gaps = [
            gap
            for gap in gaps
            if matches(gap.message or gap.subject) or (gap.kind == "enum_value" and gap.subject in enums)
        ]
    order = {kind: index for index, kind in enumerate(KINDS)}
    return sorted(
        gaps, key=lambda gap: (order[gap.kind], -gap.weight, gap.message or gap.subject, gap.line, gap.subject)
    )


class _Finder:
    def __init__(self, run: Tables, operations: frozenset[str]) -> None:
        self.run = run
        self.operations = operations
        self.messages = {(each["source"], each["name"]): each for each in rows(run.messages)}
        self.fields = grouped(run.fields, "source", "message")
        self.methods: dict[tuple[str, str], list[Row]] = {}
        for method in run.method_rows:
            self.methods.setdefault((method["source"], method["message"]), []).append(method)
        self.calls = cache(self._calls)
        self.source_lines = cache(self._source_lines)

    def gaps(self) -> Iterator[Gap]:
        if not self.operations:
            yield from self._losses()
            yield from self._enum_values()
        for key, message in self.messages.items():
            if message["used"]:
                yield from self._fields(key)
            else:
                yield from self._unused(key)
        for key, methods in self.methods.items():
            if key not in self.messages or self.messages[key]["used"]:
                yield from self._methods(key, methods)

    def _losses(self) -> Iterator[Gap]:
        declared = {each["qualified"]: each for fields in self.fields.values() for each in fields}
        for each in rows(self.run.findings):
            field = declared.get(each["declared"], {"source": "", "proto_path": "", "line": 0})
            through = f" by {each['record']}" if each["record"] else ""
            yield Gap(
                kind="lost",
                source=field["source"],
                subject=f"{each['message']}.{each['field']}",
                message=each["message"],
                problem=f"{each['kind'].replace('_', ' ')}{through}: sent {each['sent']}, received {each['received']}",
                path=field["proto_path"],
                line=field["line"],
                weight=0,
                call=partial(str, f"# Fix the converter. Smallest input that shows the loss:\n# {each['example']}"),
            )

    def _unused(self, key: tuple[str, str]) -> Iterator[Gap]:
        message, fields = self.messages[key], self.fields[key]
        methods = [each for each in self.methods.get(key, ()) if each["method_missed"] and self._is_wanted(each)]
        if self.operations and not methods and not (fields and self.operations & (WRITES | READS) and key[0] == "pb2"):
            return
        sizes = plural(len(fields), "field") + (f", {plural(len(methods), 'method')} never run" if methods else "")
        yield Gap(
            kind="message",
            source=key[0],
            subject=key[1],
            message=key[1],
            problem=f"never used: {sizes}",
            path=message["proto_path"],
            line=message["line"],
            weight=len(fields),
            items=[f"{each['class']}.{each['display']}" for each in methods],
            call=self._snippet(key, lambda calls: calls.use()),
        )

    def _fields(self, key: tuple[str, str]) -> Iterator[Gap]:
        for each in self.fields[key]:
            wanted = [
                fact
                for fact, verbs in (("written", WRITES), ("read", READS))
                if not self.operations or self.operations & verbs
            ]
            missing = [fact for fact in wanted if not each[fact]]
            if not missing:
                continue
            is_unseen_arm = each["oneof"] and "written" in missing and not (each["serialized"] or each["parsed"])

            def statements(calls: Calls, each: Row = each, missing: list[str] = missing) -> list[str]:
                return [line for fact in missing for line in (calls.write if fact == "written" else calls.read)(each)]

            yield Gap(
                kind="oneof_arm" if is_unseen_arm else "field",
                source=key[0],
                subject=each["qualified"],
                message=key[1],
                problem=f"never the arm of {each['oneof']}" if is_unseen_arm else "never " + " or ".join(missing),
                path=each["proto_path"],
                line=each["line"],
                weight=len(missing),
                call=self._snippet(key, statements),
            )

    def _enum_values(self) -> Iterator[Gap]:
        holders = grouped(self.run.fields[self.run.fields["kind"] == "enum"], "source", "type_name")
        for (source, enum), values in grouped(self.run.enum_values, "source", "enum").items():
            unseen = [each for each in values if each["enum_value_missed"]]
            if not unseen:
                continue
            holder = next(iter(holders[source, enum]), None)

            def statements(calls: Calls, holder: Row = holder or {}, unseen: list[Row] = unseen) -> list[str]:
                values = [f'"{each["name"]}"' if holder["source"] == "pb2" else str(each["number"]) for each in unseen]
                notes = ["" if holder["source"] == "pb2" else f"  # {each['name']}" for each in unseen]
                return [
                    line + note
                    for value, note in zip(values, notes, strict=True)
                    for line in calls.write(holder, value)
                ]

            yield Gap(
                kind="enum_value",
                source=source,
                subject=enum,
                message="",
                problem=f"{len(unseen):,} of {plural(len(values), 'value')} never seen"
                + ("" if holder else "; no field has this type"),
                path=unseen[0]["proto_path"],
                line=unseen[0]["line"],
                weight=len(unseen),
                items=[each["name"] for each in unseen],
                call=self._snippet((source, holder["message"]), statements) if holder else str,
            )

    def _methods(self, key: tuple[str, str], methods: list[Row]) -> Iterator[Gap]:
        by_class: dict[tuple[str, int], list[Row]] = {}
        for method in filter(self._is_wanted, methods):
            if method["method_missed"]:
                by_class.setdefault(("method", method["class_id"]), []).append(method)
            elif method["branch_missed"] and not self._cannot_be_closed(key, method):
                by_class.setdefault(("branch", method["class_id"]), []).append(method)
        for (kind, _), group in by_class.items():
            group.sort(key=lambda each: _OPERATION_RANK.get(each["operation"], 0))
            first, message = group[0], self.messages.get(key)
            branches = sum(each["branch_missed"] for each in group)
            problem = f"{plural(branches, 'branch')} not taken in {plural(len(group), 'method')}"
            path, line = (
                (message["proto_path"], message["line"])
                if message and message["line"]
                else (first["file"], first["line"])
            )
            yield Gap(
                kind=kind,
                source=key[0],
                subject=first["qualified_class"],
                message=key[1],
                problem=f"{plural(len(group), 'method')} never run" if kind == "method" else problem,
                path=path,
                line=line,
                # Builders first, then the rest of the generated code, then the hand-written.
                weight=len(group) + 10**6 * (first["generated"] + first["class"].endswith(".Builder")),
                items=[each["display"] for each in group],
                call=self._snippet(key, partial(self._method_calls, kind, group)) if message else str,
            )

    def _method_calls(self, kind: str, methods: list[Row], calls: Calls) -> list[str]:
        if kind == "method" or methods[0]["source"] != "python":
            return [line for method in methods for line in calls.call(method)[:1]]
        statements = []
        for method in methods:
            raising = self._missed_branches_raise(method)
            statements += calls.call(method) * (False in raising) + calls.provoke(method) * (True in raising)
        return statements

    def _missed_branches_raise(self, method: Row) -> set[bool]:
        lines = self.source_lines(method["file_id"])
        targets = (target for status in method_lines(method).values() for target in status.not_taken)
        return {lines[target - 1].lstrip().startswith("raise ") for target in targets}

    def _cannot_be_closed(self, key: tuple[str, str], method: Row) -> bool:
        """`build` cannot be made to refuse a message that has no required field."""
        return bool(key[1]) and method["name"] == "build" and not any(each["required"] for each in self.fields[key])

    def _is_wanted(self, method: Row) -> bool:
        return not self.operations or method["operation"] in self.operations

    def _snippet(self, key: tuple[str, str], statements: Callable[[Calls], list[str]]) -> Callable[[], str]:
        return lambda: self.calls(key).snippet(statements(self.calls(key)))

    def _calls(self, key: tuple[str, str]) -> Calls:
        accessors: dict[str, list[Row]] = {}
        for method in self.methods.get(key, ()):
            accessors.setdefault(method["field"], []).append(method)
        return _CALLS[key[0]](self.messages[key], {each["name"]: each for each in self.fields[key]}, accessors)

    def _source_lines(self, file_id: int) -> list[str]:
        return unpack(self._texts[file_id]).split("\n")

    @cached_property
    def _texts(self) -> dict[int, bytes]:
        return dict(zip(self.run.files["id"], self.run.files["text"], strict=True))
