"""Narrows the sites to a pull request's lines, or to one shard."""

from __future__ import annotations

import collections
import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from protocov.analytics.errors import InputError
from protocov.analytics.model.items import Site
from protocov.analytics.model.scope import SHARD, SINCE, Scope
from protocov.collectors.probe.project_files import is_test_path
from protocov.collectors.recording.sites import TracedSite

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_COMMENT = re.compile(r"#.*")
_DEFINITION = re.compile(r"@|(async +)?def |class ")
_HARMLESS_LINE = re.compile(r"assert\b|self\.assert|import |from ")
_TEST_MODULE = re.compile(r"(^|/)test[^/]*\.py$|_tests?\.py$")


class SiteSelection:
    """Chooses the sites to try. It is made before the tests run, so that a wrong option does not cost a run."""

    def __init__(self, since: str | None, shard: str | None, root: Path) -> None:
        given = {"--since": since, "--shard": shard}
        self.options = " ".join(f"{option} {value}" for option, value in given.items() if value is not None)
        self._since = since
        self._shard = Shard.parse(shard) if shard is not None else None
        self._changes = Changes(since, root) if since is not None else None

    def choose(self, sites: Sequence[TracedSite], scope: Scope) -> list[TracedSite]:
        """Returns the sites to try, and records in the sites and the scope why the others are left."""
        chosen = list(sites)
        if self._changes:
            for site in sites:
                if not self._changes.has_changed(site):
                    site.add_use("unchanged")
            # A baseline counts the sites that share a name, so one of them cannot be judged without the others.
            names = {_name(site) for site in sites if not site.is_unchanged or self._changes.has_weaker_test(site)}
            chosen = [site for site in sites if _name(site) in names]
            scope.omit("mutate", SINCE, [self._since] if self._since and len(chosen) < len(sites) else [])
        if self._shard and self._shard.of > 1:
            chosen = list(filter(self._shard.holds, chosen))
            scope.omit("mutate", SHARD, [f"{self._shard.number}/{self._shard.of}"])
        return chosen


def _name(site: Site) -> tuple[str, str, str]:
    return site.function, site.qualified, site.operation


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
        """Decides by the site alone, so that shards agree even if their clean runs do not."""
        name = f"{site.place} {site.qualified} {site.operation}"
        return crc32(name.encode(errors="replace")) % self.of == self.number - 1


class Changes:
    """Holds the lines that differ from where the branch left `reference`, whether they are committed or not."""

    def __init__(self, reference: str, root: Path) -> None:
        self._root = root
        self._reference = reference
        self._base = self._git("merge-base", "--end-of-options", reference, "HEAD").strip()
        self._tracked = set(self._git("ls-files", "-z", "--recurse-submodules").split("\0"))
        self._old_paths = self._changed_files()
        self._lines = cache(self._changed_lines)
        self._weaker_test_files: list[str] = []
        self._has_lost_tests = False
        for path, old_path in self._old_paths.items():
            if path.endswith(".py") and is_test_path(old_path):
                self._compare_tests(path)

    def has_changed(self, site: Site) -> bool:
        if site.path not in self._tracked:
            return True
        return site.path in self._old_paths and site.line in self._lines(site.path)

    def has_weaker_test(self, site: Site) -> bool:
        """Returns whether a test that may have asserted the site has changed in a way that could weaken it."""
        files = {f"/{test.partition('::')[0]}" for test in site.tests()}
        # Outside pytest, and in a shared fixture, the site's tests are not known by their files.
        is_unplaced = not files or not all(file.endswith(".py") for file in files)
        is_weaker = any(is_unplaced or f"/{path}".endswith(tuple(files)) for path in self._weaker_test_files)
        return self._has_lost_tests or is_weaker

    def _compare_tests(self, path: str) -> None:
        """Goes by words, so that moving or reformatting a test does not weaken it."""
        hunks = [each.splitlines()[1:] for each in _COMMENT.sub("", self._patch(path)).split("\n@@")[1:]]
        removed, added = (
            collections.Counter(re.findall(r"\w+", " ".join(_signed(sign, chain(*hunks))))) for sign in "-+"
        )
        lost, gained = removed - added, added - removed
        # A line that is added to a test can switch off its assertions, as `return` and `try` do.
        is_new = not self._git("ls-tree", self._base, "--", self._old_paths[path])
        is_weaker = lost or "xfail" in gained or (gained and not is_new and not all(map(_only_extends, hunks)))
        is_helper = not _TEST_MODULE.search(path)
        if (is_weaker and is_helper) or "def" in lost or any(word.startswith("skip") for word in gained):
            self._has_lost_tests = True  # nothing says which sites they reached
        elif is_weaker:
            self._weaker_test_files.append(path)

    def _changed_files(self) -> dict[str, str]:
        """Returns each changed file with the path that it had before."""
        words = iter(self._git("diff", "--name-status", "-z", "-M", "--relative", self._base, "--").split("\0")[:-1])
        changed = {}
        for status in words:
            old = next(words)
            changed[next(words) if status.startswith("R") else old] = old
        return changed

    def _changed_lines(self, path: str) -> set[int]:
        hunks = [(int(first), int(count or 1)) for first, count in _HUNK.findall(self._patch(path))]
        return {line for first, count in hunks for line in range(first, first + count)}

    def _patch(self, path: str) -> str:
        plain = ("-U0", "--inter-hunk-context=0", "-M", "--text", "--no-color", "--no-ext-diff", "--no-textconv")
        return self._git("diff", *plain, "--ignore-cr-at-eol", self._base, "--", self._old_paths[path], path)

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


def _signed(sign: str, lines: Iterable[str]) -> list[str]:
    return [line[1:].strip() for line in lines if line.startswith(sign) and line[1:].strip()]


def _only_extends(hunk: list[str]) -> bool:
    """Returns whether the hunk adds nothing but assertions and imports, and then whole definitions."""
    others = (line for line in _signed("+", hunk) if not _HARMLESS_LINE.match(line))
    return bool(_DEFINITION.match(next(others, "def ")))
