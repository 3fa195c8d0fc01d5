"""Keeps the system as it was when the probe started, for use while a test has mocked or faked it.

`from protocov.collectors.probe.unmocked import os` stands in for `import os`. The copies are no modules, because
pyfakefs and freezegun replace those wherever they find them.
"""

from __future__ import annotations

import genericpath
import io
import os
import sys
from types import FunctionType, SimpleNamespace
from typing import TYPE_CHECKING

if sys.platform != "win32":
    import fcntl

__all__ = ["fcntl", "io", "os", "read_bytes"]

# A type checker takes the copies for the modules themselves.
if not TYPE_CHECKING:

    def _copy(module, **replaced):
        """Its functions call each other's copies, as `os.path.realpath` calls `os.lstat`."""
        copy = SimpleNamespace(**{**vars(module), **replaced})
        for name, value in vars(module).items():
            if isinstance(value, FunctionType) and value.__globals__ is vars(module):
                function = FunctionType(value.__code__, vars(copy), name, value.__defaults__, value.__closure__)
                function.__kwdefaults__ = value.__kwdefaults__
                setattr(copy, name, function)
        return copy

    fcntl = None if sys.platform == "win32" else _copy(fcntl)
    io = _copy(io)
    os = _copy(os)
    _generic = _copy(genericpath, os=os)
    os.path = _copy(os.path, os=os, isfile=_generic.isfile, isdir=_generic.isdir, exists=_generic.exists)


def read_bytes(path: str) -> bytes:
    with io.FileIO(path) as file:
        return file.readall()
