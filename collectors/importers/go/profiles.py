"""Reads the cover profiles that `go test -coverprofile` writes."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.collectors.indexing.go.index import Position
from protocov.collectors.indexing.go.modules import module_of, module_path

RECORD = "go test -coverpkg=./... -coverprofile=cover.out ./..."
_MODE = re.compile(r"mode:\s*(set|count|atomic)")
_BLOCK = re.compile(r"(.+):(\d+)\.(\d+),(\d+)\.(\d+)\s+(\d+)\s+(\d+)")
_BEGINNING = 1024  # bytes, which is enough for the first line after any blank ones


class Block(NamedTuple):
    start: Position
    end: Position
    statements: int


class FileCoverage:
    """Holds the blocks of one file, each with whether it ran."""

    def __init__(self, ran: dict[Block, bool]) -> None:
        self.ran = ran
        self.blocks = sorted(ran)

    def block_at(self, position: Position) -> Block | None:
        """Returns the block at a position, or None.

        A block includes its end, since an empty clause has nothing else.
        """
        at = bisect.bisect_right(self.blocks, position, key=lambda block: block.start) - 1
        return self.blocks[at] if at >= 0 and position <= self.blocks[at].end else None

    def ran_at(self, position: Position) -> bool | None:
        block = self.block_at(position)
        return self.ran[block] if block else None

    def between(self, start: Position, end: Position) -> list[Block]:
        first, last = (bisect.bisect_left(self.blocks, each, key=lambda block: block.start) for each in (start, end))
        return self.blocks[first:last]


class Profile(NamedTuple):
    path: Path
    files: dict[str, FileCoverage]  # by the package's import path and the file's name


def is_profile(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        first = file.read(_BEGINNING).decode("utf-8-sig", errors="replace").lstrip().partition("\n")[0].strip()
        return bool(_MODE.match(first) or _BLOCK.fullmatch(first))  # filtering a profile can lose its first line
    return False


def read_profile(path: Path) -> Profile:
    """Reads a profile.

    With -coverpkg it lists a block once for each test program, and joined ones repeat their header.
    """
    if path.is_dir():
        raise InputError(
            f"{path} holds Go's binary counters. Run `go tool covdata textfmt -i={path} -o=cover.out`, and import that."
        )
    files: dict[str, dict[Block, bool]] = {}
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            lines = {line.strip(): None for line in file}  # most lines of a large profile are repeats
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Write a cover profile with `{RECORD}`.") from error
    for line in lines:
        if match := _BLOCK.fullmatch(line):
            first_line, first_column, last_line, last_column, statements, count = map(int, match.groups()[1:])
            block = Block((first_line, first_column), (last_line, last_column), statements)
            blocks = files.setdefault(match[1], {})
            blocks[block] = blocks.get(block, False) or count > 0
        elif line and not _MODE.fullmatch(line.lstrip("\ufeff")):
            raise InputError(
                f"{path}:{_number_of(line, path)}: {line[:80]!r} is no line of a Go cover profile. "
                f"The file may be cut short, or of another kind. Write it again with `{RECORD}`."
            )
    if not files:
        raise InputError(f"{path} lists no code, so nothing was measured. Check that `{RECORD}` passes.")
    return Profile(path, {_by_import_path(name): FileCoverage(blocks) for name, blocks in files.items()})


def _by_import_path(name: str) -> str:
    """Returns a file's name under its import path. A profile has its own path if `go test` was given files."""
    folder = module_of(Path(name).parent) if Path(name).is_absolute() else None
    module = module_path(folder) if folder else ""
    return f"{module}/{Path(name).resolve().relative_to(folder).as_posix()}" if folder and module else name


def united(parts: Iterable[FileCoverage]) -> FileCoverage:
    ran: dict[Block, bool] = {}
    for part in parts:
        ran |= {block: did_run or ran.get(block, False) for block, did_run in part.ran.items()}
    return FileCoverage(ran)


def _number_of(wanted: str, path: Path) -> int:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return next(number for number, line in enumerate(file, 1) if line.strip() == wanted)
