"""The ranked gaps: where each is in the project's code, and what test would close it."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.exports.gap_lists import NO_GAPS
from protocov.analytics.measure.gap_ranking import KINDS, by_function, find_gaps
from protocov.analytics.measure.gaps import (
    Gap,
    LostData,
    UnseenValues,
    UntestedField,
    UntestedMethods,
    UntestedRpc,
    UnusedMessages,
    WeakSite,
)
from protocov.analytics.measure.rollups import grouped, measured_nothing
from protocov.analytics.model.facts import OPERATIONS
from protocov.analytics.suggest import problems
from protocov.dashboard.page import Page, Request
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters, without_parameters

_OF_EACH_KIND, _OF_ONE_KIND = 10, 100


class ShownGap(NamedTuple):
    gap: Gap
    link: str
    problem: str
    items: list[str]
    advice: str
    call: str


class _Section(NamedTuple):
    title: str
    found: int
    functions: list[list[ShownGap]]  # a gap that is in no function stands alone
    more: int
    more_link: str


def gaps(request: Request) -> Page:
    operation, kind = request.query.get("operation"), request.query.get("kind")
    found = find_gaps(request.view.run, operations=[operation]) if operation else request.view.gaps
    found = [gap for gap in found if not kind or gap.kind == kind]
    if request.words:
        searched = request.view.kept(_searched_by_gap)
        found = [gap for gap in found if request.finds(searched.get(gap) or _searched(gap))]
    # What is asked for by name is not folded away. The static report holds them all, and the browser folds them.
    is_unfolded = request.query.get("all") or request.words or request.is_static
    listed = found if is_unfolded else [gap for gap in found if not gap.is_folded]
    sections = [_section(request, name, group) for name, group in grouped(listed, lambda gap: gap.kind).items()]
    main = request.render(
        "gaps",
        sections=sections,
        searched=_searched,
        folded=len(found) - len(listed),
        no_gaps="" if request.view.gaps else no_gaps(request.view),
    )
    present = {gap.kind for gap in request.view.gaps}
    kinds = [(name, title) for name, title in KINDS.items() if name in present or name == kind]
    has_folded = any(gap.is_folded for gap in request.view.gaps)
    top = request.render("gap_filters", kinds=kinds, operations=OPERATIONS, has_folded=has_folded)
    return Page("Gaps", main, top=top)


def no_gaps(view: RunView) -> str:
    return "Nothing was measured." if measured_nothing(view.run) else NO_GAPS


def shown(request: Request, gap: Gap, call: str) -> ShownGap:
    """What the filter found is listed first, so that the reader sees why the gap is here."""
    items = problems.items(gap) if gap.kind != "message" else []
    if request.words:
        items.sort(key=lambda name: -sum(word in letters(without_parameters(name)) for word in request.words))
    return ShownGap(gap, _link(request, gap), problems.problem(gap), items, problems.advice(gap), call)


def _section(request: Request, kind: str, group: list[Gap]) -> _Section:
    is_alone = bool(request.query.get("kind"))
    size = len(group) if request.is_static else _OF_ONE_KIND if is_alone else _OF_EACH_KIND
    page = min(max(1, request.number("page", 1)), -(-len(group) // size)) if is_alone else 1
    chosen = group[size * (page - 1) : size * page]
    # Calls take long to write, and those for all of a package's messages would fill the page.
    with_calls = {gap for gap in chosen[:_OF_ONE_KIND] if kind != "package" and not problems.advice(gap)}
    functions = [
        [shown(request, gap, request.view.snippets.whole(gap) if gap in with_calls else "") for gap in together]
        for together in by_function(chosen)
    ]
    more_link = request.again(kind=kind, page=page + 1 if is_alone else "")
    return _Section(KINDS[kind], len(group), functions, max(0, len(group) - size * page), more_link)


def _searched_by_gap(view: RunView) -> dict[Gap, str]:
    return {gap: _searched(gap) for gap in view.gaps}


def _searched(gap: Gap) -> str:
    inside = [without_parameters(name) for name in problems.items(gap)]
    if isinstance(gap, UnusedMessages):
        inside += [field.qualified for message in gap.messages for field in message.fields]
    return letters(gap.subject, gap.function, *(each.path for each in gap.sites[:1]), *inside)


def _link(request: Request, gap: Gap) -> str:
    match gap:
        case LostData(finding=finding):
            return request.finding_link(finding) or request.link("roundtrips")
        case UntestedMethods(owner=owner):
            return request.class_link(owner)
        case UntestedField(field=field) | WeakSite(field=field):
            return request.item_link(field)
        case UnseenValues(unseen=unseen):
            return request.enum_link(unseen[0])
        case UntestedRpc(rpc=rpc):
            return request.item_link(rpc)
        case UnusedMessages(messages=[message]):
            return request.link("messages", request.view.message_key_of[message])
    return request.link("messages", q=gap.subject, untested=1)
