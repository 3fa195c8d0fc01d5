"""A baseline as sorted text, with one name on each line."""

from __future__ import annotations

import collections
import re
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.store.atomic import write_text
from protocov.analytics.text import plural, printable

FORMAT = 2
MAX_BYTES = 256 * 2**20
_UNTESTED = {
    "field": "untested field",
    "method": "untested method",
    "unpopulated": "unpopulated field",
    "site": "unasserted site",
    "rpc": "uncalled RPC",
    "loss": "loss",
}
KINDS = (*_UNTESTED, "tested", "loaded", "judges")
_HEADER = f"""\
# protocov baseline, format {FORMAT}
# `tested`, `loaded` and `judges` lines say what was measured. Every other line names something that is
# untested, and accepted. Rewrite this file with `protocov check --update-baseline FILE`.
"""
_LINE = re.compile(rf"({'|'.join(KINDS)})\s+(\S+)\s+(\S.*)", re.IGNORECASE)
_VERSION = re.compile(r"# protocov baseline, format (\d{1,9})")
_REWRITE = "Write it again with `protocov check --update-baseline FILE`."


class Baseline(collections.defaultdict[tuple[str, str], set[str]]):
    """Names, by the kind of line and the source."""

    def __init__(self) -> None:
        super().__init__(set)

    def count(self, kind: str) -> int:
        return sum(len(names) for (each, _), names in self.items() if each == kind)

    def judged(self) -> set[tuple[str, str]]:
        """The kinds of line, besides fields and methods, that it has measured, each with its source."""
        return {(name, source) for (kind, source), names in self.items() if kind == "judges" for name in names}

    def summary(self) -> str:
        counts = {noun: self.count(kind) for kind, noun in _UNTESTED.items()}
        *others, last = (plural(count, noun) for noun, count in counts.items() if count or noun.startswith("untested"))
        return f"{', '.join(others)} and {last}"


def baseline_to_replace(path: Path) -> Baseline | None:
    """None if there is none, or if it cannot be read, as after a merge conflict."""
    if not (path.is_file() and path.stat().st_size):
        return None
    if not _looks_like_baseline(path):
        raise InputError(f"{path} exists and is not a baseline, so it was left alone. Name another file.")
    try:
        return read_baseline(path)
    except InputError:
        return None


def write_baseline(baseline: Baseline, path: Path) -> None:
    lines = [f"{kind} {source} {name}\n" for (kind, source), names in baseline.items() for name in names]
    write_text(path, [_HEADER, *sorted(lines)])


def read_baseline(path: Path) -> Baseline:
    if not path.is_file():
        raise InputError(f"{path}: no such baseline. Make one with `protocov check --update-baseline {path}`.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB for a baseline. {_REWRITE}")
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, so it is not a baseline. {_REWRITE}") from error
    baseline = Baseline()
    for number, line in enumerate((" ".join(each.split()) for each in lines), 1):
        if match := _LINE.fullmatch(line):
            kind, source, name = match.groups()
            baseline[kind.lower(), source.lower()].add(name.partition(" #")[0])
        elif (version := _VERSION.match(line)) and int(version[1]) > FORMAT:
            raise InputError(
                f"{path} is in format {version[1]}, newer than this protocov's {FORMAT}. Upgrade protocov."
            )
        elif line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            raise InputError(
                f"{path}:{number}: an unresolved merge conflict. Keep both sides' lines, or rewrite the file."
            )
        elif line and not line.startswith("#"):
            raise InputError(f"{path}:{number}: {printable(line[:60])!r} is not a baseline line. {_REWRITE}")
    return baseline


def _looks_like_baseline(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(4096)
    return "protocov baseline" in head or bool(_LINE.match(head))
