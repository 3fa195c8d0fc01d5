"""Asks each runtime what a module declares. It runs in the project's Python."""

from __future__ import annotations

from pathlib import Path

from protocov.collectors.probe.runtime import Declaration
from protocov.collectors.probe.runtimes import RUNTIMES


def declared_in(paths: list[str]) -> dict[str, tuple[str, list[Declaration]] | None]:
    """Returns the runtime and the declarations of each module that has messages, and None for an unreadable one."""
    found: dict[str, tuple[str, list[Declaration]] | None] = {}
    for path in paths:
        try:
            text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
            for runtime in RUNTIMES:
                declared = list(runtime.declarations_in(text))
                if any(not member for _, member in declared):
                    found[path] = runtime.name, declared
        except (OSError, SyntaxError, ValueError, RecursionError):
            found[path] = None
    return found
