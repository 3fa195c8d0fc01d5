"""Writes a pair's audit as an ordinary `RoundTrip` test, which fails on the same losses and on nothing else."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from protocov.collectors.audit import names
from protocov.collectors.audit.examination import Examination
from protocov.collectors.audit.pairing import Pair
from protocov.collectors.audit.scripts import HIDDEN, converter_source, converters
from protocov.collectors.audit.source import Source
from protocov.collectors.message_classes import wrapped
from protocov.collectors.roundtrip import RoundTrip, RoundTripError, SetupError
from protocov.collectors.roundtrip.findings import PRESENCE_KINDS, Finding
from protocov.collectors.roundtrip.search import Function

_MOST_EXAMPLES, _MOST_ROUNDS = 8, 6
_REASONS = {
    **dict.fromkeys(PRESENCE_KINDS, "the record does not tell unset from empty"),
    "appeared": "a default is filled in",
    "not_carried": "the message has no field for it",
    "reordered": "the record keeps no order",
    "deduplicated": "the record keeps no repeats",
}


def test_source(examination: Examination, source: Source, checked: Callable[[Function], Function]) -> tuple[str, str]:
    """A name for the test, and its body. What the audit only noted is ignored, found by running the test."""
    pair, search, disguise = examination.pair, examination.search, examination.disguise
    shown_pair = disguise.hidden_pair()
    message, definitions = source.cls(pair.message), converter_source(shown_pair, source)
    # The smallest samples that show the losses are examples too, so that the test meets them.
    plains = [*examination.examples[:_MOST_EXAMPLES], *(each.sample for each in examination.losses if each.sample)]
    messages = list({repr(each): search.converter.message_of(each) for each in plains}.values())
    shown = disguise.hidden(messages)
    examples = list(dict.fromkeys(source.message(pair.message, each) for each in shown))
    roots = examination.records.seen.roots
    record = source.cls(roots[0].cls) if len(roots) == 1 else ""
    write, read = map(checked, converters(pair))
    arguments = pair.message, write, read
    given = [wrapped(pair.message, each) for each in messages]
    try:
        ignore = _ignores(examination, arguments, record=roots[0].cls if record else None, examples=given)
    except SetupError:
        record, ignore = "", _ignores(examination, arguments, examples=given)
    options = [f"record={record},"] if record else []
    options += ["examples=[", *(f"    {each}," for each in examples), "],"]
    if ignore:
        options += ["ignore={", *(f'    "{key}": "{reason}",' for key, reason in sorted(ignore.items())), "},"]
    call = [f"{message},", "write,", "read,", *options]
    if (shown_pair is not pair or shown is not messages) and not _accepts(shown_pair, shown, checked):
        definitions = [f'{source.name("pytest", "skip")}("{HIDDEN}")', "", *definitions]
    lines = [*definitions, "", "RoundTrip(", *(f"    {each}" for each in call), ").verify()"]
    name = "_".join(names.words(search.tree.root.descriptor.name))
    return f"test_{name}_survives", "\n".join(f"    {line}".rstrip() for line in lines)


def _accepts(pair: Pair, messages: list[Any], checked: Callable[[Function], Function]) -> bool:
    try:
        write, read = map(checked, converters(pair))
        for message in messages:
            write(read(wrapped(pair.message, message)))
    except Exception:
        return False
    return True


def _ignores(examination: Examination, arguments: tuple[Any, Function, Function], **options: Any) -> dict[str, str]:
    lost = {entry.declared or entry.finding.field for entry in examination.losses}
    ignore: dict[str, str] = {}
    for _ in range(_MOST_ROUNDS):
        try:
            RoundTrip(*arguments, ignore=ignore, **options).verify()
            findings: list[Finding] = []
        except RoundTripError as error:
            findings = error.findings
        known = len(ignore)
        for finding in findings:
            slot = examination.search.tree.find(finding.field)
            name = slot.declared if slot else finding.field
            if finding.kind in PRESENCE_KINDS:
                ignore[f"*:{finding.kind}"] = _REASONS[finding.kind]
            elif name not in lost and not name.startswith("("):
                ignore[f"{name}:{finding.kind}"] = _REASONS.get(finding.kind, "the record has no place for it")
        if len(ignore) == known:
            break
    return ignore
