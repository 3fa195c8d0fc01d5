"""Lends our own modules, and none of our dependencies, to a Python that does not have protocov."""

from __future__ import annotations

import os
from pathlib import Path

# Holds a `sitecustomize`, which Python imports as it starts, and nothing else that could shadow a project's modules.
_BOOT_FOLDER = str(Path(__file__).parents[1] / "probe" / "boot")


def lent_environment() -> dict[str, str]:
    """The variables that make `protocov.collectors` and `protocov.codegen.descriptors` importable in any Python."""
    others = os.environ.get("PYTHONPATH", "")
    return {"PYTHONPATH": _BOOT_FOLDER + os.pathsep + others if others else _BOOT_FOLDER}


def invite_installed(session: Path) -> None:
    """An installed protocov of any version reads this file, so its Python is measured even without our PYTHONPATH."""
    (session / "boot.pth").write_text(f"import sys; sys.path.insert(0, {_BOOT_FOLDER!a})\n")
