"""What the parent and its worker share: the plan of an audit, and the form of the tests that it writes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

REPORT_FILE = "report"
_LONGEST_LINE = 100


@dataclass
class Plan:
    root: str
    session: str  # the folder that has the watcher's sightings
    channel: str  # the folder that the worker really writes in, to report
    packages: list[str]
    modules: dict[str, str]  # to search besides, with their paths
    import_path: list[str]
    settings: dict[str, list[dict[str, str]]]  # their tables "pairs", "skip" and "accept"
    only_lists: bool = False
    writes_tests: bool = False
    # What earlier workers did, or died of.
    failed_modules: list[str] = field(default_factory=list)
    done: dict[str, bool] = field(default_factory=dict)  # for each pair, whether it could be examined
    test_imports: dict[str, str] = field(default_factory=dict)  # of the tests that are written so far


def import_lines(statements: Iterable[str]) -> list[str]:
    """Sorts statements that each import one name, and joins those from one module."""
    lines: list[str] = []
    for statement in sorted(set(statements), key=lambda each: (each.startswith("from"), each)):
        start, is_from, name = statement.partition(" import ")
        if is_from and lines and lines[-1].startswith(start + is_from) and len(lines[-1] + name) < _LONGEST_LINE:
            lines[-1] += f", {name}"
        else:
            lines.append(statement)
    return lines
