"""Turns the sites that an indexer of compiled code has found into the facts of a run."""

from __future__ import annotations

from protocov.analytics.model.facts import ERASURES, READS, WRITES
from protocov.analytics.model.flow import NO_TESTS
from protocov.analytics.model.items import Field, Message, Place, Rpc, Site, Use
from protocov.analytics.model.sources import Source

_CLEARS = Use("clears")
_VERBS = {"write": "set", "read": "get"}
_FACTS = dict.fromkeys(WRITES, "written") | dict.fromkeys(READS, "read")


def read_only(source: Source) -> Source:
    """Returns the source as `audit` has it, which knows the code and nothing of what ran."""
    return source._replace(code_counters=(), facts=frozenset({"indexed"}), recorded_by=frozenset({"audit"}))


class Facts:
    """Gathers an indexer's sites and uses. `ran` is None where coverage is unknown or cannot tell within the line.

    An operation is "write" or "read" or, more exactly, an accessor's verb such as "add", "has" or "clear".
    """

    def __init__(self) -> None:
        self._sites: dict[tuple[Field, Place, str, str], Site] = {}

    def add_site(
        self, message: Message, field: Field, place: Place, function: str, operation: str, ran: bool | None
    ) -> Site:
        """Adds a site once for its line and field, however often the line names the field."""
        verb = _VERBS.get(operation, operation)
        key = field, place, function, "read" if verb in READS else "write"
        if (site := self._sites.get(key)) is None:
            site = self._sites[key] = Site(
                schema=field.schema,
                owner=field.owner,
                name=field.name,
                number=field.number,
                deprecated=field.deprecated,
                path=place.path,
                line=place.line,
                function=function,
                operation=key[-1],
                uses={_CLEARS: NO_TESTS},
            )
            field.sites.append(site)
        if verb not in ERASURES:
            site.uses.pop(_CLEARS, None)
        _note(site, "reached", "", "ran", ran)
        self.add_use(message, field, operation, "application", ran)
        return site

    def add_use(self, message: Message, field: Field, operation: str, origin: str, ran: bool | None) -> None:
        """Adds a use by code that holds no sites, such as a test."""
        verb = _VERBS.get(operation, operation)
        if ran or verb in _FACTS:
            _note(field, verb, origin, _FACTS.get(verb, ""), ran)
        message.used |= ran is not False

    def add_rpc_use(self, rpc: Rpc, fact: str, ran: bool | None) -> None:
        """Adds that an RPC was "called" or "handled", as `fact` says."""
        _note(rpc, fact, "", fact, ran)

    def finish(self) -> None:
        for field in {field for field, *_ in self._sites}:
            field.sites.sort(key=lambda site: (site.place, site.operation))


def _note(item: Field | Site | Rpc, use: str, origin: str, fact: str, ran: bool | None) -> None:
    if ran:
        item.add_use(use, origin)
    elif ran is None:
        item.unknown |= {fact}
