"""Streams the JSON report, with one item a line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import cache
from json.encoder import encode_basestring_ascii as quoted

from protocov.analytics.exports.wording import notes, why_partial
from protocov.analytics.measure import rollups
from protocov.analytics.measure.calls import Called, called_methods
from protocov.analytics.measure.converters import Converter, converters_of
from protocov.analytics.model.code import Class
from protocov.analytics.model.counter import Counts
from protocov.analytics.model.facts import facts_of
from protocov.analytics.model.flow import Hits
from protocov.analytics.model.items import EnumValue, Field, Item, Message, Rpc, Site
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import in_order
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Difference, Verdict

FORMAT = 1
Json = dict[str, object]


def report_json(run: Run) -> Iterator[str]:
    info = run.info
    head = {
        "format": FORMAT,
        "run": {
            "created": f"{info.created[:19]}Z",
            "command": info.command,
            "exit_code": info.exit_code,
            "commit": info.commit,
            "branch": info.branch,
            "label": info.label,
            "interrupted": info.interrupted,
            "notes": notes(run),
            "lower_bounds": any(file.lower_bound for file in run.files),
            **scope_json(run),
        },
        "totals": {name: counter.as_json() for name, counter in rollups.totals(run).items()},
        "excluded": excluded_json(run),
    }
    yield json.dumps(head, indent=2).removesuffix("\n}")
    yield from _array("classes", map(json.dumps, map(_class, run.classes())))
    yield from _array("methods", _methods(run))
    yield from _array("fields", map(json.dumps, map(_field, run.fields())))
    yield from _array("enum_values", map(json.dumps, map(_enum_value, run.enum_values())))
    yield from _array("sites", map(json.dumps, map(_site, sorted(run.sites(), key=lambda site: site.place))))
    converters = sorted((each for m in run.messages() for each in converters_of(m)), key=lambda each: each.place)
    yield from _array("converters", map(json.dumps, map(_converter, converters)))
    yield from _array("calls", (json.dumps(_called(m, each)) for m in run.messages() for each in called_methods(m)))
    yield from _array("rpcs", map(json.dumps, map(_rpc, run.rpcs())))
    yield from _array("roundtrip", map(json.dumps, map(_verdict, run.verdicts)))
    yield "\n}\n"


def scope_json(run: Run) -> Json:
    return {"kinds": in_order(run.scope.kinds), "partial": why_partial(run) or None}


def excluded_json(run: Run) -> list[Json]:
    return [{"pattern": each.what, "reason": each.reason, "names": each.names} for each in run.excluded]


def _array(name: str, items: Iterable[str]) -> Iterator[str]:
    yield f',\n  "{name}": ['
    separator = "\n    "
    for item in items:
        yield separator + item
        separator = ",\n    "
    yield "]"


def _counters(counts: Counts, names: Iterable[str]) -> Json:
    return {name: counts[name].as_json() for name in names}


def _class(each: Class) -> Json:
    return {
        "source": each.source.name,
        "package": each.file.package,
        "class": each.name,
        "file": each.file.path,
        "group": each.file.group or None,
        "message": each.message or None,
        "generated": each.generated,
        "counters": _counters(each.counts, each.source.code_counters),
    }


def _methods(run: Run) -> Iterator[str]:
    """Yields one class's methods at a time, from cached pieces: there may be a million, and most of each repeats."""
    optional = cache(lambda text: json.dumps(text or None))

    @cache
    def ending(source: Source) -> dict[Hits, str]:
        return _Endings([name for name in source.code_counters if name != "class"])

    for owner in run.classes():
        start = json.dumps({"source": owner.source.name, "package": owner.file.package, "class": owner.name})[:-1]
        file, message, endings = quoted(owner.file.path), optional(owner.message), ending(owner.source)
        if owner.methods:
            yield ",\n    ".join(
                [
                    f'{start}, "name": {quoted(each.name)}, "display": {quoted(each.display)}, "file": {file}, '
                    f'"line": {each.line or "null"}, "message": {message}, "field": {optional(each.field)}, '
                    f'"operation": {optional(each.operation)}, {endings[each.hits]}'
                    for each in owner.methods
                ]
            )


class _Endings(dict[Hits, str]):
    """Caches the last two keys of a method, with its closing brace."""

    def __init__(self, counters: list[str]) -> None:
        self._counters = counters

    def __missing__(self, hits: Hits) -> str:
        parts = {"counters": _counters(hits.counts, self._counters), "tests": sorted(hits.all_tests())}
        self[hits] = json.dumps(parts).removeprefix("{")
        return self[hits]


def _facts(item: Item) -> Json:
    return {fact.name: item.fact(fact.name) for fact in facts_of(item.kind)}


def _field(field: Field) -> Json:
    written_by, read_by = field.origin("written"), field.origin("read")
    return {
        "source": field.source.name,
        "message": field.owner,
        "field": field.name,
        "number": field.number or None,
        **_facts(field),
        "written_by": written_by or None,
        "read_by": read_by or None,
        "oneof": field.oneof or None,
        "inferred": "inferred" in (written_by, read_by),
        "name_inferred": field.schema.inferred,
        "tests": sorted(field.tests()),
    }


def _enum_value(value: EnumValue) -> Json:
    return {
        "enum": value.owner,
        "value": value.name,
        **_facts(value),
        "source": value.source.name,
        "tests": sorted(value.tests()),
    }


def _site(site: Site) -> Json:
    return {
        "source": site.source.name,
        "file": site.path,
        "line": site.line,
        "function": site.function,
        "message": site.owner,
        "field": site.name,
        "operation": site.operation,
        **_facts(site),
        "tests": sorted(site.tests()),
    }


def _converter(converter: Converter) -> Json:
    handler = converter.handler
    return {
        "source": converter.message.source.name,
        "file": handler.path,
        "line": handler.line,
        "function": handler.function,
        "message": converter.message.name,
        "operation": handler.operation,
        "counterpart": handler.counterpart or None,
        "handles": [each.name for each in converter.handles],
        "leaves_out": [each.name for each in converter.leaves_out],
    }


def _called(message: Message, called: Called) -> Json:
    return {
        "source": message.source.name,
        "message": message.name,
        "class": called.owner,
        "display": called.method,
        "called": called.state,
        "callers": [{"file": each.path, "line": each.line or None, "ran": ran} for each, ran in called.callers.items()],
    }


def _rpc(rpc: Rpc) -> Json:
    return {
        "source": rpc.source.name,
        "service": rpc.owner,
        "method": rpc.name,
        **_facts(rpc),
        "statuses": rpc.statuses,
        "tests": sorted(rpc.tests()),
    }


def _verdict(verdict: Verdict) -> Json:
    return {
        "record": verdict.record or None,
        "message": verdict.message,
        "status": verdict.status,
        "test": verdict.test or None,
        "to_proto": verdict.to_proto or None,
        "from_proto": verdict.from_proto or None,
        "reason": verdict.reason or None,
        "findings": list(map(_finding, verdict.findings)),
        "ignored": [{"field": each.target, "reason": each.reason} for each in verdict.ignores],
        "undecided": [each.declared for each in verdict.outcomes if each.outcome == "undecided"],
    }


def _finding(finding: Difference) -> Json:
    return {
        "field": finding.field,
        "kind": finding.kind,
        "sent": finding.sent,
        "received": finding.received,
        "example": finding.example,
        "severity": finding.severity,
        "declared": finding.declared or None,
        "file": finding.path or None,
        "line": finding.line or None,
        "script": finding.script or None,
    }
