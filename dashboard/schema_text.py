"""Gives a schema's text, and the line of each thing in it.

The text is the project's own file, or was printed from the descriptor when the run was recorded. A run in format 1,
or one whose names were inferred, has neither, so its text is printed here from what the run knows.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Field, Item, Message, Rpc, SchemaFile

_OPENING = re.compile(r" *(message|enum|service|oneof) (\S+) \{")
_MEMBER = re.compile(r" *(?:rpc (\w+)\(.*|(?!//|option )(?:[^=]* )?([^ =]+)(?: = -?\d+.*)?;)")


class SchemaText:
    def __init__(self, schema: SchemaFile) -> None:
        self.is_own = bool(schema.path and schema.text)
        self.lines = schema.text.lines() if schema.text else list(_printed(schema))
        self._printed_lines = {} if self.is_own else _printed_declarations(self.lines, schema.package)

    def line_of(self, declared: Item | Message) -> int:
        """Returns 0 if the text lacks it, as a file does that was edited after its classes were generated."""
        if self.is_own:
            return declared.line
        return self._printed_lines.get(declared.name if isinstance(declared, Message) else declared.qualified, 0)


def short_type(field: Field) -> str:
    """Returns the field's type as its own file would write it."""
    return field.type.replace(field.type_name, _short(field.type_name, field.schema)) if field.type_name else field.type


def _printed_declarations(lines: list[str], package: str) -> dict[str, int]:
    """Finds each declaration's line. Printed text has one to a line, so this takes no parser."""
    found, scopes = {}, [f"{package}." if package else ""]
    for number, line in enumerate(lines, 1):
        if opening := _OPENING.fullmatch(line):
            kind, name = opening.groups()
            if kind == "oneof":
                scopes.append(scopes[-1])
            else:
                found[scopes[-1] + name] = number
                scopes.append(f"{scopes[-1]}{name}.")
        elif line.strip() == "}":
            scopes.pop()
        elif len(scopes) > 1 and (member := _MEMBER.fullmatch(line)):
            found[scopes[-1] + (member[1] or member[2])] = number
    return found


def _printed(schema: SchemaFile) -> Iterator[str]:
    """Prints a schema from its descriptor. Nested types are at the top level, under their dotted names."""
    if schema.package:
        yield from (f"package {schema.package};", "")
    for name, values in grouped(schema.enum_values, lambda value: value.owner).items():
        yield from (*_block(f"enum {_short(name, schema)}", (f"{each.name} = {each.number};" for each in values)), "")
    for message in schema.messages:
        yield from (*_block(f"message {_short(message.name, schema)}", _fields(message)), "")
    for name, rpcs in grouped(schema.rpcs, lambda rpc: rpc.owner).items():
        yield from (*_block(f"service {_short(name, schema)}", map(_rpc, rpcs)), "")


def _fields(message: Message) -> Iterator[str]:
    for fields in grouped(message.fields, lambda field: field.oneof or field).values():
        lines = map(_field, fields)
        yield from _block(f"oneof {fields[0].oneof}", lines) if fields[0].oneof else lines


def _field(field: Field) -> str:
    is_optional = field.has_presence and not field.oneof and field.value_kind != "message"
    label = "required" if field.required else "optional" if is_optional else ""
    number = f"= {field.number}" if field.number else ""
    return " ".join(filter(None, (label, short_type(field), field.name, number))) + ";"


def _rpc(rpc: Rpc) -> str:
    request = ("stream " if rpc.streams_requests else "") + _short(rpc.request, rpc.schema)
    response = ("stream " if rpc.streams_responses else "") + _short(rpc.response, rpc.schema)
    return f"rpc {rpc.name}({request}) returns ({response});"


def _block(head: str, body: Iterable[str]) -> list[str]:
    return [f"{head} {{", *(f"  {line}" for line in body), "}"]


def _short(name: str, schema: SchemaFile) -> str:
    return name.removeprefix(f"{schema.package}.")
