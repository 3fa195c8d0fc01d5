"""What was gained, lost, added and removed between two runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from protocov.analytics import rollups
from protocov.analytics.baseline import method_names
from protocov.analytics.counter import COUNTERS, Counter
from protocov.analytics.tables import Row, Tables, grouped, rows


class Change(NamedTuple):
    change: str  # "lost", "gained", "added", "removed", "renamed" or "retyped"
    kind: str  # "message", "field", "enum_value", "method" or "roundtrip"
    source: str
    name: str
    detail: str
    tested: bool | None  # now; for what was removed, then. None where the source cannot tell


@dataclass(frozen=True)
class Diff:
    counters: dict[str, tuple[Counter | None, Counter | None]]
    changes: list[Change]


def diff_runs(base: Tables, run: Tables) -> Diff:
    before, after = rollups.totals(base), rollups.totals(run)
    counters = {name: (before.get(name), after.get(name)) for name in COUNTERS if name in before or name in after}
    finders = (_round_trips, _schema_changes, _enum_changes, _method_changes)
    return Diff(counters, [change for find in finders for change in find(base, run)])


def _schema_changes(base: Tables, run: Tables) -> Iterator[Change]:
    messages = [{(each["source"], each["name"]): each for each in rows(side.messages)} for side in (base, run)]
    old_fields, new_fields = (grouped(side.fields, "source", "message") for side in (base, run))
    for key in sorted(messages[0].keys() | messages[1].keys()):
        if key not in messages[0] or key not in messages[1]:
            change, side, fields = ("added", 1, new_fields) if key in messages[1] else ("removed", 0, old_fields)
            touched = sum(each["field_covered"] for each in fields[key])
            detail = f"{touched} of {len(fields[key])} fields tested"
            yield Change(change, "message", *key, detail, touched == len(fields[key]) and messages[side][key]["used"])
            if change == "removed":
                continue
        # Names inferred from Java come without numbers.
        by_number = all(each["number"] for each in old_fields[key] + new_fields[key])
        old, new = (
            {each["number" if by_number else "name"]: each for each in side[key]} for side in (old_fields, new_fields)
        )
        for identity in sorted(old.keys() | new.keys()):
            yield from _field_changes(old.get(identity), new.get(identity))


def _field_changes(old: Row | None, new: Row | None) -> Iterator[Change]:
    field = new or old or {}

    def change(what: str, detail: str) -> Change:
        return Change(what, "field", field["source"], field["qualified"], detail, bool(field["field_covered"]))

    if old is None or new is None:
        yield change(
            "added" if new else "removed", f"{field['type']} = {field['number']}" if field["number"] else field["type"]
        )
        return
    if old["name"] != new["name"]:
        yield change("renamed", f"was {old['name']}, number {new['number']}")
    if old["type"] != new["type"]:
        yield change("retyped", f"was {old['type']}, is {new['type']}")
    for what, was, prefix in (("lost", True, "no longer"), ("gained", False, "now")):
        if facts := [fact for fact in ("written", "read") if old[fact] == was != new[fact]]:
            yield change(what, f"{prefix} {' or '.join(facts) if was else ' and '.join(facts)}")


def _enum_changes(base: Tables, run: Tables) -> Iterator[Change]:
    old, new = ({(each["source"], each["qualified"]): each for each in rows(side.enum_values)} for side in (base, run))
    gone = {(each["source"], each["enum"], each["number"]): key for key, each in old.items() if key not in new}
    renamed = set()
    for key, value in new.items():
        seen = value["seen"] if key[0] != "jacoco" else None
        if key in old:
            if old[key]["seen"] != value["seen"]:
                yield Change(
                    "gained" if seen else "lost", "enum_value", *key, "now seen" if seen else "no longer seen", seen
                )
        elif former := gone.get((key[0], value["enum"], value["number"])):
            renamed.add(former)
            yield Change("renamed", "enum_value", *key, f"was {old[former]['name']}, number {value['number']}", seen)
        else:
            yield Change("added", "enum_value", *key, f"= {value['number']}", seen)
    for key, value in old.items():
        if key not in new and key not in renamed:
            yield Change(
                "removed", "enum_value", *key, f"= {value['number']}", value["seen"] if key[0] != "jacoco" else None
            )


def _method_changes(base: Tables, run: Tables) -> Iterator[Change]:
    columns = [
        "source",
        "message",
        "part",
        "method_covered",
        "line_missed",
        "line_covered",
        "branch_missed",
        "branch_covered",
    ]
    old, new = (
        {(row["source"], name): row for name, row in zip(method_names(side), rows(side.methods[columns]), strict=True)}
        for side in (base, run)
    )
    for change, ours, theirs in (("added", new, old), ("removed", old, new)):
        # A new field's accessors would bury the field itself, so they are not listed one by one.
        subjects = {(each["source"], each["message"], each["part"]) for each in theirs.values()}
        for key, method in ours.items():
            if key not in theirs and (not method["message"] or (key[0], method["message"], method["part"]) in subjects):
                yield Change(change, "method", *key, "", bool(method["method_covered"]))
    for key, now in new.items():
        was = old.get(key, now)
        if was is now or was == now:
            continue
        ran = bool(now["method_covered"])
        if was["method_covered"] != now["method_covered"]:
            yield Change("gained" if ran else "lost", "method", *key, "now run" if ran else "no longer run", ran)
            continue
        for counter, noun in (("line", "lines"), ("branch", "branches")):
            before, after = Counter.of(was, counter), Counter.of(now, counter)
            # Code that grew or shrank has neither gained nor lost, unless both sides moved.
            if (after.covered - before.covered) * (after.missed - before.missed) < 0:
                detail = f"{noun} {before.covered} of {before.total}, now {after.covered} of {after.total}"
                yield Change("gained" if after.covered > before.covered else "lost", "method", *key, detail, ran)
                break


def _round_trips(base: Tables, run: Tables) -> Iterator[Change]:
    old, new = (
        {(each["message"], each["record"], each["field"]): each for each in rows(side.findings)} for side in (base, run)
    )
    tried = set(zip(run.verdicts["message"], run.verdicts["record"], strict=True))
    for key in sorted(new.keys() - old.keys()):
        yield Change("lost", "roundtrip", "", f"{key[0]}.{key[2]}", f"does not survive: {new[key]['kind']}", True)
    for key in sorted(old.keys() - new.keys()):
        if key[:2] in tried:
            yield Change("gained", "roundtrip", "", f"{key[0]}.{key[2]}", "now survives", True)
