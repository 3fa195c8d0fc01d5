"""Makes a run of a Go project, and says what of it could not be read."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import OUTSIDE, UNREAD, Scope
from protocov.analytics.model.sources import Source
from protocov.analytics.text import listing
from protocov.collectors.importers.go.profiles import RECORD, FileCoverage, Profile, is_profile, read_profile, united
from protocov.collectors.importers.go.sites import Sites
from protocov.collectors.importers.go.statements import first_mismatch, measured_file
from protocov.collectors.importers.request import ImportRequest
from protocov.collectors.indexing.facts import read_only
from protocov.collectors.indexing.go.modules import (
    Workspace,
    files_in,
    module_of,
    module_path,
    owner_of,
    read_project,
    text_of,
)
from protocov.collectors.indexing.go.toolchain import DOWNLOAD, is_undownloaded
from protocov.collectors.recording.discovery import relative_path

GO = Source(
    "go",
    "Go",
    "go",
    ("statement",),
    frozenset({"indexed", "ran", "written", "read", "called", "handled"}),
    merges_exactly=False,
)
_PROFILE_NAME = re.compile(r"cov|\.(out|prof|profile|txt)$", re.IGNORECASE)
_NAMED = 3


def audit(request: ImportRequest) -> Run:
    folder = module_of(Path()) or Path.cwd()
    project = read_project([folder])
    run = Run(request.info, Scope({"audit"}))
    Sites(request, project, read_only(GO), {}).add_to(run)
    others = {path.parent for path in files_in(folder) if path.name == "go.mod"} - set(project.modules.values())
    if names := sorted(relative_path(each, request.root) for each in others):
        run.scope.omit("audit", OUTSIDE, names)
        run.info.notes.append(
            f"The modules in {listing(names, _NAMED)} were not read. "
            "Run `protocov audit` in each, or list them in a go.work."
        )
    return _finished(run, project, request.root)


def measure(request: ImportRequest) -> Run:
    profiles = [read_profile(path) for path in request.reports or _found_profiles(request)]
    profiled = {name for each in profiles for name in each.files}
    project = read_project(_modules_of(profiles, request.root), profiled)
    run, coverage = Run(request.info, Scope({"import"})), _coverage(profiles, project, request.root)
    for file in project.index.files:
        if file.outline and file.path in coverage:
            path = relative_path(file.path, request.root)
            run.files.append(measured_file(GO, file, file.outline, coverage[file.path], path, text_of(file.path)))
            if file.outline.is_renumbered:
                del coverage[file.path]
    Sites(request, project, GO, coverage).add_to(run)
    unknown = {site.path for site in run.sites() if site.fact("ran") is None}
    if uncovered := sorted(unknown - {file.path for file in run.files}):
        run.info.notes.append(
            f"The profile does not cover {listing(uncovered, _NAMED)}, so it is unknown whether the sites there "
            f"ran. To cover every package, use `{RECORD}`."
        )
    if elsewhere := sorted(relative_path(path, request.root) for path in project.left_out.intersection(coverage)):
        run.scope.omit("import", UNREAD, elsewhere)
        run.info.notes.append(
            f"The profile covers {listing(elsewhere, _NAMED)}, which build constraints leave out here. "
            "Set GOOS, GOARCH, CGO_ENABLED and GOFLAGS as they were for the tests."
        )
    return _finished(run, project, request.root)


def _found_profiles(request: ImportRequest) -> list[Path]:
    folder = module_of(Path()) or Path.cwd()
    candidates = (path for path in files_in(folder) if _PROFILE_NAME.search(path.name) and path.is_file())
    found = [Path(os.path.relpath(path)) for path in candidates if is_profile(path)]
    if not found:
        raise InputError(
            f"There is no cover profile in {folder}. Write one with `{RECORD}`, or name yours. "
            "`protocov audit` needs none."
        )
    request.info.command += map(str, found)
    return found


def _modules_of(profiles: list[Profile], root: Path) -> list[Path]:
    """Returns the module that the command stands in, and any other of the project that a profile covers."""
    nearest = filter(None, (module_of(each) for each in (Path(), *(profile.path.parent for profile in profiles))))
    candidates = [*nearest, *(each.parent for each in files_in(root) if each.name == "go.mod")]
    modules = {path: folder for folder in reversed(candidates) if (path := module_path(folder))}
    folders: dict[Path, None] = {}
    for profile in profiles:
        owners = {owner_of(name, modules) for name in profile.files}
        if owners == {""}:
            here = (
                f"this project's modules are {listing(sorted(modules), _NAMED)}"
                if modules
                else "there is no go.mod here"
            )
            raise InputError(
                f"{profile.path} is a profile of other source: it covers {min(profile.files)}, and {here}. "
                "Import it from the module that it was recorded in."
            )
        folders |= {modules[each]: None for each in sorted(owners) if each}
    return list(folders)


def _coverage(profiles: list[Profile], project: Workspace, root: Path) -> dict[Path, FileCoverage]:
    """Refuses a profile that does not fit the source. What it has of dependencies is passed over."""
    outlines = {file.path: file.outline for file in project.index.files}
    parts: dict[Path, list[FileCoverage]] = defaultdict(list)
    for profile in profiles:
        for name, coverage in profile.files.items():
            path = project.paths.get(name)
            outline = outlines.get(path) if path else None
            if path is None:
                problem = f"there is no {name}" if _is_gone(name, project) else ""
            else:
                parts[path].append(coverage)
                line = outline and not outline.is_renumbered and first_mismatch(coverage, outline, path.read_bytes())
                problem = f"its blocks do not fit {relative_path(path, root)} at line {line}" if line else ""
            if problem:
                raise InputError(
                    f"{profile.path} is a profile of other source: {problem}. Write it again with `{RECORD}`, "
                    "or check out the commit that it was recorded at."
                )
    return {path: united(each) for path, each in parts.items()}


def _is_gone(name: str, project: Workspace) -> bool:
    """Returns whether the project has lost a profile's file. One of a dependency or of a //line comment is not lost."""
    module = owner_of(name, project.modules)
    if not module or not name.endswith(".go") or name.rpartition("/")[0] in project.dependencies:
        return False
    return not (project.modules[module] / name[len(module) + 1 :]).is_file()


def _finished(run: Run, project: Workspace, root: Path) -> Run:
    (kind,) = run.scope.kinds
    unread = list(_unread_notes(project, root))
    if unread and not run.site_files:
        raise InputError(" ".join(unread))
    if not run.schemas:
        folders = listing([str(each) for each in project.modules.values()], _NAMED)
        nothing = f"No package in {folders} declares or uses a protobuf message"
        if not run.files:
            raise InputError(" ".join([f"{nothing}. Generate the Go code of your schemas first.", *run.info.notes]))
        run.info.notes.append(f"{nothing}, so only statements are counted.")
    run.scope.omit(kind, UNREAD, project.unread)
    run.info.notes += unread
    left_out = {relative_path(path, root) for path in project.left_out if _may_have_sites(path, run)}
    if names := sorted(left_out.difference(run.scope.omitted(UNREAD))):
        run.scope.omit(kind, OUTSIDE, names)
        run.info.notes.append(
            f"Build constraints leave out {listing(names, _NAMED)}, which may have sites. To read such a file, set "
            "GOFLAGS=-tags=TAG or GOOS."
        )
    return run


def _may_have_sites(path: Path, run: Run) -> bool:
    if path.name.endswith("_test.go") or not path.is_file():
        return False
    text = text_of(path)
    imports = set(re.findall(r'"([^"\s]+)"', text))
    return "//go:build ignore" not in text and any(schema.module in imports for schema in run.schemas)


def _unread_notes(project: Workspace, root: Path) -> Iterator[str]:
    for is_missing, cause, advice in (
        (True, "a module is not downloaded", DOWNLOAD),
        (False, "the code does not compile", "Fix that or, if it needs build tags, set GOFLAGS=-tags=TAG."),
    ):
        if found := {name: why for name, why in project.unread.items() if is_undownloaded(why) == is_missing}:
            why = next(iter(found.values())).replace(f"{root}{os.sep}", "").splitlines()[0].partition("; to add")[0]
            yield f"Could not read {listing(list(found), _NAMED)}, because {cause}: {why.rstrip('.:')}. {advice}"
