"""The things that a rule is about, each with its names and its counter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from protocov.analytics.measure import rollups
from protocov.analytics.measure.names import module_of
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.counter import Counter
from protocov.analytics.model.facts import ITEM_COUNTERS
from protocov.analytics.model.items import NOWHERE, Item, Place, count_items
from protocov.analytics.model.jvm_names import method_title
from protocov.analytics.model.run import Run
from protocov.analytics.model.sources import Source


class Element(NamedTuple):
    names: tuple[str, ...]  # a pattern may match any; the first is shown
    counter: Counter
    place: Place = NOWHERE
    items: Sequence[Item] = ()  # that the counter counts, if it counts items


def elements(run: Run, element: str, counter: str) -> Iterator[Element]:
    """Lists the parts of a run that a rule judges one by one, without those that their source cannot count."""
    if element == "service":
        return _services(run, counter)
    if element == "message":
        return _messages(run, counter)
    return _of_items(run, element, counter) if counter in ITEM_COUNTERS else _of_code(run, element, counter)


def _messages(run: Run, counter: str) -> Iterator[Element]:
    for each in rollups.messages(run):
        if counter in ITEM_COUNTERS or counter in each.message.source.code_counters:
            yield Element((each.message.name,), each.counts[counter], each.message.place, each.items)


def _services(run: Run, counter: str) -> Iterator[Element]:
    for each in rollups.services(run):
        if counter in each.counts:
            yield Element((each.name,), each.counts[counter], each.rpcs[0].place, each.rpcs)


def _of_code(run: Run, element: str, counter: str) -> Iterator[Element]:
    packages = [each for each in rollups.packages(run) if counter in each.source.code_counters]
    files = [file for file in run.files if counter in file.source.code_counters]
    if element == "package":
        yield from (Element((package.name,), package.counts[counter]) for package in packages)
    elif element == "sourcefile":
        yield from (Element((file.path,), file.counts[counter]) for file in files)
    elif element in ("class", "method"):
        # Generated code is shown at its declaration in the schema, which is what people edit.
        declared = {(each.name, ""): each.place for each in run.messages() if each.line}
        declared |= {(each.owner, each.name): each.place for each in run.fields() if each.line}
        for owner in (each for file in files for each in file.classes):
            if element == "class":
                place = declared.get((owner.message, ""), Place(owner.file.path))
                yield Element((owner.qualified,), owner.counts[counter], place)
                continue
            for method in owner.methods:
                place = declared.get((owner.message, method.field), Place(owner.file.path, method.line))
                yield Element(_method_names(method), method.counts[counter], place)


def _method_names(method: Method) -> tuple[str, ...]:
    titles = [method.display, method.name]
    if method.signature:
        titles.insert(1, method_title(method.owner.binary_name, method.name, method.signature, qualified=True))
    return tuple(f"{method.owner.qualified}.{title}" for title in titles)


def _of_items(run: Run, element: str, counter: str) -> Iterator[Element]:
    # A message's fields count for the class that was generated from it. A stock class goes by its message.
    # The shortest name is the message's own class, and not its Builder.
    homes = {(each.source, each.message): each for each in sorted(run.classes(), key=lambda each: -len(each.name))}
    if element == "class":
        for each in rollups.messages(run):
            home = homes.get((each.message.source, each.message.name))
            names = (home.qualified, f"{home.qualified}.Builder") if home else (each.message.name,)
            yield Element(names, each.counts[counter], each.message.place, each.items)
    elif element in ("package", "sourcefile"):
        counted = ITEM_COUNTERS[counter]
        items = (item for item in run.items() if item.kind == counted.kind)
        groups = rollups.grouped(items, lambda item: _holder(item, element, homes))
        yield from (Element((name,), count_items(groups[name], counted), items=groups[name]) for name in sorted(groups))
    elif ITEM_COUNTERS[counter].kind == "site":
        for (path, function), sites in rollups.grouped(run.sites(), lambda site: (site.path, site.function)).items():
            names = (f"{module_of(path)}.{function}", function)
            yield Element(names, count_items(sites, ITEM_COUNTERS[counter]), min(site.place for site in sites), sites)


def _holder(item: Item, element: str, homes: dict[tuple[Source, str], Class]) -> str:
    home = homes.get((item.source, item.owner))
    if element == "package":
        return home.file.package if home else item.schema.package
    if item.kind == "site":
        return item.place.path
    return home.file.path if home else item.schema.name
