"""Writes what `mutate` ends with: the first lines that no test asserts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from protocov.analytics.model.items import Place, Site
from protocov.analytics.model.run import Run
from protocov.analytics.text import listing, plural, printable

_LINES_SHOWN = 10
_WIDEST_CODE = 110
_FAULTS = {
    ("write", True): "every test passes without writing",
    ("read", True): "every test passes without reading",
    ("write", False): "no test writes a value to",
    ("read", False): "no test reads a value from",
}


def unasserted_lines(run: Run) -> Iterator[str]:
    unasserted = [site for site in run.sites() if site.fact("asserted") is False]
    if not unasserted:
        if any(site.fact("asserted") for site in run.sites()):
            yield "A test noticed each site that was tried."
        return
    groups: dict[tuple[Place, str], list[str]] = defaultdict(list)
    for site in sorted(unasserted, key=_importance):
        fault = _FAULTS[site.operation, bool(site.fact("populated"))]
        fault = f"no test reaches this {site.operation} of" if site.fact("ran") is False else fault
        groups[site.place, fault].append(f"{site.owner.removeprefix(f'{site.schema.package}.')}.{site.name}")
    shown = list(groups.items())[:_LINES_SHOWN]
    yield ""
    yield f"No test asserts {plural(len(unasserted), 'site')}:"
    for (place, fault), names in shown:
        code = "".join(run.site_files[place.path].lines()[place.line - 1 : place.line]).strip()
        yield printable(f"  {place}: {fault} {listing(names, 3)}")
        yield printable(f"      {code if len(code) <= _WIDEST_CODE else code[: _WIDEST_CODE - 3] + '...'}")
    if more := len(unasserted) - sum(len(names) for _, names in shown):
        yield f"  and {more:,} more"
    yield ""


def _importance(site: Site) -> tuple[bool, bool, bool, Place]:
    """A value that can be dropped unnoticed comes first."""
    return not site.fact("populated"), site.is_marked("literal"), site.operation != "write", site.place
