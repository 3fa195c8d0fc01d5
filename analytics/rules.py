"""Holds a run to limits, in JaCoCo's vocabulary."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import pandas as pd

from protocov.analytics import rollups
from protocov.analytics.counter import SCHEMA_COUNTERS, Counter, columns_of, floored_percent
from protocov.analytics.errors import InputError
from protocov.analytics.jvm_names import method_title
from protocov.analytics.limits import exact_percent
from protocov.analytics.patterns import matcher
from protocov.analytics.settings import Rule
from protocov.analytics.tables import Row, Tables, rows
from protocov.analytics.text import plural

_NOUNS = {"complexity": "path", "field_written": "field", "field_read": "field", "enum_value": "enum value"}
_VERBS = {"field_written": "write", "field_read": "read"}


@dataclass(frozen=True)
class Violation:
    text: str
    path: str = ""
    line: int = 0


@dataclass(frozen=True)
class _Element:
    names: tuple[str, ...]  # a pattern may match any; the first is shown
    counter: Counter
    path: str = ""
    line: int = 0


def check_rule(run: Tables, rule: Rule) -> list[Violation]:
    totals = rollups.totals(run)
    if not totals.get(rule.counter, Counter()).total:
        measured = ", ".join(name for name, counter in totals.items() if counter.total) or "none"
        raise InputError(
            f"{rule.origin}: this run has no {rule.counter} to count. Use one of its counters: {measured}."
        )
    included, excluded = matcher(rule.includes), matcher(rule.excludes)
    elements = [
        each
        for each in _elements(run, rule.element, rule.counter)
        if any(map(included, each.names)) and not any(map(excluded, each.names))
    ]
    if not elements:
        raise InputError(
            f"{rule.origin} matches no {rule.element} with a {rule.counter} counter. "
            f"It includes {', '.join(rule.includes)}; patterns cover the whole qualified name, so try a leading *."
        )
    return [
        Violation(f"{rule.element} {each.names[0]}".strip() + f": {problem}", each.path, each.line)
        for each in elements
        for problem in _problems(rule, each.counter)
    ]


def _problems(rule: Rule, counter: Counter) -> Iterator[str]:
    side = rule.value.removesuffix("ratio").removesuffix("count")
    count = {"covered": counter.covered, "missed": counter.missed, "total": counter.total}[side]
    is_ratio = rule.value.endswith("ratio")
    if is_ratio and not counter.total:  # as in JaCoCo, n/a breaks no limit
        return
    scale = counter.total if is_ratio else 1
    for bound, limit in (("minimum", rule.minimum), ("maximum", rule.maximum)):
        if limit is None:
            continue
        short = math.ceil(limit * scale) - count if bound == "minimum" else count - math.floor(limit * scale)
        if short <= 0:
            continue
        if is_ratio:
            # Rounded away from the limit, so that the figure never looks like a pass.
            ratio = Fraction(count, scale)
            shown = floored_percent(ratio if bound == "minimum" else Fraction(math.ceil(ratio * 1000), 1000), 1)
            actual = f"{side} ratio is {shown} ({count:,} of {scale:,}), {bound} {exact_percent(limit)}"
        else:
            actual = f"{side} count is {count:,}, {bound} {limit}"
        noun = _NOUNS.get(rule.counter, rule.counter)
        if (side, bound) in (("covered", "minimum"), ("missed", "maximum")):
            advice = f"{_VERBS.get(rule.counter, 'cover')} {plural(short, f'more {noun}')}"
        else:
            advice = f"{plural(short, noun)} too {'few' if bound == 'minimum' else 'many'}"
        yield f"{rule.counter} {actual}; {advice}"


def _elements(run: Tables, element: str, counter: str) -> list[_Element]:
    if element == "bundle":
        return [_Element(("",), rollups.totals(run)[counter])]
    if element == "message":
        has_counter = counter in SCHEMA_COUNTERS
        found = (each for each in rows(rollups.messages(run)) if has_counter or each["source"] != "pb2")
        return [
            _Element((each["name"],), Counter.of(each, counter), each["proto_path"], each["line"]) for each in found
        ]
    return list(
        _schema_elements(run, element, counter) if counter in SCHEMA_COUNTERS else _code_elements(run, element, counter)
    )


def _code_elements(run: Tables, element: str, counter: str) -> Iterator[_Element]:
    frame = {"sourcefile": run.files, "class": run.classes, "method": run.methods}.get(element)
    frame = rollups.packages(run) if frame is None else frame
    places = _declarations(run) if element in ("class", "method") else {}
    for row in rows(frame[frame["source"] == "jacoco"] if counter == "instruction" else frame):
        names: tuple[str, ...] = (
            row[{"package": "package", "sourcefile": "path", "class": "qualified"}.get(element, "name")],
        )
        if element == "method":
            names = _method_names(row)
        message = row.get("message", "")
        declared = places.get((message, row.get("field", ""))) or (row.get("file", ""), row.get("line", 0))
        yield _Element(names, Counter.of(row, counter), *declared)


def _method_names(method: Row) -> tuple[str, ...]:
    titles = [method["display"], method["name"]]
    if method["source"] == "jacoco":
        titles.insert(1, method_title(method["binary_name"], method["name"], method["signature"], qualified=True))
    return tuple(f"{method['qualified_class']}.{title}" for title in titles)


def _schema_elements(run: Tables, element: str, counter: str) -> Iterator[_Element]:
    """A message's fields count for the class that was generated from it. A stock class goes by the message's name."""
    homes = {}
    for each in sorted(rows(run.classes), key=lambda each: -len(each["name"])):
        homes[each["source"], each["message"]] = each
    if element == "class":
        for message in rows(rollups.messages(run)):
            home = homes.get((message["source"], message["name"]))
            names = (home["qualified"], home["qualified"] + ".Builder") if home else (message["name"],)
            yield _Element(names, Counter.of(message, counter), message["proto_path"], message["line"])
    elif element != "method":
        items = run.enum_values if counter == "enum_value" else run.fields
        keyed = []
        for item in rows(items):
            home = homes.get((item["source"], item.get("message"))) if "message" in item else None
            owner = (home["package"], home["file"]) if home else (item["package"], item["proto"])
            keyed.append((owner[element == "sourcefile"], *(item[column] for column in columns_of([counter]))))
        sums = pd.DataFrame(keyed, columns=["name", *columns_of([counter])]).groupby("name", as_index=False).sum()
        yield from (_Element((row["name"],), Counter.of(row, counter)) for row in rows(sums))


def _declarations(run: Tables) -> dict[tuple[str, str], tuple[str, int]]:
    places = {(each["name"], ""): (each["proto_path"], each["line"]) for each in rows(run.messages) if each["line"]}
    return places | {
        (each["message"], each["name"]): (each["proto_path"], each["line"]) for each in rows(run.fields) if each["line"]
    }
