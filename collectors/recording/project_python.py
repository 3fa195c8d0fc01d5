"""Has the project's source parsed by the Python that ran it, since protocov's own may be older.

The statements and branches of a file also depend on the version. Where the two are the same, no process is started.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from typing import ParamSpec, TypeVar

from protocov.collectors.probe.children import SESSION_VARIABLE
from protocov.collectors.recording.lending import lent_environment

_P = ParamSpec("_P")
_T = TypeVar("_T")


class ProjectPython:
    def __init__(self, executable: str, version: tuple[int, int]) -> None:
        self._executable = executable if version != sys.version_info[:2] else ""
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """Calls a function whose module imports only the standard library, coverage.py and protocov.

        Neither its arguments nor its result may hold a `Path`, whose pickle from Python 3.13 no older one reads.
        If that Python is gone, as a temporary environment's may be by now, ours calls the function.
        """
        if self._executable:
            try:
                process = self._process = self._process or self._start()
                assert process.stdin and process.stdout
                pickle.dump((function, args, kwargs), process.stdin)
                process.stdin.flush()
                result: _T
                result, error = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.close()
            else:
                if error:
                    raise error
                return result
        return function(*args, **kwargs)

    def close(self) -> None:
        self._executable = ""
        if self._process:
            with suppress(OSError):
                self._process.communicate()
            self._process = None

    def _start(self) -> subprocess.Popen[bytes]:
        """Starts it with our coverage.py, whose report we know. The project's may be years older, or missing."""
        coverage = find_spec("coverage")
        return subprocess.Popen(
            [self._executable, "-B", "-P", "-m", __name__, str(coverage and coverage.origin)],
            env={**os.environ, **lent_environment(), SESSION_VARIABLE: ""},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )


def _serve(coverage_file: str) -> None:
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    for name in [name for name in sys.modules if name.partition(".")[0] == "coverage"]:  # a .pth file may import it
        del sys.modules[name]
    spec = spec_from_file_location("coverage", coverage_file)
    assert spec and spec.loader
    spec.loader.exec_module(sys.modules.setdefault("coverage", module_from_spec(spec)))
    while True:
        function, args, kwargs = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump((function(*args, **kwargs), None), replies)
        except Exception as error:
            pickle.dump((None, error), replies)
        replies.flush()


if __name__ == "__main__":
    with suppress(EOFError):
        _serve(sys.argv[1])
