"""Reads the option by which Google's conventions for APIs say which side sets a field."""

from __future__ import annotations

from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

_FIELD_BEHAVIOR = 1052  # the option google.api.field_behavior
_SETTERS = {3: "server", 4: "client", 8: "server"}  # OUTPUT_ONLY, INPUT_ONLY and IDENTIFIER


def setter_of(options: Any) -> str:
    """Returns "server" or "client" if a field's options say that only that side sets it, and else ""."""
    # In an empty message the option is unknown, whether or not its module is loaded.
    unknown = UnknownFieldSet(Empty.FromString(options.SerializePartialToString()))
    entries = map(unknown.__getitem__, range(len(unknown)))
    given = (each.data for each in entries if each.field_number == _FIELD_BEHAVIOR)
    numbers = (number for data in given for number in (data if isinstance(data, bytes) else [data]))
    return next((_SETTERS[each] for each in numbers if each in _SETTERS), "")
