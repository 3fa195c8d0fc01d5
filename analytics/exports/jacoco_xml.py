"""Writes a run as JaCoCo XML. Where a source has no instructions, its leading counter stands in for them."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from html import escape

from protocov.analytics.errors import InputError
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.code import Class, SourceFile
from protocov.analytics.model.counter import Counts, add_counts
from protocov.analytics.model.facts import EXPORT_ORDER
from protocov.analytics.model.flow import Hits
from protocov.analytics.model.lines import line_statuses
from protocov.analytics.model.run import Run
from protocov.analytics.model.sources import Source, leading_counter
from protocov.analytics.text import printable

_HEAD = (
    '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>'
    '<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">'
)


def report_jacoco(run: Run) -> Iterator[str]:
    if not run.files:
        instead = "lcov" if any(run.items()) else "json"
        raise InputError(f"{run.path} has no methods, and JaCoCo's format has only methods. Use --format {instead}.")
    return _report(run)


def _report(run: Run) -> Iterator[str]:
    name = _quoted(run.info.label or "protocov")
    time = int(datetime.fromisoformat(run.info.created).timestamp() * 1000)
    yield f'{_HEAD}<report name={name}><sessioninfo id="protocov" start="{time}" dump="{time}"/>'
    # GitLab takes a group's name for a folder, and then finds no file. So groups stay only to keep namesakes apart.
    if len({file.path for file in run.files}) == len(run.files):
        yield from _packages(run.files)
    else:
        # The DTD allows groups or packages in a report, but not both.
        for group, files in grouped(run.files, lambda file: file.group).items():
            yield f"<group name={_quoted(group or 'default')}>"
            yield from _packages(files)
            yield f"{_total(files)}</group>"
    yield f"{_total(run.files)}</report>\n"


def _packages(files: list[SourceFile]) -> Iterator[str]:
    """Yields a package for each folder, since CI services find a file by joining its package and its name."""
    for folder, members in grouped(files, lambda file: file.path.rpartition("/")[0]).items():
        yield f"<package name={_quoted(folder)}>"
        classes = [each for file in members for each in file.classes]
        uses = collections.Counter(each.name for each in classes)
        for each in classes:
            yield from _class(each, folder, is_name_shared=uses[each.name] > 1)
        for file in members:
            yield from _source_file(file)
        yield f"{_total(members)}</package>"


def _class(each: Class, folder: str, is_name_shared: bool) -> Iterator[str]:
    file_name = each.file.path.rpartition("/")[2]
    module = f"{file_name.rpartition('.')[0]}$" if is_name_shared else ""
    binary_name = each.binary_name or f"{folder}/{module}{each.name.replace('.', '$')}".lstrip("/")
    source = f" sourcefilename={_quoted(file_name)}" if _has_source(each.file) else ""
    yield f"<class name={_quoted(binary_name)}{source}>"
    yield from _methods(each)
    yield f"{_counters(_with_instructions(each.source, each.counts))}</class>"


def _source_file(file: SourceFile) -> Iterator[str]:
    if _has_source(file):
        yield f"<sourcefile name={_quoted(file.path.rpartition('/')[2])}>"
        for number, line in sorted(line_statuses(file).items()):
            yield f'<line nr="{number}" mi="{line.missed}" ci="{line.covered}" '
            yield f'mb="{line.missed_branches}" cb="{line.covered_branches}"/>'
        yield f"{_total([file])}</sourcefile>"


def _has_source(file: SourceFile) -> bool:
    """Returns False for a class without debug information, which stands for a file of its own."""
    return not file.path.endswith(".class")


def _methods(owner: Class) -> Iterator[str]:
    """Yields a class's methods. Jenkins refuses two with one name and descriptor, as a property's would be."""
    repeats: collections.Counter[tuple[str, str]] = collections.Counter()
    for method in owner.methods:
        descriptor = method.signature or _descriptor(method.display.partition("(")[2][:-1])
        repeats[method.name, descriptor] += 1
        if (count := repeats[method.name, descriptor]) > 1:
            descriptor = f"{descriptor.rpartition(')')[0]})LOverload{count};"  # no view shows a return type
        line = f' line="{method.line}"' if method.line else ""
        counters = _method_counters(owner.source, method.hits)
        yield f"<method name={_quoted(method.name)} desc={_quoted(descriptor)}{line}>{counters}</method>"


@cache
def _descriptor(parameters: str) -> str:
    """Spells Python's parameter types as a JVM descriptor."""
    types = re.sub(r"\[.*?\]+", "", parameters).split(", ") if parameters else []
    names = (re.sub(r"[^A-Za-z0-9_$]", "", each.replace(".", "$")) or "object" for each in types)
    return f"({''.join(f'L{name};' for name in names)})V"


@cache
def _method_counters(source: Source, hits: Hits) -> str:
    return _counters(_with_instructions(source, hits.counts))


def _with_instructions(source: Source, counts: Counts) -> Counts:
    return counts.replacing("instruction", counts[leading_counter([source])])


def _total(files: Iterable[SourceFile]) -> str:
    return _counters(add_counts(_with_instructions(file.source, file.counts) for file in files))


def _counters(counts: Counts) -> str:
    return "".join(
        f'<counter type="{name.upper()}" missed="{counts[name].missed}" covered="{counts[name].covered}"/>'
        for name in EXPORT_ORDER
        if counts[name].total
    )


def _quoted(text: str) -> str:
    return f'"{escape(printable(text))}"'
