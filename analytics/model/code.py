"""Measured code: files, their classes, and their methods. An absent text is "" and an unknown line is 0."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from protocov.analytics.model.counter import Counts, add_counts, class_counts
from protocov.analytics.model.flow import Hits
from protocov.analytics.model.packed import NO_TEXT, Packed
from protocov.analytics.model.sources import Source


@dataclass(eq=False, repr=False)
class SourceFile:
    source: Source
    package: str
    path: str
    digest: str  # equal only for the same code
    counts: Counts = field(default_factory=Counts)
    group: str = ""
    text: Packed = NO_TEXT
    line_table: Packed = NO_TEXT  # from a source whose methods have no flows: see lines.py
    lower_bound: bool = False
    classes: list[Class] = field(default_factory=list)

    def sum_methods(self) -> None:
        """Adds up methods that share no line. Java's may share one, so JaCoCo's sums come with its report."""
        for each in self.classes:
            each.sum_methods()
        self.sum_classes()

    def sum_classes(self) -> None:
        self.counts = add_counts(each.counts for each in self.classes)


@dataclass(eq=False, repr=False)
class Class:
    file: SourceFile
    name: str
    counts: Counts = field(default_factory=Counts)
    binary_name: str = ""  # the JVM's
    message: str = ""
    generated: bool = False
    read_methods: Callable[[Class], list[Method]] | None = None

    @cached_property
    def methods(self) -> list[Method]:
        """Reads the methods on first use, since a run may have a million and most views need few or none."""
        return self.read_methods(self) if self.read_methods else []

    @property
    def source(self) -> Source:
        return self.file.source

    @property
    def qualified(self) -> str:
        return f"{self.file.package}.{self.name}" if self.file.package else self.name

    @property
    def is_builder(self) -> bool:
        return self.name.endswith(".Builder")

    def sum_methods(self) -> None:
        self.counts = class_counts([method.hits.counts for method in self.methods])


@dataclass(slots=True, eq=False, repr=False)
class Method:
    owner: Class
    name: str
    display: str
    line: int
    hits: Hits
    signature: str = ""  # the JVM's descriptor, which tells overloads apart
    operation: str = ""
    field: str = ""  # set on accessors only
    part: str = ""  # the field or oneof that this method exists for, on helpers too

    @property
    def counts(self) -> Counts:
        return self.hits.counts

    @property
    def ran(self) -> bool:
        return self.hits.counts["method"].covered > 0

    @property
    def never_ran(self) -> bool:
        """Tells whether it has code and none of that ran. A body that is only a docstring has nothing to run."""
        return self.hits.counts["method"].missed > 0
