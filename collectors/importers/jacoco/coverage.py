"""Tells from the reports whether a call ran."""

from __future__ import annotations

from functools import cache

from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.code import Class, Method, SourceFile
from protocov.analytics.model.lines import CountedLine, counted_lines
from protocov.analytics.model.run import Run
from protocov.collectors.indexing.jvm.class_file import Reference, Unreadable, instructions
from protocov.collectors.indexing.jvm.class_path import ClassPathEntry
from protocov.collectors.indexing.jvm.classes import Classes
from protocov.collectors.indexing.jvm.functions import Call
from protocov.collectors.indexing.jvm.generated import OR_BUILDER
from protocov.collectors.indexing.jvm.java_names import BUILDER

_Methods = dict[tuple[str, str], Method]  # by name and descriptor


class Coverage:
    """Answers whether code ran, with None where the reports cannot tell."""

    def __init__(self, run: Run, classes: Classes) -> None:
        self._classes = classes
        self._reported = grouped(run.classes(), lambda each: each.binary_name)
        self._methods = cache(self._methods_of)
        self._lines = cache(_lines_of)

    def of_method(self, method: Reference, near: ClassPathEntry) -> bool | None:
        found = self._find(method, near)
        return found.ran if found else None

    def of_call(self, call: Call, near: ClassPathEntry) -> bool | None:
        holder = self._find(call.inside, near)
        if holder is None:
            return None
        counts, line = holder.counts["instruction"], self._lines(holder.owner.file).get(call.coverage_line)
        if not counts.covered or not counts.missed:
            return bool(counts.covered)
        if line and (call.begins_line or not (line.covered and line.missed)):
            return bool(line.covered)
        return False if self.of_accessor(call.target, near) is False else None

    def of_accessor(self, target: Reference, near: ClassPathEntry) -> bool | None:
        own = target.owner.removesuffix(OR_BUILDER)
        owners = (own, own + BUILDER) if own != target.owner else (own,)
        answers = {self.of_method(target._replace(owner=each), near) for each in owners}
        return True if True in answers else None if None in answers else False

    def _find(self, method: Reference, near: ClassPathEntry) -> Method | None:
        entry = self._classes.entry_of(method.owner, near) if method.owner in self._reported else None
        return self._methods(method.owner, entry).get(method[1:]) if entry else None

    def _methods_of(self, name: str, entry: ClassPathEntry) -> _Methods:
        with self._classes.skipping(entry):
            fitting = [each for each in self._reported[name] if self._fits(each, entry)]
            if fitting:
                best = max(fitting, key=lambda each: each.file.group.rpartition("/")[2] in entry.origin.resolve().parts)
                return {(each.name, each.signature): each for each in best.methods}
            # Another module's class of this name may be the one that was measured.
            others = (each for each in self._classes.entries[name] if each != entry)
            if not any(self._fits(reported, each) for each in others for reported in self._reported[name]):
                raise Unreadable("is not the class that the report measured, so it was built again since")
        return {}

    def _fits(self, reported: Class, entry: ClassPathEntry) -> bool:
        """Returns whether the report is of this class.

        It may have less code, since JaCoCo skips what a compiler adds.
        """
        cls = self._classes.read(entry)
        own = {(each.name, each.descriptor): each for each in cls.methods}
        for method in reported.methods:
            if (method.name, method.signature) not in own:
                return False
            if not reported.generated:
                code = cls.code(own[method.name, method.signature])
                size = sum(1 for _ in instructions(code.instructions))
                if (method.line and method.line not in code.lines.values()) or method.counts[
                    "instruction"
                ].total > size:
                    return False
        return True


def _lines_of(file: SourceFile) -> dict[int, CountedLine]:
    return {each.number: each for each in counted_lines(file)}
