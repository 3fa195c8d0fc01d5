"""Follows the program into a child that it starts with an environment of its own making.

tox may run on an older Python than the tests do, so this module also works on Python 3.9.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from protocov.collectors.probe.unmocked import io, os

SESSION_VARIABLE = "PROTOCOV_SESSION"
TEST_VARIABLE = "PROTOCOV_TEST"
BOOT_FOLDER = os.path.join(os.path.dirname(__file__), "boot")
_ADDED_VARIABLE = "PROTOCOV_ADDED"
# These clean the environment for commands of any kind, and hold no test that could notice what we add.
_TASK_RUNNERS = ("tox", "nox")


def follow(subprocess: Any, session: str, current_test: Callable[[], str]) -> None:
    # Below `Popen.__init__`, which a test's subclass or mock may replace, and with every argument in its place.
    original = subprocess.Popen._execute_child

    @functools.wraps(original)
    def execute_child(self: Any, *arguments: Any) -> Any:
        args, executable, preexec_fn, close_fds, pass_fds, cwd, env, *rest = arguments
        # Whatever is wrong with the arguments is for `subprocess` to report.
        with suppress(Exception):
            program = executable or (args if isinstance(args, (str, bytes, os.PathLike)) else args[0])
            env = _with_session(env, os.fsdecode(program), os.fsdecode(cwd or ""), session, current_test())
        return original(self, args, executable, preexec_fn, close_fds, pass_fds, cwd, env, *rest)

    subprocess.Popen._execute_child = execute_child


def hide_added_variables() -> None:
    """Gives the program the `os.environ` that its parent asked for. Its own children still inherit ours."""
    for name in os.environ.pop(_ADDED_VARIABLE, "").split():
        value = os.environ.pop(name, "")
        if value.startswith(BOOT_FOLDER + os.pathsep):
            os.environ[name] = value.removeprefix(BOOT_FOLDER + os.pathsep)
        os.putenv(name, value)


def _with_session(given: Mapping[Any, Any] | None, program: str, folder: str, session: str, test: str) -> Any:
    env = {os.fsdecode(name): os.fsdecode(value) for name, value in (os.environ if given is None else given).items()}
    if env.get(SESSION_VARIABLE, session) != session:  # another session's, or emptied to leave the child unmeasured
        return given
    added = {name: value for name, value in ((SESSION_VARIABLE, session), (TEST_VARIABLE, test)) if name not in env}
    if env.get("PYTHONPATH", "").split(os.pathsep)[0] != BOOT_FOLDER:
        added["PYTHONPATH"] = BOOT_FOLDER + (os.pathsep + env["PYTHONPATH"] if env.get("PYTHONPATH") else "")
    if not added:
        return given
    if any(name in sys.modules for name in _TASK_RUNNERS):
        return {**env, **added}
    if SESSION_VARIABLE in env or _is_python(program, folder, env.get("PATH", os.defpath)):
        return {**env, **added, _ADDED_VARIABLE: " ".join(added)}
    return given


def _is_python(program: str, folder: str, search_path: str) -> bool:
    if os.path.basename(program).lower().startswith(("python", "pypy", "pytest")):
        return True
    for directory in [""] if os.path.dirname(program) else search_path.split(os.pathsep):
        path = os.path.join(folder, directory, program)
        if os.path.isfile(path):
            with io.FileIO(path) as file:
                first_lines = file.read(512).split(b"\n")[:2]
            # Where the path is long, installers start with `#!/bin/sh` and name Python on the second line.
            return first_lines[0].startswith(b"#!") and any(b"python" in line for line in first_lines)
    return False
