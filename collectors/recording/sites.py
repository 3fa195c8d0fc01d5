"""Turns the instructions that touched a field into sites: lines of the project's own code."""

from __future__ import annotations

import json
import subprocess
import tokenize
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from protocov.analytics.model.items import Field, Site
from protocov.analytics.model.packed import pack
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import UNREAD
from protocov.collectors.probe.origins import Position
from protocov.collectors.probe.traced_fields import Steps
from protocov.collectors.probe.traced_files import BUILDERS
from protocov.collectors.recording import keyword_lines

Fields = Mapping[tuple[str, str, str], Field]  # by the schema's key, the message and the name


class Access(NamedTuple):
    """What one instruction did to one field, as the journal has it."""

    schema: str
    message: str
    field: str
    operation: str
    populated: bool
    during: str  # under `mutate` and outside a test, its stage: see mutation/stages.py
    position: Position
    steps: Steps
    tests: frozenset[str]

    @property
    def key(self) -> tuple[str, str, str]:
        return self.schema, self.message, self.field

    @property
    def instruction(self) -> tuple[str, str, Position]:
        return self.message, self.field, self.position


@dataclass(eq=False, repr=False, kw_only=True)
class TracedSite(Site):
    """With what `mutate` needs to know of it, which a run file does not keep."""

    accesses: list[Access] = field(default_factory=list)


def accesses_in(facts: Mapping[tuple[Any, ...], set[str]]) -> Iterator[Access]:
    for fact, tests in facts.items():
        match fact:
            case ["site", schema, message, name, operation, populated, during, *rest]:
                size = len(Position._fields)
                position, steps = Position(*rest[:size]), tuple(rest[size:])
                yield Access(schema, message, name, operation, populated, during, position, steps, frozenset(tests))


def add_sites(run: Run, fields: Fields, accesses: Iterable[Access], root: Path, pythons: list[str]) -> None:
    """`pythons` are those that ran the code."""
    by_path: dict[str, list[Access]] = defaultdict(list)
    for access in _without_idle_fetches([each for each in accesses if each.key in fields], fields):
        by_path[access.position.path].append(access)
    for path, in_file in sorted(by_path.items()):
        text = _read(root / path)
        if text is None:  # a script that a test wrote and removed
            continue
        run.site_files[path] = pack(text)
        lines = _keyword_lines(text, in_file, pythons)
        if lines is None:
            run.scope.omit("run", UNREAD, [path])
            run.info.notes.append(f"{path} could not be parsed, so its keywords are placed on the line of their call.")
        on_lines: dict[tuple[int, str, Field], list[Access]] = defaultdict(list)
        for access, line in zip(in_file, lines or [each.position.line for each in in_file], strict=True):
            on_lines[line, access.operation, fields[access.key]].append(access)
        for (line, _, owner), on_line in sorted(on_lines.items(), key=lambda each: each[0][:2]):
            owner.sites.append(_site(owner, line, on_line))


def _keyword_lines(text: str, accesses: list[Access], pythons: list[str]) -> list[int] | None:
    """Returns None if no Python can parse the text. The project's may know syntax that ours does not."""
    calls = [(each.position.line, each.position.end_line, each.position.end_column, each.steps) for each in accesses]
    with suppress(SyntaxError, ValueError, RecursionError):
        return keyword_lines.lines_of(text, calls)
    for python in pythons:
        with suppress(OSError, subprocess.CalledProcessError, ValueError):
            command, question = [python, "-I", "-S", keyword_lines.__file__], json.dumps([text, calls]).encode()
            return list(json.loads(subprocess.run(command, input=question, capture_output=True, check=True).stdout))
    return None


def _without_idle_fetches(accesses: list[Access], fields: Fields) -> list[Access]:
    """`fill(order.address)` is a write. Where `fill` had nothing to write, it is no read of an empty address."""
    writes = {each.instruction for each in accesses if each.operation == "write"}
    with_values = {each.instruction for each in accesses if each.operation == "read" and each.populated}

    def is_idle(access: Access) -> bool:
        if access.operation != "read" or access.instruction not in writes:
            return False
        owner = fields[access.key]
        is_composite = owner.value_kind == "message" or owner.label != "singular"
        # Whatever a builder's setter fetches on its way is no read either.
        return access.schema == BUILDERS or (is_composite and access.instruction not in with_values)

    return [each for each in accesses if not is_idle(each)]


def _site(owner: Field, line: int, accesses: list[Access]) -> Site:
    site = TracedSite(
        schema=owner.schema,
        owner=owner.owner,
        name=owner.name,
        number=owner.number,
        line=line,
        deprecated=owner.deprecated,
        path=accesses[0].position.path,
        function=min(each.position.function for each in accesses),
        operation=accesses[0].operation,
        accesses=accesses,
    )
    for access in accesses:
        site.add_use("reached", tests=access.tests)
        if access.populated:
            site.add_use("populated", tests=access.tests)
    return site


def _read(path: Path) -> str | None:
    try:
        with tokenize.open(path) as file:
            return file.read()
    except (OSError, SyntaxError, UnicodeDecodeError):
        return None
