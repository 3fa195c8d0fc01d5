"""JSON and text count as serialized and parsed."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import tee
from typing import Any

from protocov.collectors.probe.fields import links
from protocov.collectors.probe.fields.observing import failed
from protocov.collectors.probe.fields.traced_files import PB2
from protocov.collectors.probe.origins import find_caller
from protocov.collectors.probe.runtime import module_of
from protocov.collectors.probe.stock.message_hooks import has_content
from protocov.collectors.probe.stock.messages import note_wire
from protocov.collectors.probe.wrapping import Function, replace

__tracebackhide__ = True  # for pytest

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
        try:
            message = args[0] if args else kwargs["message"]
            if find_caller().origin and _is_message(message):
                note_wire(PB2, message, "serialized")
        except Exception as error:
            failed(error)
        return result

    return hook


def _parsing(original: Function) -> Function:
    def hook(*args: Any, **kwargs: Any) -> Any:
        message = args[1] if len(args) > 1 else kwargs.get("message")
        caller = find_caller()
        if not caller.origin or not _is_message(message):
            return original(*args, **kwargs)
        had_content = has_content(message)
        text = args[:1]
        if had_content and args and isinstance(args[0], Iterator):
            lines, same_lines = tee(args[0])
            args, text = (lines, *args[1:]), (same_lines,)
        result = original(*args, **kwargs)
        try:
            parsed = message
            if had_content:
                # Parsed again into an empty message, to tell what came from the text.
                parsed = type(message)()
                if len(args) > 1:
                    original(*text, parsed, *args[2:], **kwargs)
                else:
                    original(*text, **{**kwargs, "message": parsed})
            note_wire(PB2, parsed, "parsed")
            links.write_through(links.by_id.get(id(message)), caller)
        except Exception as error:
            failed(error)
        return result

    return hook


def _is_message(value: object) -> bool:
    """Tells a real message from anything else, such as a mock."""
    return any(module_of(base) == "google.protobuf.message" for base in type(value).__mro__)
