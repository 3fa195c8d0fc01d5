"""What is untested today, by name, so that the gate can fail on what is newly untested."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from protocov.analytics.atomic import write_text
from protocov.analytics.errors import InputError
from protocov.analytics.rules import Violation
from protocov.analytics.tables import Row, Tables, grouped, rows
from protocov.analytics.text import listing, plural, printable

FORMAT = 1
MAX_BYTES = 256 * 2**20
_HEADER = f"""\
# protocov baseline, format {FORMAT}
# `field` and `method` lines are untested, and accepted. A `tested` line keeps a fully tested field or
# message from passing for a new one. Rewrite it with `protocov check --update-baseline FILE`.
"""
_LINE = re.compile(r"(field|method|tested)\s+(python|pb2|jacoco)\s+(\S.*)", re.IGNORECASE)
_REWRITE = "Write it again with `protocov check --update-baseline FILE`."


class Entry(NamedTuple):
    kind: str
    source: str
    name: str


def method_names(run: Tables) -> list[str]:
    """Stable across regenerating and moving code. Only Java has overloads; Python's rare twins are numbered."""
    repeats: collections.Counter[tuple[str, str]] = collections.Counter()
    names = []
    columns = (run.methods[each] for each in ("source", "qualified_class", "name", "display"))
    for source, owner, name, display in zip(*columns, strict=True):
        qualified = " ".join(printable(f"{owner}.{display if source == 'jacoco' else name}").split())
        repeats[source, qualified] += 1
        names.append(qualified if repeats[source, qualified] == 1 else f"{qualified}#{repeats[source, qualified]}")
    return names


def entries_of(run: Tables) -> set[Entry]:
    entries = {Entry("field", each["source"], each["qualified"]) for each in rows(run.fields) if each["field_missed"]}
    tested: set[tuple[str, str]] = set()
    untested = {(each.source, each.name) for each in entries}
    for entry, subject, method in _methods(run):
        if method["method_missed"]:
            entries.add(entry)
        (untested if method["method_missed"] else tested).add((entry.source, subject))
    return entries | {Entry("tested", *key) for key in tested - untested if key[1]}


def write_baseline(run: Tables, path: Path) -> str:
    if path.is_file() and path.stat().st_size and not _looks_like_baseline(path):
        raise InputError(f"{path} exists and is not a baseline, so it was left alone. Name another file.")
    entries = entries_of(run)
    write_text(path, [_HEADER, *sorted(" ".join(entry) + "\n" for entry in entries)])
    kinds = collections.Counter(entry.kind for entry in entries)
    return f"Wrote {path}: {plural(kinds['field'], 'field')} and {plural(kinds['method'], 'method')} are untested."


def read_baseline(path: Path) -> set[Entry]:
    if not path.is_file():
        raise InputError(f"{path}: no such baseline. Make one with `protocov check --update-baseline {path}`.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB for a baseline. {_REWRITE}")
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, so it is not a baseline. {_REWRITE}") from error
    entries = set()
    for number, line in enumerate((" ".join(each.split()) for each in lines), 1):
        if match := _LINE.fullmatch(line):
            entries.add(Entry(match[1].lower(), match[2].lower(), match[3].partition(" #")[0]))
        elif (version := re.match(r"# protocov baseline, format (\d{1,9})", line)) and int(version[1]) > FORMAT:
            raise InputError(
                f"{path} is in format {version[1]}, newer than this protocov's {FORMAT}. Upgrade protocov."
            )
        elif line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            raise InputError(
                f"{path}:{number}: an unresolved merge conflict. Keep both sides' lines, or rewrite the file."
            )
        elif line and not line.startswith("#"):
            raise InputError(f"{path}:{number}: {printable(line[:60])!r} is not a baseline line. {_REWRITE}")
    return entries


def compare(run: Tables, accepted: set[Entry], strict: bool) -> tuple[list[Violation], int]:
    """What is newly untested, and how many accepted items no longer need to be."""
    methods = list(_methods(run))
    known = {entry[1:] for entry in accepted}
    known |= {(entry.source, subject) for entry, subject, _ in methods if entry in accepted}
    fields = grouped(run.fields, "source", "message")
    known_messages = {
        key for key, each in fields.items() if any((key[0], field["qualified"]) in known for field in each)
    }
    known |= known_messages
    grown = {key for key, each in fields.items() if any((key[0], field["qualified"]) not in known for field in each)}

    violations = []
    places = {}
    for message in rows(run.messages):
        key = (message["source"], message["name"])
        places[key] = (message["proto_path"], message["line"])
        places |= {(key[0], each["qualified"]): (each["proto_path"], each["line"]) for each in fields[key]}
        untested = [
            each
            for each in fields[key]
            if each["field_missed"] and Entry("field", key[0], each["qualified"]) not in accepted
        ]
        # A stock class has no methods, so an empty one has nothing to answer for.
        is_unused = len(untested) == len(fields[key]) if fields[key] else not message["used"] and key[0] != "pb2"
        if is_unused and key not in known and len(untested) != 1:
            names = f": {listing([each['qualified'] for each in untested], 20)}" if untested else ""
            violations.append(Violation(f"message {key[1]} is untested and not in the baseline{names}", *places[key]))
            continue
        for each in untested:
            text = f"field {each['qualified']} is untested and not in the baseline; write or read it in a test"
            violations.append(Violation(text, each["proto_path"], each["line"]))

    for entry, subject, method in methods:
        if not method["method_missed"] or entry in accepted:
            continue
        is_new = bool(subject) and (entry.source, subject) not in known
        # For a new field, protoc's Java also gains helpers that belong to the whole message.
        is_helper = entry.source == "jacoco" and not method["part"] and method["operation"] in ("other", "build")
        if strict or not (is_new or (is_helper and (entry.source, method["message"]) in grown)):
            path, line = places.get((entry.source, subject), ("", 0))
            place = (path, line) if line else (method["file"], method["line"])
            violations.append(
                Violation(f"method {entry.name} is untested and not in the baseline; call it in a test", *place)
            )
    untested_now = entries_of(run)
    return violations, sum(entry.kind != "tested" and entry not in untested_now for entry in accepted)


def _methods(run: Tables) -> Iterator[tuple[Entry, str, Row]]:
    """Each with its subject: the field, oneof, message or class that it was generated for. Hand-written has none."""
    for name, method in zip(method_names(run), run.method_rows, strict=True):
        subject = f"{method['message']}.{method['part']}" if method["part"] else method["message"]
        yield (
            Entry("method", method["source"], name),
            subject or method["qualified_class"] * method["generated"],
            method,
        )


def _looks_like_baseline(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(4096)
    return "protocov baseline" in head or bool(_LINE.match(head))
