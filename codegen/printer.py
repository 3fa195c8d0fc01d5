"""Prints a module line by line, noting each method's statements and branches as it goes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

_INDENT = "    "
_FLOW_KEYWORDS = ("if", "for", "return", "raise")


class Shape(NamedTuple):
    """Holds a method's statements and branches, as offsets from its `def` line."""

    statements: tuple[int, ...]
    branches: tuple[tuple[int, int], ...]


class PrintedMethod(NamedTuple):
    owner: str
    name: str
    display: str
    line: int
    shape: Shape


class Printer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.methods: list[PrintedMethod] = []
        self._classes: list[str] = []

    def print(self, *lines: str) -> None:
        margin = _INDENT * len(self._classes)
        self.lines.extend(margin + line if line else "" for line in lines)

    @contextmanager
    def in_class(self, name: str, base: str, doc: str) -> Iterator[None]:
        self.print(*([""] if self._classes else ["", ""]), f"class {name}({base}):")
        self._classes.append(name)
        self.print(*docstring(doc))
        yield
        self._classes.pop()

    def method(
        self, name: str, parameters: dict[str, str], returns: str, *body: str, doc: str = "", decorator: str = ""
    ) -> None:
        """Prints a method. Each line of `body` is a simple statement, or an `if` or `for` without `else`."""
        receiver = {"": ["self"], "classmethod": ["cls"]}[decorator]
        signature = ", ".join(receiver + [f"{each}: {hint}" for each, hint in parameters.items()])
        self.print("", *([f"@{decorator}"] if decorator else []), f"def {name}({signature}) -> {returns}:")
        line = len(self.lines)
        doc_lines = docstring(doc) if doc else []
        self.print(*(_INDENT + text if text else "" for text in (*doc_lines, *body)))
        display = f"{name}({', '.join(map(short_hint, parameters.values()))})"
        shape = _shape(tuple(map(_skeleton, body)), len(doc_lines) + 1)
        self.methods.append(PrintedMethod(".".join(self._classes), name, display, line, shape))

    def mutator(self, name: str, parameters: dict[str, str], *body: str) -> None:
        self.method(name, parameters, "_t.Self", *body, "return self")


def docstring(text: str) -> list[str]:
    """Returns a schema's comment as a docstring. It can neither end the string nor act as a coverage pragma."""
    escaped = text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    escaped = re.sub(r"#(?=\s*pragma)", r"\\x23", escaped, flags=re.IGNORECASE)
    lines = [
        "".join(char if char.isprintable() else " " for char in line.removeprefix(" ")).rstrip()
        for line in escaped.strip().splitlines()
    ]
    if len(lines) == 1 and not lines[0].endswith('"'):
        return [f'"""{lines[0]}"""']
    return [f'"""{lines[0]}', *lines[1:], '"""']


@cache
def short_hint(hint: str) -> str:
    """Returns a parameter's type as a table shows it: with no module, and only the first of its alternatives."""
    return re.sub(r"\b_\w+\.|\b_top_| \| [\w.]+", "", hint)


def _skeleton(statement: str) -> tuple[int, str]:
    code = statement.lstrip()
    word = code.partition(" ")[0]
    return (len(statement) - len(code)) // len(_INDENT), word if word in _FLOW_KEYWORDS else ""


@cache
def _shape(body: tuple[tuple[int, str], ...], first: int) -> Shape:
    """Finds a body's statements and branches. No body ends in a decision, so every branch lands on a statement."""
    branches = []
    for index, (depth, word) in enumerate(body):
        if word in ("if", "for"):
            targets = sorted((index + 1, _after_block(body, index, depth)))
            branches += [(index + first, target + first) for target in targets]
    return Shape(tuple(range(first, first + len(body))), tuple(branches))


def _after_block(body: tuple[tuple[int, str], ...], index: int, depth: int) -> int:
    following = next(at for at in range(index + 1, len(body)) if body[at][0] <= depth)
    if body[following][0] == depth:
        return following
    parent = next(at for at in reversed(range(index)) if body[at][0] < depth)
    return parent if body[parent][1] == "for" else _after_block(body, parent, depth - 1)
