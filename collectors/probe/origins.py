"""Tells from the call stack whose code touched a field."""

from __future__ import annotations

import os
import sys
from pathlib import PurePath
from types import FrameType

APPLICATION = "application"
TESTS = "tests"
INTERNAL = ""  # protobuf's, ours or pytest's: nobody's use of a field
_HELPER = "helper"  # acts for its caller, as `Timestamp.FromDatetime` does

RUNTIME_FILE = "_protocov_runtime.py"
_HELPER_FILES = frozenset(
    ("well_known_types", "field_mask", "any", "duration", "timestamp", "proto", "proto_json", "proto_text")
)
_TEST_FOLDERS = frozenset(("test", "tests", "testing"))
_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep

project_root = ""
_by_file: dict[str, str] = {}


def caller_origin() -> str:
    """The origin of whatever called the hook that calls this."""
    frame = sys._getframe(1).f_back
    while frame:
        code = frame.f_code
        origin = _by_file.get(code.co_filename)
        if origin is None:
            origin = _by_file[code.co_filename] = _classify(code.co_filename)
        if origin is not _HELPER:
            return origin
        if code.co_name == "_MergeMessage":  # FieldMask copying one message into another
            return INTERNAL
        frame = frame.f_back
    return APPLICATION  # called from C, as gRPC's threads do


def outside_protobuf(frame: FrameType | None) -> FrameType | None:
    while frame and (
        _is_protobuf(PurePath(frame.f_code.co_filename)) or frame.f_code.co_filename.startswith(_OUR_FOLDER)
    ):
        frame = frame.f_back
    return frame


def is_installed(path: PurePath) -> bool:
    return "site-packages" in path.parts or "dist-packages" in path.parts


def _is_protobuf(path: PurePath) -> bool:
    return "/google/protobuf/" in path.as_posix()


def _classify(filename: str) -> str:
    path = PurePath(os.path.abspath(filename))
    if "_collections_abc" in filename:
        return _HELPER
    if _is_protobuf(path):
        return _HELPER if path.stem in _HELPER_FILES else INTERNAL
    if filename.startswith(_OUR_FOLDER) or path.name == RUNTIME_FILE or "_pytest" in path.parts:
        return INTERNAL
    real = PurePath(os.path.realpath(path))
    folders = real.relative_to(project_root).parts[:-1] if real.is_relative_to(project_root) else real.parts[-2:-1]
    named_as_test = path.stem.startswith("test_") or path.stem.endswith(("_test", "_tests"))
    if named_as_test or path.stem in ("conftest", "test", "tests") or _TEST_FOLDERS.intersection(folders):
        return TESTS
    return APPLICATION
