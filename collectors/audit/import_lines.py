"""Lays import statements out as a person would."""

from __future__ import annotations

from collections.abc import Iterable

_LONGEST_LINE = 100


def import_lines(statements: Iterable[str]) -> list[str]:
    """Each statement imports one name. Those from one module are joined."""
    lines: list[str] = []
    by_module: dict[str, list[str]] = {}
    for statement in sorted(set(statements)):
        start, is_from, name = statement.partition(" import ")
        if is_from:
            by_module.setdefault(start, []).append(name)
        else:
            lines.append(statement)
    for start, names in by_module.items():
        line = f"{start} import {', '.join(names)}"
        lines += [line] if len(line) <= _LONGEST_LINE else [f"{start} import (", *(f"    {n}," for n in names), ")"]
    return lines
