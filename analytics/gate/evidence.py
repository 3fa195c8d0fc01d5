"""Says what evidence a run lacks for a baseline, and which command gets it."""

from __future__ import annotations

from collections.abc import Iterator

from protocov.analytics.findings.finding import Entry
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.listing import all_kinds, evidence_in
from protocov.analytics.gate.baseline import ANY_SOURCE, KNOWN, UNKNOWN, Baseline, Judged
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import COMMANDS, DESELECTED, OUTSIDE, SHARD, UNREAD, in_order, shard_names
from protocov.analytics.text import listing, plural_of

_NAMED = 3
_REWRITE = "rewrite the baseline with --update-baseline"


def lacks_for_baseline(index: RunIndex, baseline: Baseline, judged: Judged, unknown: list[Entry]) -> Iterator[str]:
    """Says what a run lacks for `judged`, the part of a baseline in question. `unknown` has its undecided entries."""
    run, needed = index.run, {kind for evidence in judged.values() for kind in evidence}
    yield from _lacking_kinds(run, judged)
    if "mutate" in needed and (why := why_sites_are_missing(run)):
        yield f"the baseline judges unasserted sites, and {why}"
    elif unknown:
        first = unknown[0]
        yield (
            f"nothing is known of {listing([each.name for each in unknown], _NAMED)}, which the baseline judges and "
            f"does not accept. {first.kind.when_unknown} Or {_REWRITE}, to accept that."
        )
    omitted = [each for each in run.scope.omissions if each.kind in needed]
    known = baseline.names(KNOWN)
    unread = sorted(
        what
        for kind, cause, what in omitted
        if cause == UNREAD and (what in known or not (baseline.is_old or f"{UNKNOWN} {kind} {what}" in baseline.lines))
    )
    if unread:
        yield f"it could not read {listing(unread, _NAMED)}. Fix what its notes name and record again, or {_REWRITE}."
    elif left := sorted(known.intersection(what for _, cause, what in omitted if cause == OUTSIDE) - index.present):
        yield (
            f"it did not look at {listing(left, _NAMED)}, which the baseline judges and the project still has. "
            f"Record it with the baseline's --source, --schema, --package or build tags, and from the same folder, "
            f"or {_REWRITE}."
        )


def lacks_of_reading(run: Run, kinds: set[str]) -> Iterator[str]:
    """Names the unreadable code of sources that are never traced, and so know nothing at all of it."""
    read = {kind for each in run.sources() if each.is_only_read for kind in each.recorded_by & kinds}
    if unread := sorted(what for kind, cause, what in run.scope.omissions if cause == UNREAD and kind in read):
        yield f"it could not read {listing(unread, _NAMED)}. Fix what its notes name, and record again."


def why_sites_are_missing(run: Run) -> str:
    """Returns the end of a sentence, or "" if the run has every site that the tests reach."""
    if shards := run.scope.omitted(SHARD):
        return f"it holds only {shard_names(shards)}. Join all the shards with `protocov combine`, and check that run."
    if run.scope.omitted(DESELECTED) and "mutate" in run.scope.kinds:
        return "it left tests out, so their sites are unknown. Run them all, or put a standing -k in pytest's addopts."
    return ""


def unjudged_kinds(run: Run, baseline: Baseline, only: set[str]) -> list[str]:
    """Returns the nouns of the kinds that the run can show, and that the baseline does not judge."""
    judges, kinds = baseline.judges(), all_kinds()
    shown = (key for key, evidence in evidence_in(run).items() if evidence & only)
    words = dict.fromkeys(
        word
        for word, source in shown
        if baseline.predates(kinds[word], source) or not (judges(word, source) or kinds[word].is_proof)
    )
    return [plural_of(kinds[word].noun) for word in words]


def _lacking_kinds(run: Run, judged: Judged) -> Iterator[str]:
    kinds, present = all_kinds(), evidence_in(run)

    def is_lacking(word: str, source: str) -> bool:
        if source == ANY_SOURCE:
            return not run.sources()
        has = present.get((word, source), frozenset())
        # What `audit` reads from compiled code, `import` reads too.
        return not (judged[word, source] & has or (has and judged[word, source] | has == {"audit", "import"}))

    lacking = grouped((key for key in sorted(judged) if is_lacking(*key)), lambda key: in_order(judged[key])[0])
    for kind in in_order(lacking):
        words = {word for word, _ in lacking[kind]}
        nouns = listing([plural_of(each.noun) for each in kinds.values() if each.word in words], _NAMED)
        if kind in run.scope.kinds:
            sources = listing(sorted({source for _, source in lacking[kind]}), _NAMED)
            yield (
                f"the baseline judges {nouns} of the source {sources}, which this run did not measure. Record it as "
                f"the baseline's run was recorded or, if that is gone for good, {_REWRITE}."
            )
        else:
            steps = " ".join(f"--only {each}" for each in in_order(run.scope.kinds))
            yield (
                f"the baseline judges {nouns}, which only `{kind}` can show. Record with `{COMMANDS[kind]}`, or judge "
                f"just what this run can show with `{steps}`."
            )
