"""A baseline as sorted text, with one name on each line."""

from __future__ import annotations

import re
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.findings.listing import all_kinds
from protocov.analytics.gate.baseline import ANY_SOURCE, KNOWN, UNKNOWN, Baseline
from protocov.analytics.model.scope import COMMANDS, in_order
from protocov.analytics.store.atomic import write_text
from protocov.analytics.text import printable

FORMAT = 3
MAX_BYTES = 256 * 2**20
_HEADER = f"""\
# protocov baseline, format {FORMAT}
# `judges`, `known` and `unknown` lines say what was measured. Every other line names something that is
# untested, and accepted. Rewrite this file with `protocov check --update-baseline FILE`.
"""
_JUDGES = "judges"
_OLD_KNOWN = ("tested", "loaded")
# Formats 1 and 2 did not say which kinds of evidence they rest on. They knew these sources.
_OLD_EVIDENCE = {"python": "run roundtrip", "pb2": "run", "jacoco": "import", "wire": "proxy", "audit": "audit"}
_LINE = re.compile(r"(\w+) (\S+) (\S.*)")
_JUDGED = re.compile(rf"(\w+)(?: by ((?:{'|'.join(COMMANDS)})(?: or (?:{'|'.join(COMMANDS)}))*))?")
_VERSION = re.compile(r"# protocov baseline, format (\d{1,9})", re.IGNORECASE)
_REWRITE = "Write it again with `protocov check --update-baseline FILE`."


def write_baseline(baseline: Baseline, path: Path) -> None:
    judges = (
        f"{_JUDGES} {source} {word} by {' or '.join(in_order(evidence))}"
        for (word, source), evidence in baseline.judged.items()
    )
    write_text(path, [_HEADER, *(f"{line}\n" for line in sorted((*baseline.lines, *judges)))])


def baseline_to_replace(path: Path) -> Baseline | None:
    """Returns None if there is none. After a merge conflict, it has the lines of both sides."""
    if not (path.is_file() and path.stat().st_size):
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(4096)
    if "protocov baseline" not in head and head.lower().partition(" ")[0] not in _words():
        raise InputError(f"{path} exists and is not a baseline, so it was left alone. Name another file.")
    return read_baseline(path, is_lenient=True)


def read_baseline(path: Path, is_lenient: bool = False) -> Baseline:
    """Reads a baseline file. If `is_lenient`, it passes over the lines that it cannot read."""
    baseline, words, old_judged = Baseline(), _words(), set()
    lines = _lines_of(path)
    if not (is_lenient or any(lines)):
        raise InputError(f"{path} is empty, so it does not say what to judge. {_REWRITE}")
    for number, line in enumerate(lines, 1):
        match = _LINE.fullmatch(line.partition(" #")[0])
        word, source, name = (match[1].lower(), match[2].lower(), match[3]) if match else ("", "", "")
        if word == _JUDGES and (judged := _JUDGED.fullmatch(name.lower())) and judged[1] in words:
            if judged[2]:
                baseline.judged[judged[1], source] = frozenset(judged[2].split(" or "))
            else:
                old_judged.add((judged[1], source))
        elif word in words and word != _JUDGES:
            baseline.lines.add(f"{KNOWN if word in _OLD_KNOWN else word} {source} {name}")
        elif (version := _VERSION.match(line)) and int(version[1]) > FORMAT:
            raise InputError(
                f"{path} is in format {version[1]}, newer than this protocov's {FORMAT}. Upgrade protocov."
            )
        elif is_lenient or not line or line.startswith("#"):
            continue
        elif line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            raise InputError(
                f"{path}:{number}: an unresolved merge conflict. Keep both sides' lines, or rewrite the file."
            )
        else:
            raise InputError(f"{path}:{number}: {printable(line[:60])!r} is not a baseline line. {_REWRITE}")
    if not baseline.judged:
        _migrate(baseline, old_judged)
    return baseline


def _words() -> set[str]:
    return {*all_kinds(), KNOWN, UNKNOWN, _JUDGES, *_OLD_KNOWN}


def _lines_of(path: Path) -> list[str]:
    if not path.is_file():
        raise InputError(f"{path}: no such baseline. Make one with `protocov check --update-baseline {path}`.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB for a baseline. {_REWRITE}")
    try:
        return [" ".join(line.split()) for line in path.read_text(encoding="utf-8-sig").split("\n")]
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text, so it is not a baseline. Save it as UTF-8, or delete it."
        ) from error


def _migrate(baseline: Baseline, judged: set[tuple[str, str]]) -> None:
    """Formats 1 and 2 judged fields and methods without saying so, and knew a message through its untested fields."""
    baseline.is_old = True
    rows = [line.split(" ", 2) for line in baseline.lines]
    sources = {source for _, source, _ in rows} | {source for _, source in judged}
    judged |= {("field", source) for source in sources - {"audit"}}
    judged |= {("method", source) for source in sources & {"python", "jacoco"}}
    for word, source in judged:
        needs_mutate = word == "site" or (word, source) == ("unpopulated", "python")
        baseline.judged[word, source] = frozenset(
            ("mutate" if needs_mutate else _OLD_EVIDENCE.get(source, "run")).split()
        )
    if not baseline.judged:  # all was tested
        baseline.judged = dict.fromkeys(
            [("field", ANY_SOURCE), ("method", ANY_SOURCE)], frozenset(COMMANDS) - {"audit"}
        )
    for word, source, name in rows:
        if word == "field":
            baseline.lines |= {f"{KNOWN} {source} {name}", f"{KNOWN} {source} {name.rpartition('.')[0]}"}
