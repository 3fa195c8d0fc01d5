"""Lends our own modules, and none of our dependencies, to a Python that does not have protocov."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

# Holds a `sitecustomize`, which Python imports as it starts, and nothing that could shadow a project's modules.
from protocov.collectors.probe.children import BOOT_FOLDER

_IGNORES_ENVIRONMENT = re.compile(rb"#!(\S*python[\d.]*) (-s?Es?)\r?\n")


def lent_environment() -> dict[str, str]:
    """Returns the variables that let any Python import `protocov.collectors` and `protocov.codegen`."""
    others = os.environ.get("PYTHONPATH", "")
    return {"PYTHONPATH": BOOT_FOLDER + os.pathsep + others if others else BOOT_FOLDER}


def lent_command(command: list[str]) -> list[str]:
    """Returns the command, changed so that it gets the probe where `lent_environment` alone would not bring it."""
    if os.path.basename(command[0]) == "env":
        return [word.replace("=", f"={BOOT_FOLDER}{os.pathsep}", 1) if _sets_path(word) else word for word in command]
    script = shutil.which(command[0])
    if script and os.access(script, os.R_OK):
        with open(script, "rb") as file:
            # pipx installs every script this way, tox's too.
            if match := _IGNORES_ENVIRONMENT.match(file.readline(512)):
                launcher = os.path.join(BOOT_FOLDER, "_protocov_boot.py")
                return [*map(os.fsdecode, match.groups()), launcher, script, *command[1:]]
    return command


def invite_installed(session: Path) -> None:
    """An installed protocov of any version reads this file, so its Python is measured even without our PYTHONPATH."""
    (session / "boot.pth").write_text(f"import sys; sys.path.insert(0, {BOOT_FOLDER!a})\n")


def _sets_path(word: str) -> bool:
    return word.startswith("PYTHONPATH=") and word != "PYTHONPATH="
