"""Tells which commit a run measured."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from protocov.analytics.model.run import RunInfo
from protocov.collectors.probe.secrets import masked_command


def run_info(command: list[str], root: Path, label: str | None = None) -> RunInfo:
    branch = _git(root, "symbolic-ref", "--short", "HEAD")
    return RunInfo(
        command=masked_command(map(_text, command)),
        commit=_git(root, "rev-parse", "--verify", "HEAD"),
        # CI services check out a bare commit, and name the branch here.
        branch=branch or os.environ.get("GITHUB_HEAD_REF") or os.environ.get("CI_COMMIT_REF_NAME") or None,
        label=label and _text(label),
    )


def _text(argument: str) -> str:
    return os.fsencode(argument).decode(errors="replace")


def _git(root: Path, *arguments: str) -> str | None:
    if not shutil.which("git"):
        return None
    result = subprocess.run(["git", *arguments], cwd=root, capture_output=True, encoding="utf-8", errors="replace")
    return result.stdout.strip() if result.returncode == 0 else None
