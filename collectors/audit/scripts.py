"""Writes the lines that show a finding without protocov, and the two functions that the audit calls."""

from __future__ import annotations

from contextlib import suppress

from protocov.collectors.audit.call_source import statements
from protocov.collectors.audit.disguise import Disguise
from protocov.collectors.audit.names import READER, WRITER
from protocov.collectors.audit.pairing import Pair
from protocov.collectors.audit.source import Source
from protocov.collectors.roundtrip.ledger import Entry
from protocov.collectors.roundtrip.search import Function, Search

HIDDEN = "A value from your tests or your environment is hidden here. Put one in to run this."


def converter_source(pair: Pair, source: Source) -> list[str]:
    """Defines `write` and `read`."""
    writing = [*statements(source, pair, WRITER, "record", "message"), "return message"]
    reading = [*statements(source, pair, READER, "message", "record"), "return record"]
    return ["def write(record):", *_body(writing), "", "def read(message):", *_body(reading)]


def converters(pair: Pair) -> tuple[Function, Function]:
    source = Source()
    text = converter_source(pair, source)
    namespace = source.namespace()
    exec("\n".join(text), namespace)
    return namespace["write"], namespace["read"]


def _body(lines: list[str]) -> list[str]:
    if len(lines) == 2:
        lines = [f"return {lines[0].partition(' = ')[2]}"]
    return [f"    {line}" for line in lines]


def script(disguise: Disguise, search: Search, entry: Entry) -> str:
    """Empty if the record cannot be written as source."""
    source = Source()
    with suppress(Exception):
        evidence = entry.draft or search.converter.message_of(entry.sample or {})
        pair, sent = disguise.hidden_pair(), disguise.hidden(evidence)
        if entry.draft:
            lines = [f"sent = {source.value(sent)}", *statements(source, pair, WRITER, "sent", "message")]
            lines += statements(source, pair, READER, "message", "back")
            has_repr = any("__repr__" in vars(each) for each in entry.draft.shape.cls.__mro__[:-1])
            shown = "repr({})" if has_repr else "vars({})"
        else:
            lines = [f"sent = {source.message(pair.message, sent)}"]
            lines += [
                *statements(source, pair, READER, "sent", "record"),
                *statements(source, pair, WRITER, "record", "back"),
            ]
            shown = "{}"
        lines.append(f'print("sent:", {shown.format("sent")}, "back:", {shown.format("back")}, sep="\\n")')
        notice = [] if pair is disguise.pair and sent is evidence else [f"# {HIDDEN}"]
        return "\n".join([*notice, *source.import_lines(), *lines])
    return ""
