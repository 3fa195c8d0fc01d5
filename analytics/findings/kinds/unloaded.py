"""What the project declares and no test loads. Without this, deleting a module's only test would raise the coverage."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind
from protocov.analytics.findings.index import PROJECT, RunIndex
from protocov.analytics.measure.names import one_line
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Place
from protocov.analytics.model.run import Unloaded
from protocov.analytics.text import plural

UNLOADED = Kind(
    word="unloaded",
    noun="unloaded declaration",
    thing="message",
    heading=Heading(112, "message", "Schemas that no test loads", items="inline"),
    evidence=lambda run: {PROJECT: frozenset({"run"})},
    complaint="{name} is never loaded",
    remedy="Use its classes in a test, generating them if need be, or exclude it with a reason.",
    is_judged_if_known=True,
)
KINDS = (UNLOADED,)


def find(index: RunIndex) -> Iterator[Finding]:
    if index.operations or not index.run.unloaded:
        return
    measured = {message.name for message in index.run.messages()}
    owners = measured | {item.owner for item in index.run.items()}
    for path, declared in grouped(index.run.unloaded, lambda each: each.path).items():
        messages = {each.owner for each in declared if not each.member}
        is_module = not path.endswith(".proto")
        is_stale = not is_module and any(each.owner in owners for each in declared)
        names = [each.qualified for each in declared if not (each.member and each.owner in messages)]
        yield Finding(
            heading=UNLOADED.heading,
            source=None,
            name=path,
            problem="never imported" if is_module else f"no loaded class has {plural(len(names), 'declaration')}",
            list_entries=partial(_entries, declared, measured, owners),
            place=Place(path, min(each.line for each in declared)),
            items=names,
            weight=(is_stale, len(declared)),
            # A project may keep schemas for other languages, and copies of a module that is loaded.
            is_folded=not is_stale and (not is_module or messages <= measured),
        )


def _entries(declared: list[Unloaded], measured: set[str], owners: set[str]) -> Iterator[Entry]:
    declared = sorted(declared, key=lambda each: bool(each.member))
    # A .proto file with no classes at all counts only while it is new: it may be for another language.
    first = declared[0].qualified
    is_foreign = owners.isdisjoint(each.owner for each in declared)
    without_classes = (f"known {PROJECT} {first}", UNLOADED.line(PROJECT, first)) if is_foreign else ()
    for each in declared:
        name, place = each.qualified, Place(each.path, each.line)
        entry = Entry(UNLOADED, PROJECT, name, name, home=each.owner, place=place)
        if name in measured:  # a copy, which counts only if tests have loaded it before
            name = one_line(f"{name}@{each.path}")
            yield entry._replace(name=name, about=name, comes_with=(name,))
        elif each.path.endswith(".proto"):
            yield entry._replace(excuses=without_classes)
        else:
            yield entry
