"""Streams one JaCoCo XML report into source files. No DTD is fetched and no entity is expanded."""

from __future__ import annotations

from functools import cache, lru_cache
from pathlib import Path
from sys import intern
from typing import NamedTuple
from xml.parsers import expat

from protocov.analytics.errors import InputError
from protocov.analytics.model.code import SourceFile
from protocov.analytics.model.counter import Counter, Counts
from protocov.analytics.model.flow import Hits
from protocov.analytics.model.packed import pack
from protocov.collectors.importers.jacoco.package_files import ListedClass, ListedMethod, PackageFiles
from protocov.collectors.sources import JAVA

MAX_BYTES = 4 * 2**30
MAX_DEPTH = 100
MAX_TAG_BYTES = 4 * 2**20
_LARGEST_NUMBER = 2**40
_CHUNK = 2**20
_PASS_XML = "Pass JaCoCo's XML report, such as target/site/jacoco/jacoco.xml or jacocoTestReport.xml."
_COUNTERS = {name.upper(): name for name in JAVA.code_counters}
_OTHER_ROOTS = {
    "coverage": "a Cobertura or Clover report",
    "testsuite": "a JUnit test report",
    "testsuites": "a JUnit test report",
    "project": "a Maven or Ant build file",
    "html": "an HTML page",
}
_OTHER_STARTS = {
    b"\x01\xc0\xc0": "JaCoCo's binary execution data (.exec), which has no method names",
    b"\x1f\x8b": "compressed with gzip, and must be unpacked first",
    b"PK\x03\x04": "a zip or jar archive",
    b"SQLite format 3": "an SQLite file (a protocov run goes to `protocov combine`)",
    b"GROUP,PACKAGE,CLASS": "JaCoCo's CSV report, which has no methods",
}
_PARENTS = {
    "group": ("report", "group"),
    "package": ("report", "group"),
    "class": ("package",),
    "sourcefile": ("package",),
    "method": ("class",),
}


class Report(NamedTuple):
    files: list[SourceFile]
    totals: Counts  # as the report states them


class _Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    counters: list[tuple[str, Counter]]  # those that it has shown so far


def read_report(path: Path) -> Report:
    if not path.is_file():
        raise InputError(f"{path}: no such file. {_PASS_XML}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GB. Import a report for each module.")
    reader = _Reader(path)
    parser = reader.parser
    with path.open("rb") as file:
        chunk = file.read(_CHUNK)
        kind = next((kind for start, kind in _OTHER_STARTS.items() if chunk.startswith(start)), "")
        if kind or not chunk.strip():
            raise InputError(f"{path} is {kind or 'empty'}. {_PASS_XML}")
        try:
            while chunk:
                parser.Parse(chunk)
                if file.tell() - parser.CurrentByteIndex > MAX_TAG_BYTES:
                    raise InputError(f"{path} has a tag longer than the limit of {MAX_TAG_BYTES >> 20} MB. {_PASS_XML}")
                chunk = file.read(_CHUNK)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            if not chunk:
                raise InputError(
                    f"{path} is truncated: it ends before </report>. Generate or copy it again."
                ) from error
            raise InputError(f"{path} is not well-formed XML ({error}). {_PASS_XML}") from error
        except (LookupError, ValueError) as error:
            cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
            raise InputError(f"{path}, {reader.place()}: not as JaCoCo writes it ({cause}). {_PASS_XML}") from error
    return Report(reader.files, reader.totals)


@lru_cache(maxsize=65536)
def _number(text: str) -> int:
    number = int(text)
    if not 0 <= number < _LARGEST_NUMBER:
        raise ValueError(f"{text} is not a count")
    return number


@lru_cache(maxsize=4096)
def _line_counts(*counts: str) -> str:
    return " ".join(str(_number(each)) for each in counts)


@lru_cache(maxsize=65536)
def _counter(name: str, missed: str, covered: str) -> tuple[str, Counter]:
    return _COUNTERS[name], Counter(_number(missed), _number(covered))


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.files: list[SourceFile] = []
        self.totals = Counts()
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start_report
        self.parser.EndElementHandler = self._end
        self.parser.EntityDeclHandler = self._refuse_entity
        self.parser.StartDoctypeDeclHandler = self._refuse_html
        self._open: list[_Element] = []  # <counter> and <line>, which hold nothing, are never in it
        self._counters: list[tuple[str, Counter]] = []  # of the innermost open element
        self._methods: list[ListedMethod] = []
        self._lines: list[str] = []  # the rows of a line table, as text
        self._package = PackageFiles("", "")
        self._shared_hits = cache(lambda counters: Hits(Counts(counters)))

    def place(self) -> str:
        return f"line {self.parser.CurrentLineNumber}, column {self.parser.CurrentColumnNumber}"

    def _start_report(self, name: str, attributes: dict[str, str]) -> None:
        if name != "report":
            raise InputError(f"{self.path} is {_OTHER_ROOTS.get(name, f'XML with the root <{name}>')}. {_PASS_XML}")
        self._push(name, attributes)
        self.parser.StartElementHandler = self._start

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "counter":
            self._counters.append(_counter(attributes["type"], attributes["missed"], attributes["covered"]))
        elif name == "line":
            get = attributes.get
            counts = _line_counts(get("mi", "0"), get("ci", "0"), get("mb", "0"), get("cb", "0"))
            self._lines.append(f"{_number(attributes['nr'])} {counts}")
        else:
            parent = self._open[-1].tag
            if parent not in _PARENTS.get(name, (parent,)) or name == "report":
                raise ValueError(f"<{name}> inside <{parent}>")
            self._push(name, attributes)
            if name == "package":
                groups = (each.attributes["name"] for each in self._open if each.tag == "group")
                self._package = PackageFiles(attributes["name"], "/".join(groups))

    def _push(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) > MAX_DEPTH:
            raise InputError(f"{self.path} nests deeper than the limit of {MAX_DEPTH} elements. {_PASS_XML}")
        self._counters = []
        self._open.append(_Element(name, attributes, self._counters))

    def _end(self, name: str) -> None:
        if name == "counter" or name == "line":
            return
        _, attributes, counters = self._open.pop()
        if name == "report":
            self.totals = Counts(counters)
            return
        self._counters = self._open[-1].counters
        if name == "method":
            line, hits = _number(attributes.get("line", "0")), self._shared_hits(tuple(counters))
            # Generated classes repeat the same few names and descriptors.
            self._methods.append(ListedMethod(intern(attributes["name"]), intern(attributes["desc"]), line, hits))
        elif name == "class":
            listed = ListedClass(attributes["name"], Counts(counters), self._methods)
            self._package.add_class(listed, attributes.get("sourcefilename", ""))
            self._methods = []
        elif name == "sourcefile":
            self._package.add_source_file(attributes["name"], Counts(counters), pack(" ".join(self._lines)))
            self._lines = []
        elif name == "package":
            self.files += self._package.finish()

    def _refuse_entity(self, name: str, *details: object) -> None:
        raise InputError(f"{self.path} declares the entity {name!r}, which JaCoCo never does. {_PASS_XML}")

    def _refuse_html(self, name: str, *details: object) -> None:
        if name.lower() == "html":
            self._start_report("html", {})
