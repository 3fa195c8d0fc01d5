"""Tells the project's files from libraries', also when the tests import an installed copy of the project."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from functools import cache
from marshal import dump, loads
from types import ModuleType

from protocov.collectors.probe.unmocked import os, read_bytes

MARSHAL_VERSION = 4  # one that every Python reads
_INDEX_FILE = "modules"
_INSTALL_FOLDERS = frozenset(("site-packages", "dist-packages"))
_TEST_FOLDERS = frozenset(("test", "tests", "testing"))
# An environment, or Python itself, may lie inside the checkout.
_PYTHONS_FOLDERS = (os.path.realpath(sys.prefix), os.path.dirname(os.path.realpath(os.__file__)))

root = ""
_session = ""
_first_folder = ""


def is_test_path(path: str) -> bool:
    """Tells whether a relative path with `/` is that of a test or of its helpers."""
    *folders, name = path.split("/")
    stem = name.removesuffix(".py")
    is_named_so = stem.startswith("test_") or stem.endswith(("_test", "_tests", "_unittest"))
    return is_named_so or stem in ("conftest", "tests", "test") or not _TEST_FOLDERS.isdisjoint(folders)


def write_index(session: str, modules: Iterable[str]) -> None:
    """Lists the checkout's Python files by name, so that no measured process has to search for them."""
    by_name: dict[str, list[str]] = {}
    for path in dict.fromkeys(modules):
        by_name.setdefault(os.path.basename(path), []).append(path)
    with open(os.path.join(session, _INDEX_FILE), "wb") as file:
        dump(by_name, file, MARSHAL_VERSION)


def begin(project_root: str, session: str) -> None:
    global root, _session, _first_folder
    root, _session = project_root, session
    try:
        _first_folder = os.getcwd()
    except OSError:  # it was deleted
        _first_folder = project_root


@cache
def project_path(filename: str) -> str | None:
    """Returns the checkout's file that this one is, or is an installed copy of, relative to the root, with `/`.

    None for a library's file, and for code that has no file.
    """
    path = checkout_file(filename)
    if path is None or not _is_below(path, root):
        return None
    return os.path.relpath(path, root).replace(os.sep, "/")


def loaded_file(filename: str) -> str:
    """A relative name is taken from the folder that the process began in, which is where Python looked."""
    folder, name = os.path.split(os.path.join(_first_folder, filename))
    path = os.path.join(_real_folder(folder), name)
    try:
        os.readlink(path)
    except OSError:  # it is no link
        return path
    return os.path.realpath(path)


@cache
def _real_folder(folder: str) -> str:
    return os.path.realpath(folder)


def look_up_loaded() -> None:
    """Fills the cache for the project's modules, so that forks do not each ask the file system."""
    for module in list(sys.modules.values()):
        # Other things stand there too, and reading from a lazy module would load it.
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        if isinstance(file, str) and file in _namesakes(file):
            project_path(file)


@cache
def checkout_file(filename: str) -> str | None:
    """Returns the absolute `project_path`, and also the path of a `--source` outside the root."""
    if not root or not filename or filename.startswith("<"):
        return None
    try:
        path = loaded_file(filename)
        if path in _namesakes(path):
            return path
        if name := _installed_name(path):
            return _identical_file(path) or _edited_since(name) or _generated_by_build(path, name)
        if any(_is_below(path, each) and not _is_below(root, each) for each in _PYTHONS_FOLDERS):
            return None
        if not _is_below(path, root):
            return _identical_file(path)
        # Builds copy the project to build/lib or to a hidden folder. Any other new file is one that the command made.
        is_copy = any(part == "build" or part.startswith(".") for part in os.path.relpath(path, root).split(os.sep))
        return (is_copy and _identical_file(path)) or path
    except (OSError, ValueError):
        return None


@cache
def _index() -> dict[str, list[str]]:
    index: dict[str, list[str]] = loads(read_bytes(os.path.join(_session, _INDEX_FILE)))
    return index


def _namesakes(path: str) -> list[str]:
    return _index().get(os.path.basename(path), [])


def _installed_name(path: str) -> str:
    """Returns the part of the path below site-packages, or "" if there is none."""
    parts = (os.path.relpath(path, root) if _is_below(path, root) else path).split(os.sep)
    starts = [index + 1 for index, part in enumerate(parts) if part in _INSTALL_FOLDERS]
    return os.sep.join(parts[starts[-1] :]) if starts else ""


def _identical_file(path: str) -> str | None:
    if not _namesakes(path) or not os.path.isfile(path):
        return None
    size = os.stat(path).st_size
    alike = [each for each in _namesakes(path) if os.path.isfile(each) and os.stat(each).st_size == size]
    # An `__init__.py` of a few bytes has its twins in every library, so it must also be in a folder of that name.
    least_in_common = 2 if os.path.basename(path) == "__init__.py" else 1
    for each in sorted(alike, key=lambda each: _parts_in_common(each, path), reverse=True):
        if _parts_in_common(each, path) >= least_in_common and read_bytes(each) == read_bytes(path):
            return os.path.realpath(each)
    return None


def _parts_in_common(one: str, other: str) -> int:
    """Counts the parts that two paths end with alike."""
    count = 0
    for ours, theirs in zip(reversed(one.split(os.sep)), reversed(other.split(os.sep)), strict=False):
        if ours != theirs:
            break
        count += 1
    return count


def _edited_since(name: str) -> str | None:
    """Returns the file that a package of the checkout has under this import name, whatever it holds now."""
    usual = [os.path.join(root, name), os.path.join(root, "src", name)]
    for path in usual + [each for each in _namesakes(name) if each.endswith(os.sep + name)]:
        if os.path.isfile(path) and _is_import_root(path.removesuffix(os.sep + name), is_package=os.sep in name):
            return path
    return None


def _is_import_root(folder: str, is_package: bool) -> bool:
    """A loose script beside pyproject.toml is seldom installed, so a library's module of its name is not its copy."""
    if os.path.basename(folder) == "src":
        return True
    builds = any(os.path.isfile(os.path.join(folder, name)) for name in ("pyproject.toml", "setup.py"))
    return is_package and (builds or folder == root)


def _generated_by_build(path: str, name: str) -> str | None:
    """Many projects keep no `_pb2` module in the checkout. Such a module stands where it would be if they did."""
    if not name.endswith(("_pb2.py", "_pb2_grpc.py")):
        return None
    package = os.path.dirname(name)
    site_packages = path.removesuffix(name)
    while package:
        folder = os.path.join(site_packages, package)
        for sibling in sorted(os.listdir(folder)):
            copy = os.path.join(folder, sibling)
            # Libraries share folders such as `google`, with their `__init__.py`, and protos that a project vendors.
            is_shared = "_pb2" in sibling or (sibling == "__init__.py" and package != os.path.dirname(name))
            if not is_shared and (original := _identical_file(copy)):
                return os.path.join(os.path.dirname(original), os.path.relpath(path, folder))
        package = os.path.dirname(package)
    return None


def _is_below(path: str, folder: str) -> bool:
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))
