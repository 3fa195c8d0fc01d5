"""A run as JaCoCo XML. For Python, one statement stands for one instruction."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from xml.sax.saxutils import quoteattr

from protocov.analytics.counter import CODE_COLUMNS, CODE_COUNTERS, SLOT, Counts, add_counts
from protocov.analytics.errors import InputError
from protocov.analytics.line_status import line_statuses
from protocov.analytics.tables import Row, Tables, grouped
from protocov.analytics.text import printable

_HEAD = (
    '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>'
    '<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">'
)


def report_jacoco(run: Tables) -> Iterator[str]:
    if not len(run.files):
        raise InputError(
            f"{run.path} has fields but no methods, and JaCoCo's format has only methods. Use --format json."
        )
    return _Writer(run).report()


class _Writer:
    def __init__(self, run: Tables) -> None:
        self.run = run
        self.classes = grouped(run.classes, "file_id")
        self.methods = grouped(run.methods, "class_id")

    def report(self) -> Iterator[str]:
        name, time = (
            _quoted(self.run.info.label or "protocov"),
            int(datetime.fromisoformat(self.run.info.created).timestamp() * 1000),
        )
        yield f'{_HEAD}<report name={name}><sessioninfo id="protocov" start="{time}" dump="{time}"/>'
        groups = grouped(self.run.files, "group")
        for group, files in groups.items():
            # The DTD allows groups or packages in a report, but not both.
            in_group = list(groups) != [""]
            yield f"<group name={_quoted(group or 'default')}>" * in_group
            yield from self._packages(files)
            yield f"{_total(files)}</group>" * in_group
        yield _total(file for files in groups.values() for file in files) + "</report>\n"

    def _packages(self, files: list[Row]) -> Iterator[str]:
        """CI services find a file by joining its package and its name, so a Python file's package is its folder."""
        folders = collections.defaultdict(list)
        for file in files:
            folders[file["path"].rpartition("/")[0]].append(file)
        for folder, members in folders.items():
            yield f"<package name={_quoted(folder)}>"
            uses = collections.Counter(each["name"] for file in members for each in self.classes[file["id"]])
            for file in members:
                name = file["path"].rpartition("/")[2]
                for each in self.classes[file["id"]]:
                    module = f"{name.removesuffix('.py')}$" * (uses[each["name"]] > 1)
                    binary_name = each["binary_name"] or f"{folder}/{module}{each['name'].replace('.', '$')}".lstrip(
                        "/"
                    )
                    source = "" if name.endswith(".class") else f" sourcefilename={_quoted(name)}"
                    yield f"<class name={_quoted(binary_name)}{source}>"
                    yield from map(_method, self.methods[each["id"]])
                    yield _total([each]) + "</class>"
            for file in members:
                yield from self._source_file(file)
            yield _total(members) + "</package>"

    def _source_file(self, file: Row) -> Iterator[str]:
        name = file["path"].rpartition("/")[2]
        if name.endswith(".class"):  # compiled without debug information
            return
        methods = (method for each in self.classes[file["id"]] for method in self.methods[each["id"]])
        yield f"<sourcefile name={_quoted(name)}>"
        for number, line in sorted(line_statuses(file, methods).items()):
            yield f'<line nr="{number}" mi="{line.missed}" ci="{line.covered}" '
            yield f'mb="{line.missed_branches}" cb="{line.covered_branches}"/>'
        yield _total([file]) + "</sourcefile>"


def _method(method: Row) -> str:
    line = f' line="{method["line"]}"' if method["line"] else ""
    descriptor = method["signature"] or _descriptor(method["display"].partition("(")[2][:-1])
    return (
        f"<method name={_quoted(method['name'])} desc={_quoted(descriptor)}{line}>{_counters(_counts(method))}</method>"
    )


@cache
def _descriptor(parameters: str) -> str:
    """Python's parameter types, dressed as a JVM descriptor."""
    types = re.sub(r"\[.*?\]+", "", parameters).split(", ") if parameters else []
    return (
        "(" + "".join(f"L{re.sub(r'[^A-Za-z0-9_$]', '', each.replace('.', '$')) or 'object'};" for each in types) + ")V"
    )


def _counts(row: Row) -> Counts:
    counts = tuple(row[column] for column in CODE_COLUMNS)
    return counts if row["source"] == "jacoco" else counts[SLOT["line"] : SLOT["line"] + 2] + counts[2:]


def _total(parts: Iterable[Row]) -> str:
    return _counters(add_counts(map(_counts, parts)))


@cache
def _counters(counts: Counts) -> str:
    pairs = zip(CODE_COUNTERS, counts[::2], counts[1::2], strict=True)
    return "".join(
        f'<counter type="{name.upper()}" missed="{missed}" covered="{covered}"/>'
        for name, missed, covered in pairs
        if missed or covered
    )


def _quoted(text: str) -> str:
    return quoteattr(printable(text))
