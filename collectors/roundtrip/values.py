"""The values that the engine sends: an ordinary one, distinct for each field, and the edges of each type."""

from __future__ import annotations

import math
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor import FieldDescriptor

from protocov.codegen.descriptors import is_required
from protocov.collectors.roundtrip import well_known
from protocov.collectors.roundtrip.plain import WellKnown

# The simplest of each kind of trouble comes first, so that it is the one reported.
# A field goes through its list one round at a time, beside the other fields of its message.
_PAST_DOUBLE = 2**53 + 1
# A converter that takes a number for a time refuses the limits, and accepts these.
_SECONDS_AND_MILLISECONDS = (1_700_000_123, 1_700_000_123_456)
_LARGEST_FLOAT = (2 - 2**-23) * 2.0**127
_EDGES: dict[int, tuple[Any, ...]] = {
    FieldDescriptor.CPPTYPE_INT32: (0, -1, 2**31 - 1, -(2**31)),
    FieldDescriptor.CPPTYPE_UINT32: (0, 2**32 - 1),
    FieldDescriptor.CPPTYPE_INT64: (0, -1, _PAST_DOUBLE, 2**63 - 1, -(2**63), *_SECONDS_AND_MILLISECONDS),
    FieldDescriptor.CPPTYPE_UINT64: (0, _PAST_DOUBLE, 2**64 - 1, *_SECONDS_AND_MILLISECONDS),
    FieldDescriptor.CPPTYPE_FLOAT: (-1.5, 0.0078125, 0.0, 1 + 2**-23, _LARGEST_FLOAT, math.inf, 2.0**-149),
    FieldDescriptor.CPPTYPE_DOUBLE: (
        -1.5,
        1 + 2**-40,
        0.0,
        0.1 + 0.2,
        -1.7976931348623157e308,
        math.inf,
        math.nan,
        5e-324,
    ),
    FieldDescriptor.CPPTYPE_BOOL: (False,),
}
# Mixed case, outer spaces, a ligature and a combining accent that normalizing would change, and separators.
_TEXT_EDGES = (
    " Mixed Case ",
    "Zoë 東京 🚚 \ufb01e\u0301",
    "a,b;c|d=\"e\"\t'f'\\<&>%20\r\n",
    "0150",
    "long " * 60 + "end",
    "",
)
_BYTES_EDGES = (b"\x00\xff\xfe\x80 \r\n\x00", bytes(range(256)), b"", "Zoë 東京".encode())


def ordinary(field: Any, number: int) -> Any:
    """Different numbers give different values, as far as the type has enough."""
    if field.enum_type:
        numbers = [value for value in _enum_numbers(field) if value] or [0]
        return numbers[number % len(numbers)]
    if field.message_type:
        return WellKnown.of(_ordinary_well_known(field.message_type, number))
    if field.cpp_type == FieldDescriptor.CPPTYPE_STRING:
        text = f"{field.name.lower()}-{number + 1}"
        return text.encode() if field.type == FieldDescriptor.TYPE_BYTES else text
    if field.cpp_type == FieldDescriptor.CPPTYPE_BOOL:
        return True
    if field.cpp_type in (FieldDescriptor.CPPTYPE_FLOAT, FieldDescriptor.CPPTYPE_DOUBLE):
        return number + 1.5
    return number + 2


def edges(field: Any, is_element: bool = False) -> list[Any]:
    if field.enum_type:
        return _enum_numbers(field)
    if field.message_type:
        return [WellKnown.of(each) for each in _well_known_edges(field.message_type, is_element)]
    text = _BYTES_EDGES if field.type == FieldDescriptor.TYPE_BYTES else _TEXT_EDGES
    found = list(_EDGES.get(field.cpp_type, text))
    # Set to its default, a field is still set.
    default = field.default_value if field.has_default_value else found[0]
    return found if default in found or default != default else [*found, default]


def _enum_numbers(field: Any) -> list[int]:
    return list(dict.fromkeys(value.number for value in field.enum_type.values))


def _ordinary_well_known(descriptor: Any, number: int) -> Any:
    message = well_known.ordinary(descriptor, number)
    if message is None:
        message = message_factory.GetMessageClass(descriptor)()
        for field in descriptor.fields:
            # A wrapper's value, and a name where the rarer types have one.
            if not field.message_type and (field.name in ("value", "name", "file_name") or is_required(field)):
                setattr(message, field.name, ordinary(field, number))
    return message


def _well_known_edges(descriptor: Any, is_element: bool) -> list[Any]:
    if descriptor.file.name.endswith("/wrappers.proto"):
        cls: Any = message_factory.GetMessageClass(descriptor)
        return [cls(value=each) for each in edges(descriptor.fields[0])]
    return well_known.edges(descriptor, is_element)
