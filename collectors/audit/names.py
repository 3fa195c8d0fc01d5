"""What a function's name says: that it converts, in which direction, and what."""

from __future__ import annotations

import re
from functools import cache

WRITER, READER = "writer", "reader"

_WIRE_WORDS = frozenset(("proto", "protos", "protobuf", "pb", "pb2", "message", "msg", "grpc", "wire"))
_VERBS = {
    **dict.fromkeys(("serialize", "serialise", "encode", "marshal", "pack", "dump", "export", "write"), WRITER),
    **dict.fromkeys(("fill", "populate"), WRITER),
    **dict.fromkeys(("deserialize", "deserialise", "decode", "unmarshal", "unpack", "load", "import", "read"), READER),
    "parse": READER,
}
_TOWARDS = frozenset(("to", "into", "as"))
_PREPOSITIONS = _TOWARDS | {"from"}
_FILLERS = frozenset(
    ("from", "of", "for", "convert", "build", "make", "init", "domain", "model", "record", "entity", "native", "python")
)
_OTHER_FORMATS = frozenset(
    ("bytes", "dict", "dictionary", "file", "json", "list", "path", "row", "str", "string", "text", "tuple", "yaml")
)
# A function named so takes a message in order to act on it, whatever it returns.
_ACTIONS = frozenset(
    (
        *("apply", "call", "cancel", "charge", "check", "create", "delete", "download", "drop", "execute", "fetch"),
        *("handle", "insert", "list", "log", "notify", "on", "post", "process", "publish", "purge", "put", "query"),
        *("remove", "run", "save", "send", "start", "stop", "store", "submit", "update", "upload", "validate"),
    )
)


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"pb2|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", name)]


@cache
def stem(name: str) -> frozenset[str]:
    """What is left of a name without the words that tell a direction."""
    return frozenset(words(name)) - _WIRE_WORDS - _VERBS.keys() - _TOWARDS - _FILLERS


@cache
def direction(name: str) -> str:
    """For a qualified name. Empty if it tells none."""
    found = words(name)
    for at, word in enumerate(found):
        if word in _TOWARDS or word == "from":
            if not _WIRE_WORDS.isdisjoint(found[at + 1 :]):
                return READER if word == "from" else WRITER
            if not _WIRE_WORDS.isdisjoint(found[:at]):
                return WRITER if word == "from" else READER
    verbs = [_VERBS[word] for word in words(name.rpartition(".")[2]) if word in _VERBS]
    return verbs[0] if verbs else WRITER if found[-1:] in (["proto"], ["protobuf"], ["pb"]) else ""


def mirrored_direction(name: str) -> str:
    """For a project's own word for its messages, as in `to_idl` and `from_idl`. It takes other evidence too."""
    first, *rest = words(name.rpartition(".")[2]) or [""]
    if not rest or not _OTHER_FORMATS.isdisjoint(rest):
        return ""
    return WRITER if first in _TOWARDS else READER if first == "from" else ""


@cache
def says_it_converts(name: str) -> bool:
    return bool(direction(name)) or not (_PREPOSITIONS | {"convert", "copy"}).isdisjoint(words(name))


def says_it_acts(name: str) -> bool:
    """`update_event_to_proto` does not: it converts an update event. `send_proto` does."""
    first = next(iter(words(name.rpartition(".")[2])), "")
    return first in _ACTIONS and not (
        direction(name) and (first == "create" or _PREPOSITIONS.intersection(words(name)))
    )


def is_message_like(parameter: str) -> bool:
    return not (_WIRE_WORDS | {"out", "target", "builder"}).isdisjoint(words(parameter))
