"""Generates builders in a scratch folder and measures a round trip of every message, for `protocov roundtrip`."""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import Scope
from protocov.analytics.store.project import project_root
from protocov.codegen.model import Field
from protocov.codegen.names import FileNames, module_path
from protocov.codegen.output import generate
from protocov.codegen.schema import Schema
from protocov.collectors.recording.command import run_command
from protocov.collectors.recording.discovery import relative_path
from protocov.collectors.recording.provenance import run_info
from protocov.collectors.recording.session import Session

_PACKAGE = "gen"


def round_trip_schema(schema: Schema, command: list[str]) -> Run:
    plan = list(_plan(schema))
    if not plan:
        raise InputError("The schema declares no message, so there is nothing to round-trip. Name a file that has one.")
    with tempfile.TemporaryDirectory(prefix="protocov-") as scratch:
        folder = Path(scratch)
        generate(schema, folder / _PACKAGE)
        (folder / "protocov.toml").touch()
        (folder / "plan.json").write_text(json.dumps(plan))
        with closing(Session(folder, proto_paths=schema.paths)) as session:
            driver = [sys.executable, "-m", "protocov.collectors.recording.accessor_trips", str(folder / "plan.json")]
            status, interrupted = run_command(driver, session.environment(), folder)
            run = session.finish(command, status, interrupted)
    root = project_root(Path())
    here = run_info(command, root)
    run.info.commit, run.info.branch = here.commit, here.branch
    run.scope = Scope({"roundtrip"})
    for each in run.schemas:
        each.rpcs = []  # nothing here could have called one
        each.path = relative_path(schema.paths[each.name].resolve(), root) if each.name in schema.paths else ""
    return run


def _plan(schema: Schema) -> Iterator[tuple[str, str, list[tuple[str, str, str]]]]:
    for file in schema.named_files():
        names, module = FileNames(file), ".".join((_PACKAGE, *module_path(file.name)))
        for message in file.all_messages():
            stems = names.methods[message.full_name].stems
            yield (
                module,
                names.classes[message.full_name],
                [_accessors(each, stems[each.name]) for each in message.fields],
            )


def _accessors(field: Field, stem: str) -> tuple[str, str, str]:
    if field.label == "map":
        return f"get_{stem}_count", f"get_{stem}_map", f"put_all_{stem}"
    if field.label == "repeated":
        return f"get_{stem}_count", f"get_{stem}_list", f"add_all_{stem}"
    return f"has_{stem}" if field.has_presence else "", f"get_{stem}", f"set_{stem}"
