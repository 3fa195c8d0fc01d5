"""Makes a run from JaCoCo reports, from class files, or from both."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.model.counter import add_counts
from protocov.analytics.model.items import SchemaFile
from protocov.analytics.model.jvm_names import source_name
from protocov.analytics.model.packed import pack
from protocov.analytics.model.run import Run, RunInfo
from protocov.analytics.model.scope import OUTSIDE, UNREAD, Scope
from protocov.analytics.model.sources import Source
from protocov.analytics.store.merge import merge_runs
from protocov.analytics.text import listing, plural
from protocov.codegen.model import File
from protocov.collectors.importers.jacoco import project
from protocov.collectors.importers.jacoco.code_facts import CodeFacts
from protocov.collectors.importers.jacoco.mapping import JavaMapping, map_methods
from protocov.collectors.importers.jacoco.project import Sources
from protocov.collectors.importers.jacoco.project import is_project as is_project
from protocov.collectors.importers.jacoco.xml_reader import read_report
from protocov.collectors.importers.request import ImportRequest
from protocov.collectors.indexing.facts import read_only
from protocov.collectors.indexing.jvm.class_path import ClassPathEntry, entries_of
from protocov.collectors.indexing.jvm.classes import Classes
from protocov.collectors.indexing.jvm.indexer import Index
from protocov.collectors.recording.discovery import files_below, relative_path
from protocov.collectors.recording.field_behavior import add_setters
from protocov.collectors.recording.schema_facts import ProtoFinder, describe
from protocov.collectors.sources import JAVA_WITH_CLASSES

_NAMED = 3
_BUILD = "`mvn test-compile` or `gradle testClasses`"


def is_report(path: Path) -> bool:
    return path.suffix.lower() == ".xml"


def import_run(request: ImportRequest) -> Run:
    top = project.top_of(Path(), request.root)
    if not request.reports:
        if not (reports := project.reports_below(top) if top else []):
            raise InputError(
                "No JaCoCo XML report was found. Make one with `mvn verify` or `gradle test jacocoTestReport`, or name "
                "it. To read the classes without a report, use `protocov audit`."
            )
        request = request._replace(reports=reports, classes=request.classes or _built_classes(top))
    sources = Sources(request.sources or ([top or Path()] if request.classes else []))
    run = _reported(request.reports, request.info, sources)
    if request.sources and not any(file.text for file in run.files):
        run.info.notes.append(
            f"No source was found below {request.sources[0]}: it should hold a path that ends in {run.files[0].path}."
        )
    if request.classes:
        for file in run.files:
            file.source = JAVA_WITH_CLASSES
        _add_classes(run, request, JAVA_WITH_CLASSES, sources)
    else:
        JavaMapping(run, request.schema, request.root).apply()
    return run


def audit_run(request: ImportRequest) -> Run:
    top, run = project.top_of(Path(), request.root), Run(request.info, Scope({"audit"}))
    request = request._replace(classes=request.classes or _built_classes(top))
    _add_classes(run, request, read_only(JAVA_WITH_CLASSES), Sources([top or Path()]))
    if not any(run.sites()):
        raise InputError(
            f"No class in {listing(list(map(str, request.classes)), _NAMED)} writes or reads a field, apart from tests "
            "and generated code. Name the application's classes too, with another --classes."
        )
    return run


def _built_classes(top: Path | None) -> list[Path]:
    if found := project.classes_below(top) if top else []:
        return found
    raise InputError(f"The project has no compiled classes. Build them with {_BUILD}, or name them with --classes.")


def _reported(reports: Sequence[Path], info: RunInfo, sources: Sources) -> Run:
    runs = {path: _run_of(path, info) for path in {each.resolve(): each for each in reports}.values()}
    digests: dict[tuple[str, str], dict[Path, str]] = {}
    for path, its in runs.items():
        for file in its.files:
            digests.setdefault((file.group, file.path), {})[project.module_of(path)] = file.digest
    for path, its in runs.items():
        module = project.module_of(path)
        for file in its.files:
            # Two modules may each have a file of this name. Within one, different code means different builds.
            if len(set(digests[file.group, file.path].values())) > 1 and is_project(module):
                file.group = module.name
            methods = ((each.name, each.line) for cls in file.classes for each in cls.methods)
            if found := sources.find(file.path, module, file.group, methods):
                file.text = pack(sources.text(found))
    run = merge_runs((str(path), its) for path, its in runs.items())
    if run.is_empty():
        raise InputError(f"{reports[0]} lists no class with code, so nothing was measured. Check the build's includes.")
    return run


def _run_of(path: Path, info: RunInfo) -> Run:
    report = read_report(path)
    sums = add_counts(file.counts for file in report.files)
    differences = [
        f"{name} {stated.covered:,} of {stated.total:,} stated, {sums[name].covered:,} of {sums[name].total:,} summed"
        for name, stated in report.totals.items()
        if stated != sums[name]
    ]
    if differences:
        info.notes.append(
            f"The totals that {path} states differ from the sums of its files, which protocov shows: "
            f"{'; '.join(differences)}. The report may have been filtered or edited after JaCoCo wrote it."
        )
    return Run(info, Scope({"import"}), report.files)


def _add_classes(run: Run, request: ImportRequest, source: Source, sources: Sources) -> None:
    root, schema = request.root, request.schema
    # A build copies the schemas beside its classes, and unpacks those of its dependencies.
    protos = [
        each for each in files_below(root, ".proto") if {"target", "build"}.isdisjoint(each.relative_to(root).parts)
    ]
    finder = ProtoFinder(schema.paths if schema else {}, protos)

    def described(file: File, entry: ClassPathEntry | None) -> SchemaFile:
        text_path = finder.find(file.name, near=project.module_of(entry.origin) / "any" if entry else root)
        made = describe(file, source, "java", text_path, root)
        add_setters(made, file, root)
        return made

    with ExitStack() as stack:
        classes = Classes(entries_of(request.classes, stack))
        index = Index(classes, schema.named_files() if schema else [], described)
        run.schemas = sorted(index.schemas, key=lambda each: (each.name, each.module))
        map_methods(run, index)
        CodeFacts(run, index, sources, root).add()
    # The tests' own schemas, and a bundled library's, count only where the application uses them.
    used = {site.schema for site in run.sites()}
    run.schemas = [each for each in run.schemas if each in used or each not in index.foreign]
    _note_what_is_missing(run, index, request)
    if (top := project.top_of(Path(), root)) and list(request.classes) == project.classes_below(top):
        _note_unbuilt_modules(run, top, root, sources)


def _note_unbuilt_modules(run: Run, top: Path, root: Path, sources: Sources) -> None:
    names = {"protobuf", *(each.name.rpartition(".")[2] for each in run.messages())}
    users = [
        each for each in project.unbuilt_sources(top) if names.intersection(re.findall(r"\w+", sources.text(each)))
    ]
    if paths := [relative_path(each, root) for each in users]:
        (kind,), modules = run.scope.kinds, sorted({each.partition("src/main/")[0] or "./" for each in paths})
        run.scope.omit(kind, OUTSIDE, paths)
        run.info.notes.append(
            f"Not read, for lack of compiled classes: {listing(modules, _NAMED)}. If the code there uses messages, "
            f"build it with {_BUILD}."
        )


def _note_what_is_missing(run: Run, index: Index, request: ImportRequest) -> None:
    (kind,), skipped = run.scope.kinds, sorted(index.classes.skipped.items())
    problems = [f"{name} {problem}" for name, problem in skipped]
    unknown = [] if request.schema else list(map(source_name, index.without_schema))
    need = (
        f"{listing(unknown, _NAMED)} {'has' if len(unknown) == 1 else 'have'} no descriptor, as with the lite runtime"
    )
    if not any(run.messages()):
        given = listing(list(map(str, request.classes)), _NAMED)
        if unknown:
            raise InputError(f"{need}. Name the schema with --schema.")
        if problems:
            raise InputError(f"No message could be read from {given}: {problems[0]}. Build it again.")
        raise InputError(
            f"{given} holds no class that protoc generated. Name those with another --classes, or pass --schema."
        )
    run.scope.omit(kind, UNREAD, [*(name for name, _ in skipped), *unknown])
    if unknown:
        run.info.notes.append(f"{need}, so those fields were not measured. Name the schema with --schema.")
    if problems:
        more = f"; and {len(problems) - _NAMED:,} more" * (len(problems) > _NAMED)
        run.info.notes.append(
            f"{plural(len(problems), 'class')} skipped: {'; '.join(problems[:_NAMED])}{more}. Build and test again."
        )
