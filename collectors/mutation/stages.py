"""Tells what a process is doing while no test is running. The tests that depend on that stage may notice a site in it.

A stage is the name of a shared fixture, COLLECTING and the name of a test file, or UNKNOWN.
"""

from __future__ import annotations

from sys import _getframe
from types import FrameType

from protocov.collectors.probe import journal
from protocov.collectors.probe.fields import links
from protocov.collectors.probe.project_files import project_path
from protocov.collectors.probe.unmocked import os

COLLECTING = "collecting "
UNKNOWN = "*"
_VARIABLE = "PROTOCOV_STAGE"  # for a process that a fixture starts

entered = os.environ.get(_VARIABLE, "")
_test_file = ""


def enter(stage: str, test_file: str = "") -> None:
    global entered, _test_file
    links.confirm_all()
    entered, _test_file = stage, test_file
    if journal.TEST_VARIABLE in os.environ:
        os.environ[_VARIABLE] = UNKNOWN if test_file else stage


def current() -> str:
    if _test_file and _importing() not in (None, project_path(_test_file)):
        return UNKNOWN  # it only happens to be the first that imports this module
    return entered or UNKNOWN


def _importing() -> str | None:
    """Returns the project's module whose body is running."""
    frame: FrameType | None = _getframe()
    while frame and not (frame.f_code.co_name == "<module>" and project_path(frame.f_code.co_filename)):
        frame = frame.f_back
    return project_path(frame.f_code.co_filename) if frame else None
