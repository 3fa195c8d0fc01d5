"""`protocov audit` of compiled code, which reads it and runs none of it."""

from __future__ import annotations

import sys
from pathlib import Path

from protocov.analytics.exports.gap_lists import GapLists
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.listing import find_all
from protocov.analytics.gate.settings import load_settings
from protocov.analytics.store.atomic import check_writable
from protocov.analytics.store.project import new_run_path, project_root
from protocov.analytics.text import plural
from protocov.cli.import_ import request_of
from protocov.cli.shared import print_lines, progress, save_run
from protocov.collectors.importers.jacoco import importer as jvm
from protocov.collectors.importers.languages import language_of


def audit_by_reading(classes: tuple[Path, ...], schemas: tuple[str, ...], shows_all: bool, output: Path | None) -> None:
    """Exits when it is done. In a Python project it does nothing, and returns."""
    language = jvm if classes else language_of(Path(), project_root(Path()))
    if language is None or (not classes and any(load_settings().audit)):  # those settings are Python's
        return
    check_writable(output or new_run_path())
    with progress("Reading the code"):
        run = language.audit_run(request_of(["audit"], classes, schemas, (), None))
    save_run(run, output)
    run.info.notes.clear()  # saving has warned of each
    index = RunIndex(run)
    findings, sites = find_all(index), sum(1 for _ in run.sites())
    print_lines([f"Read {plural(sites, 'site')}, and {plural(len(index.converters), 'converter')} among them.", ""])
    if all(each.is_folded for each in findings):
        print_lines(["No converter leaves out a field that its other side has."])
    if findings:
        print_lines(GapLists(run, findings, 0, shows_all).as_text())
    sys.exit(2 if run.info.refusals else 0)
