"""The JSON report, streamed with one item a line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import cache

from protocov.analytics import rollups
from protocov.analytics.counter import CODE_COLUMNS, SLOT
from protocov.analytics.exports.summary import notes
from protocov.analytics.tables import Row, Tables, grouped, rows

FORMAT = 1
_METHOD_COUNTERS = ("line", "branch", "complexity", "method")


def report_json(run: Tables) -> Iterator[str]:
    info = run.info
    head = {
        "format": FORMAT,
        "run": {
            "created": f"{info.created[:19]}Z",
            **{key: getattr(info, key) for key in ("command", "exit_code", "commit", "branch", "label", "interrupted")},
            "notes": notes(run),
            "lower_bounds": bool(run.files["lower_bound"].any()),
        },
        "totals": {name: counter.as_json() for name, counter in rollups.totals(run).items()},
        "excluded": run.excluded_json(),
    }
    yield json.dumps(head, indent=2)[:-2]
    yield from _array("classes", _classes(run))
    yield from _array("methods", _methods(run))
    for name, items in (("fields", _fields(run)), ("enum_values", _enum_values(run)), ("roundtrip", _verdicts(run))):
        yield from _array(name, map(json.dumps, items))
    yield "\n}\n"


def _array(name: str, items: Iterable[str]) -> Iterator[str]:
    yield f',\n  "{name}": ['
    separator = "\n    "
    for item in items:
        yield separator + item
        separator = ",\n    "
    yield "]"


@cache
def _counters(source: str, counts: tuple[int, ...], extra: tuple[str, ...] = ()) -> str:
    names = ("instruction",) * (source == "jacoco") + _METHOD_COUNTERS + extra
    return json.dumps({name: {"missed": counts[SLOT[name]], "covered": counts[SLOT[name] + 1]} for name in names})


def _classes(run: Tables) -> Iterator[str]:
    for each in rows(run.classes):
        names = {"source": each["source"], "package": each["package"], "class": each["name"], "file": each["file"]}
        names |= {"group": each["group"] or None, "message": each["message"] or None, "generated": each["generated"]}
        counters = _counters(each["source"], tuple(each[column] for column in CODE_COLUMNS), ("class",))
        yield f'{json.dumps(names)[:-1]}, "counters": {counters}}}'


def _methods(run: Tables) -> Iterator[str]:
    """Assembled from cached pieces: names, counters and tests repeat, and there may be a million methods."""
    text = cache(json.dumps)
    optional = cache(lambda value: json.dumps(value or None))
    tests = cache(lambda line_tests: json.dumps(run.method_tests(line_tests)))
    names = "source package class name display file line message field operation line_tests"
    columns = [run.methods[name].tolist() for name in names.split()]
    counts = zip(*(run.methods[column].tolist() for column in CODE_COLUMNS), strict=True)
    for source, package, owner, name, display, file, line, message, field, operation, by_line, each in zip(
        *columns, counts, strict=True
    ):
        yield (
            f'{{"source": "{source}", "package": {text(package)}, "class": {text(owner)}, "name": {text(name)}, '
            f'"display": {text(display)}, "file": {text(file)}, "line": {line or "null"}, '
            f'"message": {optional(message)}, "field": {optional(field)}, "operation": {optional(operation)}, '
            f'"counters": {_counters(source, each)}, "tests": {tests(by_line)}}}'
        )


def _fields(run: Tables) -> Iterator[Row]:
    for each in rows(run.fields):
        is_java = each["source"] == "jacoco"
        yield {
            "source": each["source"],
            "message": each["message"],
            "field": each["name"],
            "number": each["number"] or None,
            **{fact: each[fact] for fact in ("written", "read")},
            **{fact: None if is_java else each[fact] for fact in ("serialized", "parsed")},
            **{key: each[key] or None for key in ("written_by", "read_by", "oneof")},
            "inferred": "inferred" in (each["written_by"], each["read_by"]),
            "name_inferred": each["names_inferred"],
            "tests": run.test_names(use["tests"] for use in run.uses_by_field[each["id"]]),
        }


def _enum_values(run: Tables) -> Iterator[Row]:
    for each in rows(run.enum_values):
        seen = None if each["source"] == "jacoco" else each["seen"]
        yield {
            "enum": each["enum"],
            "value": each["name"],
            "seen": seen,
            "source": each["source"],
            "tests": run.test_names([each["tests"]]),
        }


def _verdicts(run: Tables) -> Iterator[Row]:
    findings, ignores = grouped(run.findings, "verdict_id"), grouped(run.ignores, "verdict_id")
    for each in rows(run.verdicts):
        yield {
            "record": each["record"] or None,
            "message": each["message"],
            "status": each["status"],
            "test": each["test"] or None,
            "findings": [
                {key: one[key] for key in ("field", "kind", "sent", "received", "example")}
                for one in findings[each["id"]]
            ],
            "ignored": [{"field": one["target"], "reason": one["reason"]} for one in ignores[each["id"]]],
        }
