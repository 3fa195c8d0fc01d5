"""All the classes that were given, by name. None is held in memory for longer than it is needed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from protocov.codegen.model import File
from protocov.collectors.indexing.jvm.class_file import DAMAGE, ClassFile, Unreadable
from protocov.collectors.indexing.jvm.class_path import Entry
from protocov.collectors.indexing.jvm.generated import embedded_file, outermost

_TEST_NAME = re.compile(r"(Tests?|IT)$|(^|/)Test[A-Z]\w*$")
_TEST_LIBRARIES = (b"junit/", b"org/testng/", b"kotlin/test/", b"io/kotest/", b"org/scalatest/")
_MESSAGE_BASE = re.compile(r"/GeneratedMessage(V3|Lite)?(\$ExtendableMessage)?$")  # in a shaded runtime too
_RECENT_CLASSES = 64  # a class's bases and neighbours are asked for again and again


class Classes:
    """Reads each once, to check it and to find the generated ones."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries: dict[str, list[Entry]] = {}  # two modules may each have a class of one name
        self.skipped: dict[str, str] = {}  # by a file's name, what is wrong with it
        self.descriptors: list[tuple[str, Entry, File]] = []  # each with its outer class
        self.messages: set[str] = set()
        self.kotlin_dsls: list[str] = []
        self.grpc: set[str] = set()
        self._tests: set[str] = set()
        self.read = lru_cache(_RECENT_CLASSES)(self._read)
        for entry in entries:
            with self.skipping(entry):
                self._add(entry, entry.read())

    def find(self, name: str, near: Entry | None = None) -> ClassFile | None:
        entry = self.entry_of(name, near)
        return self.read(entry) if entry else None

    def entry_of(self, name: str, near: Entry | None = None) -> Entry | None:
        found = self.entries.get(name, ())
        return min(found, key=lambda each: near is None or each.origin != near.origin, default=None)

    def lineage(self, name: str, near: Entry | None = None) -> list[str]:
        """Returns the class, and all that it extends or implements as far as those were given."""
        names = [name]
        for each in names:
            cls = self.find(each, near)
            names += [base for base in (cls.bases if cls else ()) if base not in names]
        return names

    def is_test(self, name: str, entry: Entry) -> bool:
        return entry.role == "tests" or outermost(name) in self._tests or bool(_TEST_NAME.search(outermost(name)))

    @contextmanager
    def skipping(self, entry: Entry) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            self.skipped[entry.name] = str(error)
        except DAMAGE:
            self.skipped[entry.name] = "is truncated or damaged"

    def _add(self, entry: Entry, data: bytes) -> None:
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

    def _read(self, entry: Entry) -> ClassFile:
        return ClassFile(entry.read())
