"""Holds all the classes that were given, by name. Only those whose code is asked for stay in memory."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache

from protocov.codegen.model import File
from protocov.collectors.indexing.jvm.class_file import DAMAGE, ClassFile, Reference, Unreadable
from protocov.collectors.indexing.jvm.class_path import ClassPathEntry
from protocov.collectors.indexing.jvm.functions import Function, functions_of
from protocov.collectors.indexing.jvm.generated import embedded_file, outermost

_TEST_NAME = re.compile(r"(Tests?|IT)$|(^|/)Test[A-Z]\w*$")
_TEST_LIBRARIES = (b"junit/", b"org/testng/", b"kotlin/test/", b"io/kotest/", b"org/scalatest/")
_MESSAGE_BASE = re.compile(r"/GeneratedMessage(V3|Lite)?(\$ExtendableMessage)?$")  # in a shaded runtime too
_RECENT_CLASSES = 64  # a class's bases and neighbours are asked for again and again


class Classes:
    """Reads each class once, to check it and to find the generated ones."""

    def __init__(self, entries: Iterable[ClassPathEntry]) -> None:
        self.entries: dict[str, list[ClassPathEntry]] = {}  # two modules may each have a class of one name
        self.skipped: dict[str, str] = {}  # by a file's name, what is wrong with it
        self.descriptors: list[tuple[str, ClassPathEntry, File]] = []  # each with its outer class
        self.messages: set[str] = set()
        self.kotlin_dsls: list[str] = []
        self.grpc: set[str] = set()
        self._functions: dict[ClassPathEntry, dict[Reference, Function]] = {}
        self._tests: set[str] = set()
        self.read = lru_cache(_RECENT_CLASSES)(self._read)
        self._bases = cache(lambda entry: self.read(entry).bases)
        for entry in entries:
            with self.skipping(entry):
                self._add(entry, entry.read())

    def find(self, name: str, near: ClassPathEntry | None = None) -> ClassFile | None:
        """Returns the class, or None if it was not given or its fields or methods turn out to be damaged."""
        if (entry := self.entry_of(name, near)) and entry.name not in self.skipped:
            with self.skipping(entry):
                cls = self.read(entry)
                _ = cls.fields, cls.methods
                return cls
        return None

    def functions_in(self, entry: ClassPathEntry) -> dict[Reference, Function]:
        if entry not in self._functions:
            self._functions[entry] = {}
            with self.skipping(entry):
                self._functions[entry] = functions_of(self.read(entry), entry)
        return self._functions[entry]

    def entry_of(self, name: str, near: ClassPathEntry | None = None) -> ClassPathEntry | None:
        found = self.entries.get(name, ())
        return next((each for each in found if near and each.origin is near.origin), found[0] if found else None)

    def lineage(self, name: str, near: ClassPathEntry | None = None) -> list[str]:
        """Returns the class, and all that it extends or implements as far as those were given."""
        names = [name]
        for each in names:
            entry = self.entry_of(each, near)
            names += [base for base in (self._bases(entry) if entry else ()) if base not in names]
        return names

    def is_test(self, name: str, entry: ClassPathEntry) -> bool:
        return (
            entry.container.role == "tests"
            or outermost(name) in self._tests
            or bool(_TEST_NAME.search(outermost(name)))
        )

    @contextmanager
    def skipping(self, entry: ClassPathEntry) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            self.skipped[entry.name] = str(error)
        except DAMAGE:
            self.skipped[entry.name] = "is truncated or damaged"

    def _add(self, entry: ClassPathEntry, data: bytes) -> None:
        cls = ClassFile(data)
        name = cls.name
        if b"internalBuildGeneratedFileFrom" in data and (file := embedded_file(cls)):
            self.descriptors.append((name, entry, file))
        elif any(_MESSAGE_BASE.search(each) for each in cls.bases):
            self.messages.add(name)
        elif name.endswith("$Dsl") and b"/ProtoDslMarker;" in data:
            self.kotlin_dsls.append(name)
        elif name.endswith(("Grpc", "GrpcKt")) and b"SERVICE_NAME" in data:
            self.grpc.add(name)
        elif any(each in data for each in _TEST_LIBRARIES):
            self._tests.add(outermost(name))
        self.entries.setdefault(name, []).append(entry)

    def _read(self, entry: ClassPathEntry) -> ClassFile:
        return ClassFile(entry.read())
