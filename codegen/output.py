"""Writes generated files: all of them or none, and never over somebody else's."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from protocov.codegen.emit_module import emit_files
from protocov.codegen.errors import SchemaError
from protocov.codegen.marks import MARK, is_generated
from protocov.codegen.schema import Schema


def generate(schema: Schema, out: Path) -> None:
    if not any(file.type_names for file in schema.files.values()):
        raise SchemaError(f"{min(schema.named)} declares no message or enum. Check that it is the right file.")
    files = {Path(name): text.encode() for name, text in emit_files(schema)}
    for name in files:
        _refuse_foreign(out, name)
    for folder in {folder for name in files for folder in name.parents}:
        if not (out / folder / "__init__.py").exists():
            files[folder / "__init__.py"] = f"# {MARK}.\n".encode()
    # An unchanged file keeps its time stamp, and with it Python's cached byte code.
    changed = [name for name, data in files.items() if not (out / name).exists() or (out / name).read_bytes() != data]
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".protocov-", dir=out) as staging:
        for index, name in enumerate(changed):
            Path(staging, str(index)).write_bytes(files[name])
        for index, name in enumerate(changed):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(Path(staging, str(index)), out / name)


def _refuse_foreign(out: Path, name: Path) -> None:
    target = out / name
    in_the_way = [out / folder for folder in name.parents if (out / folder).is_file()]
    if target.is_dir() or (target.exists() and not is_generated(target)):
        in_the_way.append(target)
    if in_the_way:
        raise SchemaError(
            f"{in_the_way[0]} exists and protocov did not write it, so nothing was generated. "
            "Move it, or choose another --out."
        )
