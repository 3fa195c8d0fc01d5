"""Shows the ranked gaps: where each is in the project's code, and what test would close it."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.exports.gap_lists import NO_GAPS
from protocov.analytics.findings.finding import Finding, Heading
from protocov.analytics.findings.index import RunIndex
from protocov.analytics.findings.listing import by_function, find_all
from protocov.analytics.measure.rollups import grouped, measured_nothing
from protocov.analytics.model.code import Class
from protocov.analytics.model.items import EnumValue, Item, Message
from protocov.analytics.model.verdicts import Difference
from protocov.dashboard.page import Control, Page, PageRequest
from protocov.dashboard.pages.code import ANY_OPERATION
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters, without_parameters

_OF_EACH_KIND, _OF_ONE_KIND = 10, 100


class ShownGap(NamedTuple):
    gap: Finding
    link: str
    items: list[str]
    call: str


class _GapsOfAKind(NamedTuple):
    title: str
    found: int
    functions: list[list[ShownGap]]  # a gap that is in no function stands alone
    more: int
    more_link: str


def gaps(request: PageRequest) -> Page:
    operation, kind = request.query.get("operation"), request.query.get("kind")
    found = find_all(RunIndex(request.view.run, [operation])) if operation else request.view.gaps
    found = [gap for gap in found if not kind or gap.heading.kind == kind]
    if request.words:
        searched = request.view.kept(_searched_by_gap)
        found = [gap for gap in found if request.finds(searched.get(gap) or _searched(gap))]
    # What is asked for by name is not folded away. The static report holds them all, and the browser folds them.
    is_unfolded = request.query.get("all") or request.words or request.is_static
    listed = found if is_unfolded else [gap for gap in found if not gap.is_folded]
    sections = [_section(request, name, group) for name, group in grouped(listed, lambda gap: gap.heading).items()]
    main = request.render(
        "gaps",
        sections=sections,
        searched=_searched,
        folded=len(found) - len(listed),
        no_gaps="" if request.view.gaps else no_gaps(request.view),
    )
    # Where two headings list one kind, the first names it.
    titles = {gap.heading.kind: gap.heading.title for gap in reversed(request.view.gaps)}
    kinds = {name: titles[name] for name in dict.fromkeys(gap.heading.kind for gap in request.view.gaps)}
    controls = [Control("kind", "Kind", {"": "Any kind", **kinds}), ANY_OPERATION]
    if any(gap.is_folded for gap in request.view.gaps):
        controls.append(Control("all", "Also those that are folded away"))
    return Page("Gaps", main, filter="by name", controls=controls)


def no_gaps(view: RunView) -> str:
    return "Nothing was measured." if measured_nothing(view.run) else NO_GAPS


def shown(request: PageRequest, gap: Finding, call: str) -> ShownGap:
    """Returns a gap as pages show it. What the filter found comes first, so that one sees why it is listed."""
    items = list(gap.items) if gap.heading.items != "nowhere" else []
    if request.words:
        items.sort(key=lambda name: -sum(word in letters(without_parameters(name)) for word in request.words))
    return ShownGap(gap, gap_link(request, gap), items, call)


def _section(request: PageRequest, heading: Heading, group: list[Finding]) -> _GapsOfAKind:
    is_alone = bool(request.query.get("kind"))
    size = len(group) if request.is_static else _OF_ONE_KIND if is_alone else _OF_EACH_KIND
    page = min(max(1, request.number("page", 1)), -(-len(group) // size)) if is_alone else 1
    chosen = group[size * (page - 1) : size * page]
    # Calls take long to write, and those for all of a package's messages would fill the page.
    with_calls = {gap for gap in chosen[:_OF_ONE_KIND] if heading.items != "inline" and not gap.advice}
    functions = [
        [shown(request, gap, request.view.snippets.whole(gap) if gap in with_calls else "") for gap in together]
        for together in by_function(chosen)
    ]
    more_link = request.again(kind=heading.kind, page=page + 1 if is_alone else "")
    return _GapsOfAKind(heading.title, len(group), functions, max(0, len(group) - size * page), more_link)


def _searched_by_gap(view: RunView) -> dict[Finding, str]:
    return {gap: _searched(gap) for gap in view.gaps}


def _searched(gap: Finding) -> str:
    inside = [without_parameters(name) for name in gap.items]
    unused = (each.about for each in gap.parts or [gap] if isinstance(each.about, Message))
    inside += [field.qualified for message in unused for field in message.fields]
    return letters(gap.name, gap.function, *(each.path for each in gap.sites[:1]), *inside)


def gap_link(request: PageRequest, gap: Finding) -> str:
    match gap.about:
        case Difference() as loss:
            return request.finding_link(loss) or request.link("roundtrips")
        case Class() as owner:
            return request.class_link(owner)
        case EnumValue() as value:
            return request.enum_link(value)
        case Item() as item:
            return request.item_link(item)
        case Message() as message:
            return request.link("messages", request.view.message_key_of[message])
    if gap.parts:
        return request.link("messages", q=gap.name, untested=1)
    return request.message_link(gap.source, gap.message_name)
