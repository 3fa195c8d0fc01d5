"""What a function's name says: that it converts, in which direction, and what."""

from __future__ import annotations

from functools import cache

from protocov.collectors.roundtrip.values.tree import words

WRITER, READER = "writer", "reader"
# A function that uses one of these takes or returns no message, whatever its name.
OTHER_ENCODINGS = frozenset(("SerializeToString", "ParseFromString", "FromString", "MessageToJson", "to_bytes"))

_WIRE_WORDS = frozenset(("proto", "protos", "protobuf", "pb", "pb2", "message", "msg", "grpc", "wire"))
_VERBS = {
    **dict.fromkeys(("serialize", "serialise", "encode", "marshal", "pack", "dump", "export", "write"), WRITER),
    **dict.fromkeys(("fill", "populate"), WRITER),
    **dict.fromkeys(("deserialize", "deserialise", "decode", "unmarshal", "unpack", "load", "import", "read"), READER),
    "parse": READER,
}
_TOWARDS = frozenset(("to", "into", "as"))
_PREPOSITIONS = _TOWARDS | {"from"}
_FILLERS = {"from", "of", "for", "convert", "build", "make", "init", "domain", "model", "record", "entity", "native"}
_OTHER_FORMATS = {"bytes", "dict", "dictionary", "file", "json", "list", "path", "row", "str", "string", "text"}
_OTHER_FORMATS |= {"tuple", "yaml"}
# A function named so takes a message in order to act on it, whatever it returns.
_ACTIONS = {
    *("apply", "call", "cancel", "charge", "check", "create", "delete", "download", "drop", "execute", "fetch"),
    *("handle", "insert", "list", "log", "notify", "on", "post", "process", "publish", "purge", "put", "query"),
    *("remove", "run", "save", "send", "start", "stop", "store", "submit", "update", "upload", "validate"),
}


@cache
def stem(name: str) -> frozenset[str]:
    """Returns what is left of a name without the words that tell a direction."""
    return frozenset(words(name)) - _WIRE_WORDS - _VERBS.keys() - _TOWARDS - _FILLERS - {"python"}


@cache
def direction(name: str) -> str:
    """Returns the role that a qualified name tells, or ""."""
    found = words(name)
    for at in (at for at, word in enumerate(found) if word in _PREPOSITIONS):
        # In `proto_to_message`, the message is the record.
        for wire in (_WIRE_WORDS - {"message", "msg"}, _WIRE_WORDS):
            if (follows := not wire.isdisjoint(found[at + 1 :])) or not wire.isdisjoint(found[:at]):
                return WRITER if follows == (found[at] in _TOWARDS) else READER
    verbs = [_VERBS[word] for word in words(name.rpartition(".")[2]) if word in _VERBS]
    return verbs[0] if verbs else WRITER if found[-1:] in (["proto"], ["protobuf"], ["pb"]) else ""


def mirrored_direction(name: str) -> str:
    """Returns the role that a project's own word for its messages tells, as in `to_idl` and `from_idl`."""
    first, *rest = words(name.rpartition(".")[2]) or [""]
    if not rest or not _OTHER_FORMATS.isdisjoint(rest):
        return ""
    return WRITER if first in _TOWARDS else READER if first == "from" else ""


@cache
def says_it_converts(name: str) -> bool:
    return bool(direction(name)) or not (_PREPOSITIONS | {"convert", "copy"}).isdisjoint(words(name))


def says_it_acts(name: str) -> bool:
    """Tells whether it is named for an action, as `send_proto` is and `update_event_to_proto` is not."""
    first, *rest = words(name.rpartition(".")[2]) or [""]
    if first == "create":
        return not (direction(name) or (rest and _WIRE_WORDS.issuperset(rest)))
    return first in _ACTIONS and not (direction(name) and _PREPOSITIONS.intersection(words(name)))


def is_private(name: str) -> bool:
    return any(part.startswith("_") and not part.endswith("__") for part in name.split("."))


def is_message_like(parameter: str) -> bool:
    return not (_WIRE_WORDS | {"out", "target", "builder"}).isdisjoint(words(parameter))


def is_a_path(parameter: str) -> bool:
    return not {"path", "filename", "filepath"}.isdisjoint(words(parameter)[-1:])
