"""Makes a run from JaCoCo reports."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.model.counter import add_counts
from protocov.analytics.model.packed import pack
from protocov.analytics.model.run import Run, RunInfo
from protocov.analytics.model.scope import Scope
from protocov.analytics.store.merge import merge_runs
from protocov.collectors.importers.jacoco.mapping import JavaMapping
from protocov.collectors.importers.jacoco.xml_reader import read_report
from protocov.collectors.importers.request import Request


def is_report(path: Path) -> bool:
    return path.suffix.lower() == ".xml"


def is_project(folder: Path) -> bool:
    return False


def audit_run(request: Request) -> Run:
    raise NotImplementedError


def import_run(request: Request) -> Run:
    info, root, reports, _, sources, schema = request
    texts = _source_files(sources)
    distinct = {path.resolve(): path for path in reports}.values()
    run = merge_runs((str(path), _run_of(path, info)) for path in distinct)
    if run.is_empty():
        raise InputError(f"{reports[0]} lists no class with code, so nothing was measured. Check the build's includes.")
    JavaMapping(run, schema, root).apply()
    for file in run.files:
        candidates = texts[file.path.rpartition("/")[2]]
        if found := next((each for each in candidates if each.as_posix().endswith(f"/{file.path}")), None):
            file.text = pack(found.read_text(encoding="utf-8-sig", errors="replace"))
    if sources and not any(file.text for file in run.files):
        run.info.notes.append(
            f"No source was found below {sources[0]}: it should hold a path that ends in {run.files[0].path}."
        )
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


def _source_files(folders: Sequence[Path]) -> dict[str, list[Path]]:
    """By file name. The folders are listed, so that a path in a report cannot open just any file."""
    found = defaultdict(list)
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"--source {folder}: no such folder. Pass the folder that holds the Java sources.")
        for parent, _, names in os.walk(folder.absolute()):
            for name in names:
                if name.endswith((".java", ".kt", ".scala", ".groovy")):
                    found[name].append(Path(parent, name))
    return found
