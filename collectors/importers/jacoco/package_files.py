"""Puts the classes of one <package> into its source files."""

from __future__ import annotations

import hashlib
from sys import intern
from typing import NamedTuple

from protocov.analytics.model.code import Class, Method, SourceFile
from protocov.analytics.model.counter import Counts, add_counts
from protocov.analytics.model.flow import Hits
from protocov.analytics.model.jvm_names import class_title, method_title
from protocov.analytics.model.packed import Packed
from protocov.collectors.sources import JAVA


class ListedMethod(NamedTuple):
    name: str
    descriptor: str
    line: int
    hits: Hits


class ListedClass(NamedTuple):
    binary_name: str
    counts: Counts
    methods: list[ListedMethod]


class PackageFiles:
    def __init__(self, name: str, group: str) -> None:
        self._name = name
        self._group = group
        self._files: dict[str, SourceFile] = {}
        self._without_file: dict[str, list[ListedClass]] = {}  # by the simple name of the outermost class

    def add_class(self, listed: ListedClass, file_name: str) -> None:
        if not (listed.methods or listed.counts.counts_anything()):
            return  # JaCoCo's own pages list no interface either
        if file_name:
            _add_to(self._file(file_name), listed)
        else:
            outermost = listed.binary_name.rpartition("/")[2].partition("$")[0]
            self._without_file.setdefault(outermost, []).append(listed)

    def add_source_file(self, name: str, counts: Counts, line_table: Packed) -> None:
        file = self._file(name)
        file.counts, file.line_table = counts, line_table

    def finish(self) -> list[SourceFile]:
        if self._without_file:
            self._find_files()
        for file in self._files.values():
            if not file.counts.counts_anything():
                file.sum_classes()
            file.digest = _digest(file)
        return [file for file in self._files.values() if file.counts.counts_anything()]

    def _find_files(self) -> None:
        """Finds the source file of each class. Older reports list the files, but do not say which one a class is in.

        It can only be one that counts more methods than its known classes have. A class that fits none was compiled
        without debug information, and stands for a file of its own.
        """
        unclaimed = {name: _unclaimed_methods(file) for name, file in self._files.items()}
        namesakes = {name.rpartition(".")[0]: name for name in self._files}
        sizes = {
            outermost: add_counts(each.counts for each in classes)["method"].total
            for outermost, classes in self._without_file.items()
        }
        # A class that is named like a file has the first claim to it. The others take the tightest fit, largest first.
        for outermost in sorted(sizes, key=lambda name: (name not in namesakes, -sizes[name])):
            size, name = sizes[outermost], namesakes.get(outermost, "")
            if not name or unclaimed[name] < size:
                fitting = (each for each, free in unclaimed.items() if free >= size > 0)
                name = min(fitting, key=lambda each: unclaimed[each], default=f"{outermost}.class")
            if name in unclaimed:
                unclaimed[name] -= size
            for listed in self._without_file[outermost]:
                _add_to(self._file(name), listed)

    def _file(self, name: str) -> SourceFile:
        if name not in self._files:
            path = f"{self._name}/{name}" if self._name else name
            self._files[name] = SourceFile(JAVA, self._name.replace("/", "."), path, "", group=self._group)
        return self._files[name]


def _add_to(file: SourceFile, listed: ListedClass) -> None:
    binary_name = listed.binary_name
    owner = Class(file, class_title(binary_name), listed.counts, binary_name)
    owner.methods = [
        Method(owner, name, intern(method_title(binary_name, name, descriptor)), line, hits, descriptor)
        for name, descriptor, line, hits in listed.methods
    ]
    file.classes.append(owner)


def _unclaimed_methods(file: SourceFile) -> int:
    return file.counts["method"].total - sum(each.counts["method"].total for each in file.classes)


def _digest(file: SourceFile) -> str:
    """Returns a hash of the file's classes and methods, which does not depend on what ran."""
    shape = [(each.binary_name, [_shape(method) for method in each.methods]) for each in file.classes]
    return hashlib.sha256(repr(sorted(shape)).encode()).hexdigest()


def _shape(method: Method) -> str:
    return f"{method.name}{method.signature}{method.line}:{method.counts['instruction'].total}"
