"""Lists the class files in folders and jars."""

from __future__ import annotations

import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.collectors.indexing.jvm.class_file import Unreadable

# The largest jars on Maven Central unpack to under 2 GB, and an .ear holds a .war that holds jars.
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_CLASS_BYTES = 64 * 2**20
MAX_NESTING = 3
_ARCHIVES = (".jar", ".war", ".ear", ".aar")
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)
_FOR_TESTS = re.compile(r"(^|/)(test-classes|classes/(\w+/)?(test\w*|\w+Test))/?$|-tests?\.jar$")
_LIBRARIES = re.compile(r"(BOOT|WEB)-INF/lib/")


class Container(NamedTuple):
    """Holds what the classes of one folder or jar share, so that each costs little memory."""

    origin: Path  # the folder or the jar that was given
    role: str  # "application", "tests", or "library", of which only the generated code is read
    archive: zipfile.ZipFile | None = None
    prefix: str = ""  # for the names of its entries


class ClassPathEntry(NamedTuple):
    container: Container
    path: str  # in the archive, if there is one

    @property
    def name(self) -> str:
        return self.container.prefix + self.path

    @property
    def origin(self) -> Path:
        return self.container.origin

    def read(self) -> bytes:
        archive = self.container.archive
        try:
            size = archive.getinfo(self.path).file_size if archive else os.path.getsize(self.path)
            if size > MAX_CLASS_BYTES:
                raise Unreadable(f"is larger than the limit of {MAX_CLASS_BYTES >> 20} MB for a class")
            with archive.open(self.path) if archive else open(self.path, "rb") as file:
                return file.read(size + 1)  # with no size, a jar unpacks all that there is, whatever it states
        except _BAD_ZIP as error:
            raise Unreadable(f"cannot be read ({error})") from error


def entries_of(paths: Iterable[Path], stack: ExitStack) -> Iterator[ClassPathEntry]:
    """Yields the classes in these folders and jars. The jars stay open until the stack is closed."""
    for path in {each.resolve(): each for each in paths}.values():
        if not path.exists():
            raise InputError(f"--classes {path}: no such folder or jar. Build the project, and name what that made.")
        files = (
            sorted(Path(top, name) for top, _, names in os.walk(path) for name in names) if path.is_dir() else [path]
        )
        for file in files:
            role = "tests" if any(_FOR_TESTS.search(each.as_posix()) for each in _up_to(file, path)) else "application"
            if file.suffix.lower() == ".class":
                yield ClassPathEntry(Container(path, role), str(file))
            elif file == path or file.suffix.lower() in _ARCHIVES:
                yield from _Jar(file, stack).entries(file, str(file), role, 1)


def _up_to(file: Path, top: Path) -> list[Path]:
    return [file, *(each.resolve() for each in file.parents if each.is_relative_to(top))]


class _Jar:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._stack = path, stack
        self._unpacked = 0

    def entries(self, content: Path | io.BytesIO, name: str, role: str, depth: int) -> Iterator[ClassPathEntry]:
        if depth > MAX_NESTING:
            raise InputError(f"{name} nests deeper than the limit of {MAX_NESTING} jars. Pass the inner ones instead.")
        try:
            archive = self._stack.enter_context(zipfile.ZipFile(content))
        except _BAD_ZIP as error:
            raise InputError(f"{name} is not a jar, or is damaged ({error}). Build or copy it again.") from error
        # META-INF holds the same classes again, for other versions of Java.
        wanted = [each for each in archive.infolist() if each.filename.endswith((".class", *_ARCHIVES))]
        wanted = [each for each in wanted if not each.filename.startswith("META-INF/")]
        self._unpacked += sum(each.file_size for each in wanted)
        if self._unpacked > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES >> 30} GB"
            raise InputError(f"{self._path} unpacks to more than the limit of {limit}. Pass only your own classes.")
        container = Container(self._path, role, archive, f"{name}!/")
        for each in wanted:
            if each.filename.endswith(".class"):
                yield ClassPathEntry(container, each.filename)
                continue
            inner = container.prefix + each.filename
            try:
                data = archive.read(each)
            except _BAD_ZIP as error:
                raise InputError(f"{inner} is damaged ({error}). Build or copy the jar again.") from error
            its_role = "library" if _LIBRARIES.match(each.filename) else role
            yield from self.entries(io.BytesIO(data), inner, its_role, depth + 1)
