"""Declares all that protocov asks of a library that makes message classes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from types import CodeType
from typing import Any, NamedTuple

from protocov.collectors.probe.imports import Hooks

# The way from a call's arguments to one keyword: the message's name, then keys and indexes.
Steps = tuple[str | int, ...]
# A message or an enum by its full name, with one of its members or "".
Declaration = tuple[str, str]


class Drop(NamedTuple):
    """Names the write or the read of one field, which a mutant leaves out."""

    message: str
    field: str
    operation: str


class Runtime:
    """A subclass overrides what applies to it. It imports neither its library nor protobuf before the program has."""

    name = ""
    calls = ""  # how `gaps` writes calls of its classes: a key of DIALECTS in analytics/findings/snippets.py
    # False if a schema is told from its classes, which may respell or leave out what the .proto file has.
    has_descriptors = True
    # Python source, for the scripts and tests that `audit` writes.
    parsing = "{cls}.FromString({wire})"
    serializing = "{message}.SerializeToString()"

    # Tracing fields and sites.

    def import_hooks(self) -> Hooks:
        """Returns what to call once the program has imported each module. These put the hooks on its classes."""
        return ()

    def origin_of(self, code: CodeType, namespace: dict[str, Any]) -> str | None:
        """Returns `origins.INTERNAL` or `origins.HELPER` for a function of the runtime's own, and otherwise None."""
        return None

    def unwrapped(self, value: Any) -> Any:
        """Returns the object that the hooks keep track of, where the program holds a wrapper around it."""
        return value

    def before_saving(self) -> None:
        """Records what the runtime has put off. If it raises, the run says so and is partial."""

    # Mutating a site.

    def stand_in(self, drop: Drop, method: str, receiver: Any, args: tuple[Any, ...]) -> Any:
        """Returns an object to make the call on instead of `receiver`, or None if the call leaves the field alone."""
        return None

    def name_of(self, receiver: Any) -> str | None:
        """Returns the full name of a message, even of one that is being constructed, and None for a container."""
        return None

    # Round trips, which work on stock messages.

    def owns(self, cls: type) -> bool:
        raise NotImplementedError

    def full_name(self, cls: Any) -> str:
        return str(self.storage_class(cls).DESCRIPTOR.full_name)

    def storage_class(self, cls: Any) -> Any:
        """Returns the stock class with the same fields."""
        return cls

    def storage_of(self, message: Any) -> Any:
        """Returns a stock message with the same content."""
        return message

    def wrapped(self, cls: Any, storage: Any) -> Any:
        """Returns an instance of `cls` with the content of a stock message."""
        return storage

    def can_pass_on(self, cls: Any, value: Any) -> bool:
        """Returns False for a well-known message that the runtime itself damages inside a `cls`."""
        return True

    def note_round_trip(self, message: Any) -> None:
        """Records that the fields which a converter has set were serialized and parsed."""
        raise NotImplementedError

    def source_of(self, cls: str, storage: Any, imported: Callable[[str, str], str]) -> str:
        """Returns an expression for `wrapped`. `imported` takes a module and a name, and tells how to spell that."""
        return self.parsing.format(cls=cls, wire=repr(storage.SerializePartialToString()))

    # Reading the project's files, in protocov's own process.

    def declarations_in(self, text: str) -> Iterable[Declaration]:
        """Returns what a module that was never imported declares, if it is one of this runtime's."""
        return ()

    def spellings(self, field: str) -> Iterable[str]:
        """Returns the other names by which code may reach a field."""
        return ()

    def field_comments(self, text: str) -> Iterable[tuple[str, str, str]]:
        """Returns the message, the field and the first line of each comment on a field in a module."""
        return ()


def module_of(cls: Any) -> str:
    """Returns the name of any class's module. One that is written in C, as some of JAX's are, may name none."""
    return str(getattr(cls, "__module__", None) or "builtins")
