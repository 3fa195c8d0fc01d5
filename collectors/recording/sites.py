"""Makes the sites of a run from what the tracer saw and what the indexer read."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from protocov.analytics.model.flow import Tests
from protocov.analytics.model.items import Field, Message, Place, Site
from protocov.analytics.model.packed import pack
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import UNREAD
from protocov.collectors.indexing.python import request
from protocov.collectors.probe.fields.traced_fields import FETCHED, FILLED, SKIPPED
from protocov.collectors.probe.fields.traced_files import BUILDERS
from protocov.collectors.probe.origins import Position
from protocov.collectors.probe.runtime import Steps
from protocov.collectors.recording.indexing import ProjectCode, index_code

Fields = Mapping[tuple[str, str, str], Field]  # by the schema's key, the message and the name


class JournalAccess(NamedTuple):
    """Holds what one instruction did to one field, as the journal has it."""

    schema: str
    message: str
    field: str
    operation: str  # "write", "read", SKIPPED, FETCHED or FILLED
    populated: bool
    during: str  # under `mutate` and outside a test, its stage: see mutation/stages.py
    position: Position
    steps: Steps
    tests: frozenset[str]

    @property
    def key(self) -> tuple[str, str, str]:
        return self.schema, self.message, self.field

    @property
    def instruction(self) -> tuple[str, str, Position]:
        return self.message, self.field, self.position

    @property
    def end(self) -> request.End:
        return self.position.end_line, self.position.end_column


@dataclass(eq=False, repr=False, kw_only=True)
class TracedSite(Site):
    """Adds what `mutate` needs to know of a site, which a run file does not keep. An idle one has no accesses."""

    accesses: list[JournalAccess] = field(default_factory=list)


def accesses_in(facts: Mapping[tuple[Any, ...], set[str]]) -> Iterator[JournalAccess]:
    for fact, tests in facts.items():
        match fact:
            case ["site", schema, message, name, operation, populated, during, *rest]:
                size = len(Position._fields)
                position, steps = Position(*rest[:size]), tuple(rest[size:])
                yield JournalAccess(
                    schema, message, name, operation, populated, during, position, steps, frozenset(tests)
                )


def add_sites(run: Run, fields: Fields, accesses: Iterable[JournalAccess], code: ProjectCode) -> None:
    messages = list(run.messages())
    numbers = {each: number for number, message in enumerate(messages) for each in message.fields}
    by_name = {(number, each.name): each for each, number in numbers.items()}
    by_path: dict[str, list[JournalAccess]] = defaultdict(list)
    for access in _without_idle_fetches([each for each in accesses if each.key in fields], fields):
        if access.operation in ("write", "read") or access.schema != BUILDERS:
            by_path[access.position.path].append(access)
    asked = {
        path: [request.TouchedField(e.position.line, e.end, numbers[fields[e.key]], e.field, e.steps) for e in in_file]
        for path, in_file in by_path.items()
    }
    nested_names = {each.name.rpartition(".")[2] for each in messages} | {each.name for each in run.enum_values()}
    for path, file in sorted(index_code(run, code, asked).items()):
        if not file.is_parsed:
            run.scope.omit("run", UNREAD, [path])
            run.info.notes.append(
                f"{path} could not be parsed, so only its lines that ran are known, and not those of their keywords."
            )
        sites = _FileSites(path, file, messages, by_name)
        lines = file.lines or [each.position.line for each in by_path[path]]
        for access, line in zip(by_path[path], lines, strict=True):
            sites.add_traced(fields[access.key], line, access)
        sites.add_indexed(code.lines.get(path))
        for number, misuse in file.misuses:
            # A message also has its nested types and their values as attributes.
            if misuse.rule != "unknown" or misuse.name not in nested_names:
                messages[number].misuses.add(misuse)
        if sites.found or file.misuses:
            run.site_files[path] = pack(file.text)
    for each in run.fields():
        each.sites.sort(key=lambda site: (site.place, site.operation))
    for message in messages:
        message.handlers.sort(key=lambda each: each.identity)


class _FileSites:
    def __init__(
        self, path: str, file: request.FileIndex, messages: list[Message], by_name: dict[tuple[int, str], Field]
    ) -> None:
        self.found: dict[tuple[Field, int, str], TracedSite] = {}
        self._path, self._file, self._messages, self._by_name = path, file, messages, by_name
        self._writes = {(e.line, by_name[e.message, e.field]) for e in file.sites if e.operation == "write"}
        self._reads = {(e.line, by_name[e.message, e.field]) for e in file.sites if e.operation == "read"}
        self._ran: set[tuple[str, int | request.End]] = set()  # fields' names, with a line and with an expression's end
        self._reflected: set[request.End] = set()  # calls that ran, if not with every name in their list

    def add_traced(self, owner: Field, line: int, access: JournalAccess) -> None:
        self._ran.update([(owner.name, access.end)] if not access.steps else [(owner.name, line)])
        self._reflected |= {access.end} & self._file.reflective
        is_indexed_write = (line, owner) in self._writes
        # `tags.extend(...)` and `data.update(...)` may write nothing once they have fetched what they would fill.
        is_empty = access.operation == "read" and not access.populated and _is_composite(owner)
        is_unfilled = is_empty and is_indexed_write and (line, owner) not in self._reads
        is_idle = access.operation == SKIPPED or is_unfilled
        if access.operation in (FETCHED, FILLED) or (is_idle and not is_indexed_write):
            return
        site = self._site(owner, line, "write" if is_idle else access.operation, access.position.function)
        site.function = min(site.function, access.position.function)
        site.add_use("reached", "idle" if is_idle else "", access.tests)
        site.accesses += [] if is_idle else [access]
        if access.populated:
            site.add_use("populated", tests=access.tests)
        if access.end in self._file.reflective:
            site.add_use("reflective")

    def add_indexed(self, lines: Mapping[int, Tests] | None) -> None:
        """A call of a builder's accessor ran if its line did, and that kind of accessor of the field."""
        for each in self._file.sites:
            owner = self._by_name[each.message, each.field]
            has_builder = owner.source.name == BUILDERS
            if (owner, each.line, each.operation) in self.found or (has_builder and lines is None):
                continue
            if has_builder and lines is not None:
                site = self._site(owner, each.line, each.operation, each.function)
                if each.line in lines and owner.fact("written" if each.operation == "write" else "read"):
                    site.add_use("reached", "line", lines[each.line])
            elif self._ran_otherwise(each):
                owner.add_use("passed", str(Place(self._path, each.line)))
            else:
                site = self._site(owner, each.line, each.operation, each.function)
                if each.function in self._file.patched:
                    site.add_use("patched")
        for message, handler in self._file.handlers:
            self._messages[message].handlers.append(handler)

    def _ran_otherwise(self, site: request.IndexedSite) -> bool:
        is_keyword = site.operation == "write" and (site.field, site.line) in self._ran
        return is_keyword or (site.field, site.end) in self._ran or site.end in self._reflected

    def _site(self, owner: Field, line: int, operation: str, function: str) -> TracedSite:
        if (owner, line, operation) not in self.found:
            site = self.found[owner, line, operation] = TracedSite(
                schema=owner.schema,
                owner=owner.owner,
                name=owner.name,
                number=owner.number,
                line=line,
                deprecated=owner.deprecated,
                path=self._path,
                function=function,
                operation=operation,
            )
            owner.sites.append(site)
            if self._file.is_generated:
                site.add_use("generated")
            if operation == "write" and (line, owner.name) in self._file.literals:
                site.add_use("literal")
            if (line, owner.name, operation) in self._file.astray:
                site.add_use("astray")
            if operation == "read" and line in self._file.reporting:
                site.add_use("reporting")
        return self.found[owner, line, operation]


def _is_composite(owner: Field) -> bool:
    return owner.value_kind == "message" or owner.label != "singular"


def _without_idle_fetches(accesses: list[JournalAccess], fields: Fields) -> list[JournalAccess]:
    """`fill(order.items)` fetches to write. Where `fill` had nothing to write, it is no read of an empty list."""
    writes = {each.instruction for each in accesses if each.operation in ("write", FILLED)}
    with_values = {each.instruction for each in accesses if each.operation == "read" and each.populated}

    def is_idle(access: JournalAccess) -> bool:
        if access.operation != "read" or access.instruction not in writes:
            return False
        is_composite = _is_composite(fields[access.key])
        # Whatever a builder's setter fetches on its way is no read either.
        return access.schema == BUILDERS or (is_composite and access.instruction not in with_values)

    return [each for each in accesses if not is_idle(each)]
