"""Adapts what protoc accepts to buf and to Python's protobuf runtime, which are stricter."""

from __future__ import annotations

import re
from collections.abc import Iterable

from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
# A string or a comment that is left open reaches to the end of its line or file, so that no text is scanned twice.
_PASSAGE = re.compile(
    rf"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
       | (?P<reserved>\breserved\s*+(?:{_STRING}[\s,]*+)++)
       | {_STRING} | ["'][^\n]*""",
    re.DOTALL | re.VERBOSE,
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")  # as "surrogateescape" decodes one that is not UTF-8


def text_for_buf(source: bytes) -> bytes:
    """Returns source that buf accepts, with the same declarations on the same lines."""
    if b"\n" not in source:  # with only carriage returns, the first `//` would hide the rest of the file
        source = source.replace(b"\r", b"\n")
    return _bytes(_PASSAGE.sub(_adapt, source.decode(errors="surrogateescape")))


def _adapt(passage: re.Match[str]) -> str:
    """Makes a comment or a string valid UTF-8, on which buf insists. protoc reads bytes in any encoding."""
    if passage["comment"]:
        return _STRAY_BYTE.sub("\N{REPLACEMENT CHARACTER}", passage[0])
    if passage["reserved"]:
        return re.sub(_STRING, _as_identifier, passage[0])
    return _STRAY_BYTE.sub(lambda stray: f"\\{ord(_bytes(stray[0])):03o}", passage[0])


def _as_identifier(string: re.Match[str]) -> str:
    """Makes a reserved name an identifier. protoc only warns of one like "a, b", which no field can have."""
    name = string[0][1:-1]
    return string[0] if name.isascii() and name.isidentifier() else f'"_reserved_{_bytes(name).hex()}"'


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def allow_json_conflicts(messages: Iterable[DescriptorProto]) -> None:
    """Sets the option without which the runtime refuses `foo_bar` beside `fooBar`, which proto2 allows."""
    for message in messages:
        if len({_json_name(field) for field in message.field}) < len(message.field):
            message.options.deprecated_legacy_json_field_conflicts = True
        allow_json_conflicts(message.nested_type)


def default_json_name(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)


def _json_name(field: FieldDescriptorProto) -> str:
    return field.json_name or default_json_name(field.name)
