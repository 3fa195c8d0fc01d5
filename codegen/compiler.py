"""Compiles .proto files with buf, which wants them all below one root."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from protocov.codegen.compile_errors import explain
from protocov.codegen.errors import SchemaError
from protocov.codegen.leniency import text_for_buf
from protocov.codegen.model import WELL_KNOWN_FILES
from protocov.codegen.stubs import stub_source


def compile_files(
    sources: Mapping[str, Path], compiled: Mapping[str, FileDescriptorProto]
) -> list[FileDescriptorProto]:
    """Compiles `sources`, keyed by import name. They may import the files in `compiled`."""
    with tempfile.TemporaryDirectory(prefix="protocov-") as scratch:
        root = Path(scratch)
        for name in {*sources, *(compiled.keys() - WELL_KNOWN_FILES)}:
            staged = root / name
            staged.parent.mkdir(parents=True, exist_ok=True)
            if name in sources:
                staged.write_bytes(text_for_buf(sources[name].read_bytes()))
            else:
                staged.write_text(stub_source(compiled[name]), encoding="utf-8")
        (root / "buf.yaml").write_text("version: v2\n")
        result = run_buf(root, "build", "--as-file-descriptor-set", "--error-format=json", "-o", "-#format=binpb")
    if result.returncode:
        output = (result.stderr + result.stdout).decode(errors="replace")
        raise SchemaError(explain(output, sources, {*sources, *compiled}))
    return list(FileDescriptorSet.FromString(result.stdout).file)


def run_buf(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    with tempfile.TemporaryDirectory(prefix="protocov-") as cache:
        environment = {**os.environ, "BUF_CACHE_DIR": cache}
        return subprocess.run([_buf(), *arguments], cwd=folder, capture_output=True, env=environment)


def _buf() -> str:
    from importlib import metadata  # slow to import, and `run` seldom compiles

    # The folder of scripts need not be on PATH, so ask the package where it put the program.
    files = metadata.files("buf-bin") or []
    return next(str(file.locate()) for file in files if file.name in ("buf", "buf.exe"))
