"""Narrows the sites to a pull request's lines, or to one shard."""

from __future__ import annotations

import os
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from protocov.analytics.errors import InputError
from protocov.analytics.model.items import Site

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Selection:
    """Made before the tests run, so that a wrong option does not cost a run."""

    def __init__(self, since: str | None, shard: str | None, root: Path) -> None:
        given = {"--since": since, "--shard": shard}
        self.options = " ".join(f"{option} {value}" for option, value in given.items() if value is not None)
        self._filters: list[Shard | Changes] = []
        if shard is not None:
            self._filters.append(Shard.parse(shard))
        if since is not None:
            self._filters.append(Changes(since, root))

    def holds(self, site: Site) -> bool:
        return all(each.holds(site) for each in self._filters)


class Shard(NamedTuple):
    number: int
    of: int

    @classmethod
    def parse(cls, text: str) -> Shard:
        match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(f"--shard {text}: give the shard's number and how many there are, from 1/4 to 4/4.")
        return cls(int(match[1]), int(match[2]))

    def holds(self, site: Site) -> bool:
        """By the site alone, so that shards agree even if their clean runs do not."""
        name = f"{site.place} {site.qualified} {site.operation}"
        return crc32(name.encode(errors="replace")) % self.of == self.number - 1


class Changes:
    """The lines that differ from where the branch left `reference`, whether they are committed or not."""

    def __init__(self, reference: str, root: Path) -> None:
        self._root = root
        self._reference = reference
        self._base = self._git("merge-base", "--end-of-options", reference, "HEAD").strip()
        self._tracked = set(self._git("ls-files", "-z", "--recurse-submodules").split("\0"))
        self._old_paths = self._changed_files()
        self._lines = cache(self._changed_lines)

    def holds(self, site: Site) -> bool:
        if site.path not in self._tracked:
            return True
        return site.path in self._old_paths and site.line in self._lines(site.path)

    def _changed_files(self) -> dict[str, str]:
        """Each with the path that it had before."""
        words = iter(self._git("diff", "--name-status", "-z", "-M", "--relative", self._base, "--").split("\0")[:-1])
        changed = {}
        for status in words:
            old = next(words)
            changed[next(words) if status.startswith("R") else old] = old
        return changed

    def _changed_lines(self, path: str) -> set[int]:
        plain = ("-U0", "--inter-hunk-context=0", "-M", "--text", "--no-color", "--no-ext-diff", "--no-textconv")
        patch = self._git("diff", *plain, "--ignore-cr-at-eol", self._base, "--", self._old_paths[path], path)
        hunks = [(int(first), int(count or 1)) for first, count in _HUNK.findall(patch)]
        return {line for first, count in hunks for line in range(first, first + count)}

    def _git(self, *arguments: str) -> str:
        try:
            result = subprocess.run(["git", "--literal-pathspecs", *arguments], cwd=self._root, capture_output=True)
        except OSError as error:
            raise InputError(f"--since needs git, which cannot be run: {error.strerror}.") from error
        if result.returncode:
            cause = os.fsdecode(result.stderr).strip().partition("\n")[0] or "it shares no commit with HEAD"
            raise InputError(
                f"--since {self._reference}: {cause.removeprefix('fatal: ').rstrip('.')}. Name a branch or commit of "
                "this repository. In CI, check out with its history (fetch-depth: 0)."
            )
        return os.fsdecode(result.stdout)
