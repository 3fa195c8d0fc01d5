"""Chooses the Python name of every module, class, enum member and accessor."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from protocov.codegen.marks import MODULE_SUFFIX
from protocov.codegen.model import Enum, Field, File, Message, qualify

SHARED_METHODS = {"is_initialized": "other", "get_descriptor": "reflect", "get_default_instance_for_type": "other"}
MESSAGE_METHODS = {
    **dict.fromkeys(("new_builder", "to_builder", "from_pb2", "to_pb2", "get_unknown_fields"), "other"),
    "parse_from": "parse",
    "to_bytes": "serialize",
}
BUILDER_METHODS = {
    **dict.fromkeys(("__init__", "clone", "set_unknown_fields"), "other"),
    **dict.fromkeys(("build", "build_partial"), "build"),
    **dict.fromkeys(("merge_from", "merge_from_pb2", "merge_unknown_fields"), "merge"),
    **dict.fromkeys(("set_field", "clear_field", "set_repeated_field", "add_repeated_field"), "reflect"),
    "clear_oneof": "reflect",
    "clear": "clear",
    "merge_from_bytes": "parse",
}
WHOLE_MESSAGE_METHODS = SHARED_METHODS | MESSAGE_METHODS | BUILDER_METHODS

# Every bare name that generated code uses. A class of the same name would hide it.
_USED_BY_GENERATED_CODE = frozenset(
    "Builder annotations bool bytes classmethod cls data default dict field float getattr index int "  # noqa: SIM905
    "isinstance items key len list message object oneof other self setattr source staged staticmethod str type "
    "value values".split()
)
_USED_BY_INT_ENUM = frozenset(
    "name value mro real imag numerator denominator conjugate bit_length bit_count to_bytes from_bytes "  # noqa: SIM905
    "as_integer_ratio is_integer".split()
)


@dataclass(frozen=True)
class Role:
    """Says what a generated method does, and to which field or oneof."""

    operation: str
    field: str | None = None
    oneof: str | None = None


@cache
def snake_case(name: str) -> str:
    """Converts a name, taking an acronym as one word: `HTTPStatus` gives `http_status`, and `userIDs` `user_ids`."""
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])", "_", name)
    return words.lower().strip("_") or "x"


def module_path(proto_name: str) -> tuple[str, ...]:
    *folders, stem = proto_name.removesuffix(".proto").split("/")
    return tuple(_identifier(part) for part in (*folders, stem + MODULE_SUFFIX))


def accessor_patterns(field: Field) -> dict[str, str]:
    """Returns a field's method names, with `{}` for its stem, and the operation of each."""
    if field.label == "map":
        reads = {"get_{}_map": "get", "get_{}_count": "count", "contains_{}": "contains"}
        reads["get_{}_or_default"] = "get"
        return reads | {"put_{}": "put", "put_all_{}": "put", "remove_{}": "remove", "clear_{}": "clear"}
    if field.label == "repeated":
        reads = {"get_{}": "get", "get_{}_list": "get", "get_{}_count": "count"}
        writes = {"add_{}": "add", "add_all_{}": "add", "set_{}": "set"}
        return reads | writes | {"remove_{}": "remove", "clear_{}": "clear"}
    patterns = {"get_{}": "get", "set_{}": "set", "clear_{}": "clear"}
    if field.has_presence:
        patterns["has_{}"] = "has"
    if field.kind == "string":
        patterns |= {"get_{}_bytes": "get", "set_{}_bytes": "set"}
    if field.kind == "message":
        patterns["merge_{}"] = "merge"
    return patterns


class MethodNames:
    """Names the methods of one message and its Builder."""

    def __init__(self, message: Message) -> None:
        self.roles = {name: Role(operation) for name, operation in WHOLE_MESSAGE_METHODS.items()}
        self.stems: dict[str, str] = {}
        # The lower number keeps the plain name, so adding a field renames nothing.
        for field in sorted(message.fields, key=lambda field: field.number):
            roles = {pattern: Role(verb, field.name) for pattern, verb in accessor_patterns(field).items()}
            self._claim(field.name, roles, f"_{field.number}")
        for oneof in message.oneofs:
            roles = {"get_{}_case": Role("other", oneof=oneof), "clear_{}": Role("clear", oneof=oneof)}
            self._claim(oneof, roles, "_oneof")

    def _claim(self, name: str, roles: dict[str, Role], suffix: str) -> None:
        stem = snake_case(name)
        while any(pattern.format(stem) in self.roles for pattern in roles):
            stem += suffix
        self.stems[name] = stem
        self.roles.update({pattern.format(stem): role for pattern, role in roles.items()})


class FileNames:
    """Holds the names in one generated module, by the full name of the message or enum."""

    def __init__(self, file: File) -> None:
        self.methods = {message.full_name: MethodNames(message) for message in file.all_messages()}
        self.classes = dict(self._classes(file.messages, file.enums, "", ()))

    def _classes(
        self, messages: tuple[Message, ...], enums: tuple[Enum, ...], scope: str, methods: Iterable[str]
    ) -> Iterator[tuple[str, str]]:
        types: tuple[Message | Enum, ...] = (*enums, *messages)
        names = _distinct([each.name for each in types], _USED_BY_GENERATED_CODE.union(methods))
        for each in types:
            path = qualify(scope, names[each.name])
            yield each.full_name, path
            if isinstance(each, Message):
                yield from self._classes(each.messages, each.enums, path, self.methods[each.full_name].roles)


def member_names(enum: Enum) -> dict[str, str]:
    return _distinct([value.name for value in enum.values], _USED_BY_INT_ENUM)


def _distinct(names: list[str], reserved: frozenset[str]) -> dict[str, str]:
    taken = set(names)
    chosen = {}
    for name in names:
        # Python and enum both give leading underscores a meaning, and our import aliases use them.
        candidate = f"X{name}" if name.startswith("_") else name
        while keyword.iskeyword(candidate) or candidate in reserved or (candidate != name and candidate in taken):
            candidate += "_"
        taken.add(candidate)
        chosen[name] = candidate
    return chosen


def _identifier(part: str) -> str:
    name = re.sub(r"\W", "_", part, flags=re.ASCII if not part.isidentifier() else 0)
    if name[:1].isdigit():
        return f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) else name
