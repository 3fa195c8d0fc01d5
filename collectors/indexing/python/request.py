"""Declares what the indexer is told, and what it answers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from protocov.analytics.model.items import Handler, Misuse

End = tuple[int | None, int | None]  # the line and the column at which an expression ends


class FieldType(NamedTuple):
    name: str
    label: str  # "singular", "repeated" or "map"
    holds_messages: bool
    message: int | None  # the number of their type, unless that is protobuf's own or was not loaded
    oneof: str
    type_name: str
    has_presence: bool
    verb: str = ""  # where it is spelled as a builder's accessor, that one's operation


@dataclass(eq=False)
class IndexedMessage:
    number: int  # its place in the request
    name: str
    module: str
    path: str  # of that module, if the project has it
    class_name: str  # dotted, for a nested one
    fields: dict[str, FieldType]  # by each spelling
    has_builder: bool  # its fields are reached through accessors, not as attributes
    is_stock: bool  # its class is protobuf's own, whose rules are known


class TouchedField(NamedTuple):
    """Names one field that the tracer saw an expression touch."""

    line: int
    end: End
    message: int
    field: str
    steps: tuple[str | int, ...]  # from a call to its keyword, after the name of the message that it makes


class RpcMessage(NamedTuple):
    number: int
    is_stream: bool


RpcMessages = tuple[RpcMessage | None, RpcMessage | None]  # the request and the response


class IndexRequest(NamedTuple):
    root: str
    paths: list[str]  # of the project's Python files
    application: frozenset[str]  # those to look for sites in
    import_path: list[str]
    messages: list[IndexedMessage]
    rpcs: dict[str, RpcMessages]  # as `Get`, `Shop.Get`, `shop_pb2_grpc.Shop.Get`, and `7.Get` for request 7
    accesses: dict[str, list[TouchedField]]  # by path


class IndexedSite(NamedTuple):
    line: int
    end: End
    function: str
    message: int
    field: str
    operation: str


@dataclass
class FileIndex:
    text: str
    is_parsed: bool = False
    is_generated: bool = False
    lines: list[int] = field(default_factory=list)  # for each of its accesses
    sites: list[IndexedSite] = field(default_factory=list)
    handlers: list[tuple[int, Handler]] = field(default_factory=list)  # each with its message
    misuses: list[tuple[int, Misuse]] = field(default_factory=list)  # likewise
    literals: set[tuple[int, str]] = field(default_factory=set)  # the line and the field of a spelled default
    astray: set[tuple[int, str, str]] = field(default_factory=set)  # with the operation, those that carry nothing
    reporting: set[int] = field(default_factory=set)  # the lines of statements that raise or log
    patched: set[str] = field(default_factory=set)  # the functions that call a message class which a test replaces
    reflective: set[End] = field(default_factory=set)  # the calls that take a field's name from a variable
