"""A message type unfolded into a tree, with a node for every path at which a field can occur, and its options."""

from __future__ import annotations

import difflib
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from protocov.codegen.descriptors import element_of, is_map, is_protobufs_own, is_repeated, is_required
from protocov.collectors.roundtrip.findings import KINDS, SetupError

Reasons = Mapping[str, str]
_ANY_FIELD = "*"
# A converter that forgets to recurse loses grandchildren, so a type is followed into itself twice.
MOST_OCCURRENCES_ON_A_PATH = 3
# The tree grows exponentially with depth. Past this many fields, a type that was unfolded once is not unfolded again.
_MOST_FIELDS = 600
# Searching a node in full takes about ten times as long, so in a larger tree only each type's first node gets that.
_SMALL_TREE = 150
# An enum's value that is named so stands for "not set".
NO_VALUE = re.compile(r"(?i)UNSPECIFIED|UNKNOWN|UNRECOGNI[SZ]ED|UNDEFINED|UNSET|INVALID|DEFAULT|NONE|NOT_SET")
_WORD = re.compile(r"pb2|(?:to|from)(?=(?:proto|protobuf|pb)(?![a-z]))|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_UNITS = re.compile(r"^(is|has) |( (at|time|ms|millis?|secs?|seconds?|list|map|enum))+$")
MEANS_ABSENT = frozenset(("null", "none", "empty"))  # as a word in the name of a flag


@dataclass
class Options:
    """A key is a path from the message, or a field's full name, which means that field wherever it occurs."""

    ignore: Reasons = field(default_factory=dict)
    unordered: Reasons = field(default_factory=dict)
    unique: Reasons = field(default_factory=dict)
    required: Reasons = field(default_factory=dict)
    values: Mapping[Any, Any] = field(default_factory=dict)
    _kinds: dict[str, set[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for argument, reasons in self._with_reasons().items():
            if not isinstance(reasons, Mapping):
                raise SetupError(f'{argument} takes a reason for each field: {argument}={{"field": "why"}}.')
            for key, reason in reasons.items():
                if not isinstance(key, str) or not isinstance(reason, str) or not reason.strip():
                    raise SetupError(f'{argument}[{key!r}] needs a reason: {argument}={{"field": "why"}}.')
        for key in self.ignore:
            path, _, kind = key.partition(":")
            if kind and kind not in KINDS:
                raise SetupError(f"ignore[{key!r}]: {kind!r} is not a kind of finding. The kinds: {', '.join(KINDS)}.")
            self._kinds.setdefault(path, set()).update([kind] if kind else KINDS)
        for key, given in self.values.items():
            if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
                raise SetupError(f"values[{key!r}] must be a list of the values that the converter accepts.")
        # A set has no order of its own, and the engine is deterministic.
        self.values = {key: sorted(e, key=repr) if isinstance(e, Set) else list(e) for key, e in self.values.items()}
        if empty := [key for key, given in self.values.items() if not given]:
            raise SetupError(f"values[{empty[0]!r}] is empty. Give at least one value, or ignore the field.")

    def ignored_kinds(self, keys: Iterable[str]) -> frozenset[str]:
        return frozenset().union(*(self._kinds.get(key, ()) for key in (_ANY_FIELD, *keys)))

    def check_names(self, exists: Callable[[str], bool], known: Callable[[], Iterable[str]], message: str) -> None:
        """Raises SetupError for a key that names nothing, since a typo must not pass for an exception."""
        for argument, keys in {**self._with_reasons(), "values": self.values}.items():
            for key in keys:
                if not isinstance(key, str) or (argument == "ignore" and key.startswith(f"{_ANY_FIELD}:")):
                    continue
                path = key.partition(":")[0] if argument == "ignore" else key
                if not exists(path):
                    nearest = difflib.get_close_matches(path, list(known()), n=1)
                    advice = f"Did you mean {nearest[0]!r}?" if nearest else "Remove it, or give a dotted path."
                    raise SetupError(f"{argument}[{key!r}] names no field of {message}. {advice}")

    def declared(self) -> list[tuple[str, str]]:
        """Returns everything that the verdict excuses, with its reason."""
        return sorted(
            (key if argument == "ignore" else f"{key} ({argument})", reason)
            for argument, reasons in self._with_reasons().items()
            for key, reason in reasons.items()
        )

    def _with_reasons(self) -> dict[str, Reasons]:
        return {"ignore": self.ignore, "unordered": self.unordered, "unique": self.unique, "required": self.required}


class FieldNode:
    """One field at one path."""

    ignored_kinds: frozenset[str] = frozenset()
    is_unordered = is_unique = is_ignored = False
    is_ruled_out = False  # another arm of its oneof is required, so it is never sent

    def __init__(self, parent: MessageNode, descriptor: Any) -> None:
        self.parent, self.descriptor = parent, descriptor
        self.name: str = descriptor.name
        self.declared: str = descriptor.full_name
        self.path: str = f"{parent.holder.path}.{self.name}" if parent.holder else self.name
        # The same field in the outermost of the recursive messages that contain it.
        self.short_path: str = parent.short_prefix + self.name
        self.holders: list[FieldNode] = parent.holder.lineage if parent.holder else []  # outermost first
        self.lineage: list[FieldNode] = [*self.holders, self]
        self.serial = next(parent.tree.serials)
        self.is_repeated = is_repeated(descriptor)
        self.is_map = self.is_repeated and is_map(descriptor)
        self.is_list = self.is_repeated and not self.is_map
        self.element = element_of(descriptor) if self.is_map else descriptor
        self.has_presence: bool = descriptor.has_presence
        self.is_enum = not self.is_repeated and bool(descriptor.enum_type)
        self.has_placeholder = bool((enum := self.element.enum_type) and NO_VALUE.search(enum.values[0].name))
        self.is_flag: bool = not self.is_repeated and descriptor.type == FieldDescriptor.TYPE_BOOL
        self.is_text: bool = self.element.cpp_type == FieldDescriptor.CPPTYPE_STRING  # of strings or bytes
        self.is_integer: bool = self.element.cpp_type <= FieldDescriptor.CPPTYPE_UINT64  # or a list or a map of them
        self.key: Any = descriptor.message_type.fields_by_name["key"] if self.is_map else None  # as a descriptor
        default = None if self.has_presence or self.is_repeated else descriptor.default_value
        self.zero: Any = {} if self.is_map else [] if self.is_list else default  # what cannot be told from unset
        oneof = descriptor.containing_oneof
        self.oneof: str = oneof.name if oneof and len(oneof.fields) > 1 else ""
        kind = self.element.message_type
        self.is_well_known = bool(kind and is_protobufs_own(kind))
        self.is_wrapper = self.is_well_known and kind.file.name.endswith("/wrappers.proto")
        self.is_message = bool(kind) and not self.is_well_known
        self.has_only_flags = bool(kind) and all(each.type == FieldDescriptor.TYPE_BOOL for each in kind.fields)
        self.is_required = is_required(descriptor)
        self.keys = (self.path, self.short_path, self.declared)  # by which an option may name it
        if parent.tree.has_options:
            self._apply(parent.tree.options)

    def _apply(self, options: Options) -> None:
        oneof, holder = self.descriptor.containing_oneof, self.parent.holder
        arms, oneof_keys = ([arm.name for arm in oneof.fields], self.keys_beside(oneof.name)) if oneof else ([], [])
        inherited = holder.ignored_kinds if holder else ()
        self.ignored_kinds = options.ignored_kinds([*self.keys, *oneof_keys]).union(inherited)
        self.is_unordered = any(key in options.unordered for key in self.keys)
        self.is_unique = any(key in options.unique for key in self.keys)
        required_arms = [arm for arm in arms if any(key in options.required for key in self.keys_beside(arm))]
        self.is_ruled_out = bool(required_arms) and self.name not in required_arms
        self.is_ignored = self.is_ruled_out or len(self.ignored_kinds) == len(KINDS)
        stands_for_oneof = arms[:1] == [self.name] and not self.is_ruled_out
        self.is_required |= any(key in options.required for key in (*self.keys, *oneof_keys * stands_for_oneof))

    def keys_beside(self, name: str) -> list[str]:
        """Returns the keys of a field or a oneof of that name in the same message."""
        return [key.removesuffix(self.name) + name for key in self.keys]

    @property
    def siblings(self) -> list[FieldNode]:
        return [each for each in self.parent.fields.values() if each is not self]

    @property
    def rivals(self) -> list[FieldNode]:
        """Returns the other arms of its oneof."""
        return [each for each in self.siblings if each.oneof == self.oneof] if self.oneof else []

    def is_named(self, attribute: str) -> bool:
        """Tells whether an attribute has its name, apart from the style, a plural, a unit or its message's name."""
        plain = (_UNITS.sub("", " ".join(words(name))) for name in (attribute, self.name, self.parent.descriptor.name))
        ours, theirs, message = ({word.removesuffix("s") for word in each.split()} for each in plain)
        return letters(attribute) == letters(self.name) or ours in (theirs, theirs - message)

    def is_like(self, other: FieldNode) -> bool:
        """Tells whether both have one type, so that code could take either for the other."""
        ours, theirs = ((each.type, each.message_type, each.enum_type) for each in (self.element, other.element))
        return ours == theirs and self.is_repeated == other.is_repeated

    @cached_property
    def child(self) -> MessageNode:
        return MessageNode(self.parent.tree, self.element.message_type, self)


class MessageNode:
    """One message at one path."""

    def __init__(self, tree: SchemaTree, descriptor: Any, holder: FieldNode | None) -> None:
        self.tree, self.descriptor, self.holder = tree, descriptor, holder
        same = [each.parent for each in (holder.lineage if holder else ()) if each.parent.descriptor is descriptor]
        self.occurrence = len(same) + 1
        self.short_prefix: str = same[0].short_prefix if same else f"{holder.short_path}." if holder else ""

    @cached_property
    def fields(self) -> dict[str, FieldNode]:
        return {each.name: FieldNode(self, each) for each in self.descriptor.fields}


class SchemaTree:
    def __init__(self, descriptor: Any, options: Options, is_deep: bool = True, most_fields: int = _MOST_FIELDS):
        self.options = options
        self.has_options = bool(options.declared())
        self.serials = itertools.count()
        self.root = MessageNode(self, descriptor, None)
        self.nodes: list[MessageNode] = []  # the unfolded ones, nearest first
        self.size = 0  # in fields
        first: dict[str, MessageNode] = {}
        pending = [self.root]
        for node in pending:
            is_again = first.setdefault(node.descriptor.full_name, node) is not node
            if is_again and (self.size > most_fields or node.occurrence > MOST_OCCURRENCES_ON_A_PATH):
                continue
            self.nodes.append(node)
            self.size += len(node.fields)
            holders = (each for each in node.fields.values() if is_deep and each.is_message)
            pending.extend(each.child for each in holders if not each.is_ruled_out)
        self.first_of_type = set(first.values())

    def is_searched_in_full(self, node: MessageNode) -> bool:
        return self.size <= _SMALL_TREE or node in self.first_of_type

    def fields(self) -> Iterator[FieldNode]:
        return (field for node in self.nodes for field in node.fields.values())

    def find(self, path: str, loosely: bool = False) -> FieldNode | None:
        """Returns the field at a dotted path. `loosely` disregards letter case and underscores."""
        field: FieldNode | None = None
        for name in path.split("."):
            fields = self.root.fields if field is None else field.child.fields if field.is_message else {}
            alike = (each for each in fields.values() if loosely and letters(each.name) == letters(name))
            if (field := fields.get(name) or next(alike, None)) is None:
                return None
        return field

    @cached_property
    def keys(self) -> set[str]:
        """Returns all that an option may name in the unfolded nodes: fields and oneofs."""
        oneofs = ((each, each.descriptor.containing_oneof) for each in self.fields())
        named = (key for field, oneof in oneofs if oneof for key in field.keys_beside(oneof.name))
        return {*named, *(key for field in self.fields() for key in field.keys)}


def letters(name: str) -> str:
    return name.replace("_", "").lower()


def words(name: str) -> list[str]:
    """Splits a name in snake or camel case into words in lower case."""
    return [word.lower() for word in _WORD.findall(name)]
