"""JSON and text count as serialized and parsed."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

from protocov.collectors.probe import links
from protocov.collectors.probe.origins import caller_origin
from protocov.collectors.probe.traced_fields import PB2, note_wire
from protocov.collectors.probe.wrapping import Function, replace

_PRINTERS = ("MessageToJson", "MessageToDict", "MessageToString", "MessageToBytes", "PrintMessage")
_PARSERS = ("Parse", "ParseDict", "Merge", "ParseLines", "MergeLines")


def hook_format(module: Any) -> None:
    for name in _PRINTERS:
        replace(module, name, _printing)
    for name in _PARSERS:
        replace(module, name, _parsing)


def _printing(original: Function) -> Function:
    def hook(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        message = args[0] if args else kwargs["message"]
        if caller_origin() and _is_message(message):
            note_wire(PB2, message, "serialized")
        return result

    return hook


def _parsing(original: Function) -> Function:
    signature = inspect.signature(original)

    def hook(*args: Any, **kwargs: Any) -> Any:
        message = args[1] if len(args) > 1 else kwargs.get("message")
        origin = caller_origin()
        if not origin or message is None or not _is_message(message):
            return original(*args, **kwargs)
        had_content = bool(message.ListFields())
        if had_content and args and isinstance(args[0], Iterator):
            args = (list(args[0]), *args[1:])
        result = original(*args, **kwargs)
        parsed = message
        if had_content:
            # Parsed again into an empty message, to tell what came from the text.
            again = signature.bind(*args, **kwargs)
            parsed = again.arguments["message"] = type(message)()
            original(*again.args, **again.kwargs)
        note_wire(PB2, parsed, "parsed")
        links.write_through(links.by_id.get(id(message)), origin)
        return result

    return hook


def _is_message(value: object) -> bool:
    """False for a mock."""
    return hasattr(type(value), "DESCRIPTOR")
