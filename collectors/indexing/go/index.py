"""Holds what the indexer reports. indexer/main.go declares the same types, and says what each member holds."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Position = tuple[int, int]  # a line, and a column in bytes
NO_POSITION = (0, 0)


class MemberUse(NamedTuple):
    type: str
    member: str
    operation: str
    line: int
    needs: Position
    proof: Position
    in_literal: bool = False
    is_constant: bool = False
    is_copy: bool = False
    is_indirect: bool = False
    is_idle: bool = False
    sources: Sequence[int] = ()


class Call(NamedTuple):
    callee: str
    passed: Sequence[str] = ()
    untyped: Sequence[str] = ()
    received: Sequence[str] = ()


class ServiceType(NamedTuple):
    package: str
    service: str
    fact: str


class RpcUse(NamedTuple):
    stub: ServiceType
    method: str
    needs: Position
    proof: Position


@dataclass(eq=False)
class Function:
    key: str
    name: str
    line: int
    uses: Sequence[MemberUse] = ()
    calls: Sequence[Call] = ()
    rpcs: Sequence[RpcUse] = ()
    makes: Sequence[str] = ()
    copies: Sequence[str] = ()
    keeps: Sequence[str] = ()
    arguments: Sequence[str] = ()
    used: Sequence[str] = ()


class Extent(NamedTuple):
    receiver: str
    name: str
    start: Position
    end: Position


class Outline(NamedTuple):
    functions: list[Extent]
    statements: list[Position]
    edges: set[Position]
    is_renumbered: bool


class GoFile(NamedTuple):
    path: Path
    package: str
    is_generated: bool
    functions: list[Function]
    outline: Outline | None

    @property
    def is_test(self) -> bool:
        return self.path.name.endswith("_test.go")


class TaggedField(NamedTuple):
    name: str
    tag: str
    go_type: str
    oneof: str
    is_deprecated: bool

    @property
    def number(self) -> int:
        return int(self.tag.split(",")[1])


class MessageType(NamedTuple):
    type: str
    registered: str
    fields: list[TaggedField]

    @property
    def go_name(self) -> str:
        return self.type.rpartition(".")[2]


class Generated(NamedTuple):
    path: Path
    package: str
    descriptor: bytes
    messages: list[MessageType]


class Struct(NamedTuple):
    name: str
    members: Mapping[str, str]
    embeds: Sequence[str] = ()
    deprecated: Sequence[str] = ()
    getters: Sequence[str] = ()


@dataclass
class Index:
    files: list[GoFile] = field(default_factory=list)
    generated: dict[Path, Generated] = field(default_factory=dict)
    records: dict[str, Struct] = field(default_factory=dict)
    stubs: set[ServiceType] = field(default_factory=set)

    def add(self, answer: dict[str, Any]) -> None:
        """Takes the indexer's JSON for one more module. Its lists come in no fixed order."""
        self.files = sorted([*self.files, *map(_file, answer["files"] or ())], key=lambda each: each.path)
        self.generated |= {each.path: each for each in map(_generated, answer["generated"] or ())}
        self.records |= {key: Struct(**each) for key, each in answer["records"].items()}
        self.stubs |= {ServiceType(**each) for each in answer["stubs"] or ()}


def _file(data: dict[str, Any]) -> GoFile:
    functions = list(map(_function, data.get("functions", ())))
    outline = _outline(data["outline"]) if "outline" in data else None
    return GoFile(Path(data["path"]), data["package"], data["is_generated"], functions, outline)


def _function(data: dict[str, Any]) -> Function:
    uses = [MemberUse(**each | _positions(each, "needs", "proof")) for each in data.pop("uses", ())]
    rpcs = [
        RpcUse(
            ServiceType(each["package"], each["service"], each["fact"]),
            each["method"],
            **_positions(each, "needs", "proof"),
        )
        for each in data.pop("rpcs", ())
    ]
    calls = [Call(**each) for each in data.pop("calls", ())]
    return Function(**data, uses=uses, calls=calls, rpcs=rpcs)


def _outline(data: dict[str, Any]) -> Outline:
    functions = [Extent(**each | _positions(each, "start", "end")) for each in data.get("functions", ())]
    statements, edges = (map(tuple, data.get(name, ())) for name in ("statements", "edges"))
    return Outline(functions, sorted(statements), set(edges), data["is_renumbered"])


def _generated(data: dict[str, Any]) -> Generated:
    messages = [
        MessageType(each["type"], each["registered"], [TaggedField(**one) for one in each.get("fields", ())])
        for each in data.get("messages", ())
    ]
    return Generated(Path(data["path"]), data["package"], base64.b64decode(data.get("descriptor", "")), messages)


def _positions(data: dict[str, Any], *names: str) -> dict[str, Position]:
    return {name: tuple(data[name]) for name in names}
