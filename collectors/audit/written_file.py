"""Puts the tests that the workers wrote into one file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.store.atomic import check_writable, write_text
from protocov.collectors.audit.import_lines import import_lines
from protocov.collectors.audit.supervisor import Results

_MARK = "# Written by `protocov audit --write-tests`. Delete this line to keep it from being written over.\n"


def check_test_file(path: Path) -> None:
    check_writable(path)
    if path.is_file() and path.stat().st_size and not path.read_bytes().startswith(_MARK.strip().encode()):
        raise InputError(f"--write-tests {path}: this file exists, and has something else in it. Name a new file.")


def write_test_file(path: Path, results: Results) -> None:
    write_text(path, _chunks(results))


def _chunks(results: Results) -> Iterator[str]:
    imports = {*results.test_imports, "from protocov.collectors.roundtrip import RoundTrip"}
    yield f'{_MARK}"""A round trip through each pair of converters. A test fails if its pair loses data."""\n\n'
    yield from (f"{line}\n" for line in import_lines(imports))
    used: Counter[str] = Counter()
    for name, body in results.tests:
        used[name] += 1
        yield f"\n\ndef {name}{f'_{used[name]}' if used[name] > 1 else ''}():\n{body}\n"
