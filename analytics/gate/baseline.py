"""A baseline: the entries that are accepted, and the kinds of finding that it judges."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from protocov.analytics.findings.finding import KEY_ENDING, Entry, Finding, Kind
from protocov.analytics.findings.index import PROJECT, RunIndex
from protocov.analytics.findings.listing import all_kinds, evidence_in
from protocov.analytics.model.scope import SHARD, UNREAD

# Besides entries, it has a line for each thing that it knows of, and for each that could not be read.
KNOWN, UNKNOWN = "known", "unknown"
ANY_SOURCE = "*"
Judged = dict[tuple[str, str], frozenset[str]]  # by a kind's word and a source, the kinds of evidence that show it


@dataclass
class Baseline:
    lines: set[str] = field(default_factory=set)
    judged: Judged = field(default_factory=dict)
    is_old: bool = False  # in a format that did not list what was unknown

    def names(self, word: str) -> set[str]:
        return {line.split(" ", 2)[2] for line in self.lines if line.startswith(f"{word} ")}

    def predates(self, kind: Kind, source: str) -> bool:
        """Tells if it judges the kind that this one extends, and was written before protocov looked for this one."""
        return (kind.extends, source) in self.judged and (kind.word, source) not in self.judged

    def judges(self) -> Callable[[str, str], bool]:
        """Returns whether it judges a kind in a source. A source that is new to it is judged on all its kinds."""
        words, sources = {word for word, _ in self.judged}, {source for _, source in self.judged}
        return lambda word, source: (word, source) in self.judged or (source not in sources and word in words)


def baseline_of(
    index: RunIndex, findings: list[Finding], previous: Baseline | None = None, only: Iterable[str] = ()
) -> Baseline:
    """Returns one that accepts the run. What the run cannot tell, or `only` leaves out, stays as `previous` had it."""
    run, kinds, previous = index.run, all_kinds(), previous or Baseline()
    used = set(only) or run.scope.kinds
    judged = {
        (word, source): evidence
        for (word, source), evidence in evidence_in(run).items()
        if evidence & used
        and kinds[word].can_be_accepted
        and not (run.scope.inferred and kinds[word].is_judged_if_known)
    }
    kept = {key: evidence for key, evidence in previous.judged.items() if not evidence & used and key not in judged}
    kept.pop(("field", ANY_SOURCE), None)
    kept_sections = {*kept, *((KNOWN, source) for _, source in kept)} - {(KNOWN, source) for _, source in judged}
    kept_sections |= {(UNKNOWN, kind) for evidence in kept.values() for kind in evidence}
    lines = {line for line in previous.lines if _section(line) in kept_sections}
    for finding in findings:
        own = [entry.line for entry in finding.entries if (entry.kind.word, entry.source) in judged]
        # The key stands for the first entry too.
        lines.update([finding.key, *own[1:]] if own[:1] == [finding.entries[0].line] else own)
    lines -= {KEY_ENDING.sub("", line) for line in lines if line.endswith(")") and KEY_ENDING.search(line)}
    # What can never be tried must be accepted, or no run could pass. What another run may try must not.
    accepts_unknown = not (run.scope.omitted(SHARD) or run.info.interrupted or run.info.exit_code)
    for entry in unknown_entries(index):
        is_accepted = entry.line in previous.lines or (accepts_unknown and not entry.is_minor)
        lines.update([entry.line] if is_accepted and (entry.kind.word, entry.source) in judged else ())
    sources = {source for _, source in judged}
    lines.update(f"{KNOWN} {source} {name}" for source, name in index.subjects() if source in sources)
    lines.update(
        f"{UNKNOWN} {kind} {what}" for kind, cause, what in run.scope.omissions if cause == UNREAD and kind in used
    )
    return Baseline(lines, kept | judged, is_old=run.scope.inferred)


def unknown_entries(index: RunIndex) -> list[Entry]:
    return [entry for kind in all_kinds().values() for entry in kind.unknown(index)]


class Subtraction:
    """Takes a baseline from a run's findings. With `strict`, each generated method of a new field is judged."""

    def __init__(self, baseline: Baseline, index: RunIndex, findings: list[Finding], strict: bool = False) -> None:
        self._index, self._findings, self._strict = index, findings, strict
        self._keys = baseline.lines
        self._accepted = {KEY_ENDING.sub("", line) if line.endswith(")") else line for line in baseline.lines}
        self._entry_lines = {entry.line for finding in findings for entry in finding.entries}
        self._unneeded = self._accepted - self._entry_lines - {entry.line for entry in unknown_entries(index)}
        self._accepted.update(f"{KNOWN} {PROJECT} {name}" for name in baseline.names(KNOWN))
        if baseline.is_old:  # it names a field or a message only through what that has untested
            entries = (entry for finding in findings for entry in finding.entries if entry.comes_with)
            self._accepted |= {f"{KNOWN} {e.source} {e.comes_with[0]}" for e in entries if e.line in self._accepted}
        self._vacant = collections.Counter(self._vacated())

    def accepts(self, entry: Entry) -> bool:
        is_listed = entry.line in self._accepted or not self._accepted.isdisjoint(entry.excuses)
        return is_listed and entry.kind.can_be_accepted

    def knows(self, source: str, name: str) -> bool:
        return f"{KNOWN} {source} {name}" in self._accepted

    def comes_with_something_new(self, entry: Entry) -> bool:
        is_strict = self._strict and entry.kind.heeds_strict
        return not is_strict and not all(self.knows(entry.source, name) for name in entry.comes_with)

    def remainder(self, is_judged: Callable[[Entry], bool]) -> Iterator[tuple[Finding, list[Entry]]]:
        """Yields each finding that has entries which are judged and not accepted, with those. None comes twice."""
        seen: set[str] = set()
        for finding in self._findings:
            fresh = [each for each in finding.entries if not self.accepts(each) and each.line not in seen]
            seen.update(each.line for each in fresh)
            if not fresh or (finding.key in self._keys and finding.kind.can_be_accepted):
                continue
            if left := [each for each in fresh if is_judged(each) and not self._takes_vacancy(each)]:
                yield finding, left

    def unneeded(self, judged: Iterable[tuple[str, str]]) -> int:
        """Returns how many lines of these kinds and sources accept something that the run shows to be gone."""
        sections = set(judged)
        return sum(_section(line) in sections for line in self._unneeded)

    def _vacated(self) -> Iterator[tuple[str, str, str]]:
        """Yields the lines whose function or module is gone. Each may have moved, and accepts one like it elsewhere."""
        kinds = all_kinds()
        for word, source, name in (line.split(" ", 2) for line in self._unneeded):
            match = word in kinds and (pattern := kinds[word].movable) and pattern.fullmatch(name)
            if match and match["home"] not in self._index.present and match["home"] not in self._index.unmeasured:
                yield word, source, match["what"]

    def _takes_vacancy(self, entry: Entry) -> bool:
        match = self._vacant and entry.kind.movable and entry.kind.movable.fullmatch(entry.name)
        # A method that the baseline knows, or that was generated for a field, has not moved.
        if not match or entry.comes_with or self.knows(entry.source, entry.name):
            return False
        vacancy = entry.kind.word, entry.source, match["what"]
        self._vacant[vacancy] -= 1
        return self._vacant[vacancy] >= 0


def _section(line: str) -> tuple[str, str]:
    word, source, _ = line.split(" ", 2)
    return word, source
