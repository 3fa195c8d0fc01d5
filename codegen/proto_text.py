"""Reads two things from .proto text without compiling it: its imports, and where things are declared."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from protocov.codegen.model import qualify

_TOKEN = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[\w.]+|[{};=\[\n]""", re.S)


def imports_of(path: Path) -> list[str]:
    return [
        "".join(word[1:-1] for word in words if word[0] in "\"'")
        for words, _, _ in _statements(path)
        if words[:1] == ["import"] and words[-1][0] in "\"'"
    ]


class Declaration(NamedTuple):
    owner: str  # the full name of the message, enum or service that it is, or that it is in
    member: str  # a field, an enum value or an RPC; else empty
    line: int
    keyword: str = ""  # "message", "enum" or "service", if it is one of those


def declaration_lines(path: Path) -> dict[str, int]:
    """Returns the line of each declaration by its full name, which is `Enum.VALUE` for an enum's value."""
    return {f"{owner}.{member}" if member else owner: line for owner, member, line, _ in declarations(path)}


def declarations(path: Path) -> Iterator[Declaration]:
    scopes: list[str | None] = [""]  # None inside a block that declares nothing of ours
    for words, line, end in _statements(path):
        scope = scopes[-1]
        inner = None
        if scope is not None and words and words[0] not in ("option", "extensions", "reserved"):
            if "=" in words[1:]:
                name = words[words.index("=", 1) - 1]
                if end == "{" and "group" in words[:2]:
                    inner, name = qualify(scope, name), name.lower()
                    yield Declaration(inner, "", line, "message")
                if len(scopes) > 1:
                    yield Declaration(scope, name, line)
            elif words[0] == "rpc" and "returns" in words[2:]:
                yield Declaration(scope, words[1], line)
            elif words[0] == "package" and len(scopes) == 1:
                scopes[0] = "".join(words[1:])
            elif words[-2:-1] in (["message"], ["enum"], ["service"]):
                inner = qualify(scope, words[-1])
                yield Declaration(inner, "", line, words[-2])
            elif words[0] == "oneof":
                inner = scope
        if end == "{":
            scopes.append(inner)
        elif end == "}" and len(scopes) > 1:
            scopes.pop()


def _statements(path: Path) -> Iterator[tuple[list[str], int, str]]:
    """Yields each statement's words, its first line, and the character that ended it."""
    words: list[str] = []
    line = first_line = 1
    for token in _TOKEN.findall(path.read_text(encoding="utf-8-sig", errors="replace")):
        if token[0] in "\n/":
            line += token.count("\n")
        elif token in "{};":
            yield words, first_line, token
            words = []
        else:
            if not words:
                first_line = line
            words.append(token)
