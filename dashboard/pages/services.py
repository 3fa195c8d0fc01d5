"""Shows each service's RPCs against the statuses that they ended with."""

from __future__ import annotations

from protocov.analytics.measure import rollups
from protocov.analytics.model.facts import MAIN_COUNTERS
from protocov.analytics.model.flow import NO_TESTS, Tests
from protocov.analytics.model.items import Item
from protocov.dashboard.page import Control, NotFound, Page, PageRequest
from protocov.dashboard.words import letters


def services(request: PageRequest) -> Page:
    found = rollups.services(request.view.run)
    if not found:
        raise NotFound("This run has no RPCs: the schemas that it measured declare no service.")
    tables = []
    for service in found:
        searched = {rpc: letters(rpc.qualified, *rpc.statuses) for rpc in service.rpcs}
        rpcs = {
            rpc: names
            for rpc, names in searched.items()
            if request.finds(names) and (rpc.tested is False or not request.query.get("untested"))
        }
        errors = sorted({status for rpc in service.rpcs for status in rpc.statuses} - {"OK"})
        knows_statuses = "failed" in service.schema.source.facts
        if rpcs:
            tables.append(
                (
                    service,
                    service.schema.source.evidence(MAIN_COUNTERS["rpc"]),
                    ["OK", *errors] if knows_statuses else [],
                    rpcs,
                )
            )
    main = request.render("services", tables=tables, tests_by_status=tests_by_status)
    return Page("Services", main, filter="RPCs", controls=[Control("untested", "Untested only")])


def tests_by_status(rpc: Item, status: str) -> Tests:
    return NO_TESTS.union(*(tests for use, tests in rpc.uses.items() if use.detail == status))
