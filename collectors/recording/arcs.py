"""Holds the arcs that coverage.py traced, with the tests that took each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from protocov.analytics.model.flow import Tests

Arcs = dict[tuple[int, int], Tests]


class ArcCollector:
    def __init__(self) -> None:
        self._by_file: dict[str, dict[tuple[int, int], list[str]]] = defaultdict(lambda: defaultdict(list))
        self._tests = cache(lambda names: frozenset(names) - {""})

    def add(self, test: str, by_file: Mapping[str, Iterable[tuple[int, int]]]) -> None:
        for filename, arcs in by_file.items():
            known = self._by_file[filename]
            for start, end in arcs:
                known[start, end].append(test)

    def lines(self, path: Path) -> dict[int, Tests]:
        return tests_by_line(self._of(self._by_file.get(str(path), {})))

    def take(self, path: Path) -> Arcs:
        """Returns the file's arcs, and forgets them to save memory."""
        return self._of(self._by_file.pop(str(path), {}))

    def _of(self, taken: Mapping[tuple[int, int], list[str]]) -> Arcs:
        """Arcs that the same tests took share one set."""
        return {arc: self._tests(tuple(names)) for arc, names in taken.items()}


def tests_by_line(arcs: Arcs) -> dict[int, Tests]:
    unite = cache(frozenset.union)
    lines: dict[int, Tests] = {}
    for arc, tests in arcs.items():
        for line in arc:
            if line > 0:
                known = lines.setdefault(line, tests)
                if known is not tests and not tests <= known:
                    lines[line] = unite(known, tests)
    return lines
