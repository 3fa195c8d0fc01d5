"""A run: every collector's only output, and every view's only input."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from protocov.analytics.model.code import Class, Method, SourceFile
from protocov.analytics.model.items import EnumValue, Field, Item, Message, Misuse, Rpc, SchemaFile, Site
from protocov.analytics.model.packed import Packed
from protocov.analytics.model.scope import Scope
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Difference, Verdict

NO_MESSAGES = (
    "Nothing was measured: the command loaded no protobuf message, and there is no builder module below the "
    "working folder. Run tests that import your _pb2 modules, or name the messages with --schema."
)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(slots=True)
class RunInfo:
    command: list[str]
    id: str = field(default_factory=lambda: os.urandom(8).hex())
    created: str = field(default_factory=now)
    recorded: str = field(default_factory=now)  # later than `created` for a run combined from others
    exit_code: int = 0
    interrupted: bool = False
    commit: str | None = None
    branch: str | None = None
    label: str | None = None
    notes: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)  # why part of the run could not be measured

    @property
    def title(self) -> str:
        return self.label or " ".join(self.command)


class Unloaded(NamedTuple):
    """A declaration that the project has, and that no class which the command loaded has."""

    owner: str  # the full name of a message, an enum or a service
    member: str  # a field, a value or an RPC; empty for the message itself
    path: str  # of the module that has it or, if none has, of the .proto file
    line: int = 0

    @property
    def qualified(self) -> str:
        return f"{self.owner}.{self.member}" if self.member else self.owner


class Excluded(NamedTuple):
    what: str
    reason: str
    names: list[str]
    removed: tuple[Item | Message, ...] = ()  # so that a view can still show where each was


@dataclass(eq=False, repr=False)
class Run:
    info: RunInfo
    scope: Scope
    files: list[SourceFile] = field(default_factory=list)
    schemas: list[SchemaFile] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    site_files: dict[str, Packed] = field(default_factory=dict)  # the text of each file that has a site, by path
    unloaded: list[Unloaded] = field(default_factory=list)
    # Not stored: these say how the run was opened.
    path: Path = Path()
    excluded: list[Excluded] = field(default_factory=list)

    def sources(self) -> list[Source]:
        found = {file.source for file in self.files} | {schema.source for schema in self.schemas}
        return sorted(found, key=lambda source: source.name, reverse=True)

    def classes(self) -> Iterator[Class]:
        return (each for file in self.files for each in file.classes)

    def methods(self) -> Iterator[Method]:
        return (method for each in self.classes() for method in each.methods)

    def messages(self) -> Iterator[Message]:
        return (message for schema in self.schemas for message in schema.messages)

    def items(self) -> Iterator[Item]:
        return (item for schema in self.schemas for item in schema.items())

    def fields(self) -> Iterator[Field]:
        return (each for message in self.messages() for each in message.fields)

    def sites(self) -> Iterator[Site]:
        return (site for each in self.fields() for site in each.sites)

    def misuses(self) -> Iterator[tuple[Message, Misuse]]:
        return ((message, each) for message in self.messages() for each in message.misuses)

    def enum_values(self) -> Iterator[EnumValue]:
        return (value for schema in self.schemas for value in schema.enum_values)

    def rpcs(self) -> Iterator[Rpc]:
        return (rpc for schema in self.schemas for rpc in schema.rpcs)

    def losses(self) -> Iterator[tuple[Verdict, Difference]]:
        return ((verdict, finding) for verdict in self.verdicts for finding in verdict.losses)

    def is_empty(self) -> bool:
        has_code = any(file.counts.counts_anything() for file in self.files)
        return not (has_code or self.verdicts or any(schema.messages or schema.rpcs for schema in self.schemas))

    def set_unloaded(self, declared: Iterable[Unloaded]) -> None:
        """Keeps those that this run has not measured. A second module of a measured message keeps only its name."""
        loaded = {schema.module_path for schema in self.schemas}
        candidates = [each for each in declared if each.path not in loaded]
        measured = {message.name for message in self.messages()}
        if candidates:
            measured.update(item.qualified for item in self.items())
        self.unloaded = sorted(
            each
            for each in candidates
            # proto-plus renames a field such as `type` to `type_`.
            if measured.isdisjoint((each.qualified, f"{each.qualified}_"))
            or not (each.member or each.path.endswith(".proto"))
        )

    def discount_unusable_enums(self) -> None:
        """Makes the values of an enum that no field uses unknown rather than missed, since they cannot be seen."""
        usable = {(each.source, each.type_name) for each in self.fields() if each.value_kind == "enum"}
        usable |= {(value.source, value.owner) for value in self.enum_values() if value.uses}
        for value in self.enum_values():
            if (value.source, value.owner) not in usable:
                value.unknown |= {"seen"}

    def drop_installed_if_own(self) -> None:
        """Drops a library's messages if the project has some of its own in that language."""
        own = {schema.source.language for schema in self.schemas if schema.messages and not schema.installed}
        self.schemas = [schema for schema in self.schemas if not (schema.installed and schema.source.language in own)]
