"""The ranked gaps, with calls to copy."""

from __future__ import annotations

from protocov.analytics.exports.gap_lists import NO_GAPS
from protocov.analytics.measure.gap_ranking import KINDS, find_gaps
from protocov.analytics.measure.gaps import Gap, LostData, UnseenValues, UntestedField, UntestedMethods
from protocov.analytics.model.facts import OPERATIONS
from protocov.dashboard.page import Page, Request

_OF_EACH_KIND, _OF_ONE_KIND = 10, 100


def gaps(request: Request) -> Page:
    operation, word, kind = (request.query.get(key, "") for key in ("operation", "q", "kind"))
    found = find_gaps(request.view.run, operations=[operation]) if operation else request.view.gaps
    found = [gap for gap in found if word.lower() in gap.subject.lower()]
    limit = _OF_ONE_KIND if kind or request.is_static else _OF_EACH_KIND
    start = limit * (max(1, request.number("page", 1)) - 1)
    sections = []
    for name, title in KINDS.items():
        group = [gap for gap in found if gap.kind == name]
        if group and kind in ("", name):
            shown = [
                (gap, gap_link(request, gap), request.view.snippets.whole(gap)) for gap in group[start : start + limit]
            ]
            more = max(0, len(group) - start - limit)
            link = request.again(kind=name, page=start // limit + 2 if kind else "")
            sections.append({"title": title, "count": len(group), "gaps": shown, "more": more, "link": link})
    top = request.render("gap_filters", kinds=KINDS, operations=OPERATIONS)
    empty = "No gap matches these filters." if request.view.gaps else NO_GAPS
    return Page("Gaps", request.render("gaps", sections=sections, empty=empty), top=top)


def gap_link(request: Request, gap: Gap) -> str:
    match gap:
        case LostData():
            return request.link("roundtrips")
        case UntestedMethods(owner=owner):
            return request.class_link(owner)
        case UntestedField(field=field) | UnseenValues(field=field) if field:
            return request.message_link(field.source, field.owner, field.name)
    return request.message_link(gap.source, gap.message_name)
