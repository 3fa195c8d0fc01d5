"""Shows what is known of a field, where the project's code handles it, and which tests do."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.exports.wording import INFERRED, fact_text
from protocov.analytics.model.facts import MAIN_COUNTERS, facts_of
from protocov.analytics.model.flow import NO_TESTS, Tests
from protocov.analytics.model.items import Field
from protocov.analytics.text import plural
from protocov.dashboard import marks
from protocov.dashboard.page import Page, PageRequest
from protocov.dashboard.schema_text import short_type

_TRIP_MARKS = {
    "lost": marks.Mark("missed", "no"),
    "survived": marks.Mark("covered", "yes"),
    "ignored": marks.Mark("partly", "ignored"),
    "noted": marks.Mark("partly", "with a note"),
    "": marks.Mark("unknown", "not known"),
}


class _FactRow(NamedTuple):
    name: str
    mark: marks.Mark
    tests: Tests = NO_TESTS
    explanation: str = ""


def field(request: PageRequest) -> Page:
    view = request.view
    found = view.fields.by_key.get(request.name)
    if found is None:
        raise request.lacks("field")
    rollup = view.rollup_of[found]
    facts = [_fact(request, found, each.name) for each in facts_of("field") if each.name in found.source.facts]
    if found.sites and "asserted" in found.source.mutation_facts - found.source.facts:
        facts.append(_fact(request, found, "asserted"))
    if view.is_tripped(found.source):
        facts.append(_survival(request, found))
    main = request.render(
        "field",
        field=found,
        type=short_type(found),
        facts=facts,
        named_facts=found.source.evidence(MAIN_COUNTERS["field"]),  # their tests are listed, not only counted
        sites=sorted(found.sites, key=lambda site: (site.operation != "write", site.place)),
        methods=[method for owner in rollup.classes for method in owner.methods if method.field == found.name],
        values=view.enums.values_of(found),
        losses=view.losses_of(found),
        gaps=marks.omissions(view, found),
    )
    message_link = request.link("messages", view.messages.key_of[rollup], f"field-{found.name}")
    return Page(found.qualified, main, [("Messages", request.link("messages")), (found.owner, message_link)])


def _fact(request: PageRequest, found: Field, name: str) -> _FactRow:
    holds = found.fact(name)
    mark = marks.of_truth(holds, "not measured" if holds is None else fact_text(found, name))
    if holds and found.origin(name) == "inferred":
        return _FactRow(name, marks.Mark("partly", mark.words), explanation=INFERRED)
    if name == "asserted":
        return _FactRow(name, mark, explanation=_assertion(found))
    if name == "populated" and holds is False and found.tested:
        return _FactRow(name, mark, explanation="It only ever held its default, which is not sent.")
    tests = found.tests(name)
    names_tests = bool(request.view.tests) and not found.source.infers
    return _FactRow(name, mark, tests, marks.NO_SINGLE_TEST if holds and not tests and names_tests else "")


def _assertion(found: Field) -> str:
    truths = [site.fact("asserted") for site in found.sites]
    if not truths:
        return "No line of the project's own code was seen to write or read it."
    if False in truths:
        return f"No test would notice its loss at {truths.count(False):,} of its {plural(len(truths), 'site')}."
    if None in truths:
        return "To find out, record a run with `protocov mutate -- pytest`."
    return "At each of its sites, some test would notice its loss."


def _survival(request: PageRequest, found: Field) -> _FactRow:
    outcome, verdicts = request.view.trip_outcome(found)
    return _FactRow("survives", _TRIP_MARKS[outcome], explanation=marks.trip_sentence(outcome, verdicts))
