"""Finds anything in a run by a few words of its name."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from protocov.analytics.measure.losses import distinct_losses
from protocov.analytics.measure.rollups import grouped, item_counts
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.items import EnumValue, Item, Message, Place, Rpc, SchemaFile, Site
from protocov.analytics.model.run import Unloaded
from protocov.analytics.model.verdicts import Verdict
from protocov.dashboard import marks
from protocov.dashboard.page import Page, PageRequest
from protocov.dashboard.view import RunView
from protocov.dashboard.words import letters, without_parameters

_SHOWN = 100
_MOST_METHODS_IN_A_REPORT = 20_000  # more would take the browser seconds to load
_Described = tuple[str, marks.Mark]  # a link, and how the thing stands
_NO_MARK = marks.Mark("")


class _Searchable(NamedTuple):
    searched: str
    name: str
    noun: str
    thing: Any
    describe: Callable[[PageRequest, Any], _Described]


def search(request: PageRequest) -> Page:
    """Shows the best matches. The static report holds every entry, and the browser filters them."""
    view, words = request.view, request.words
    has_methods = bool(request.served) or len(view.methods) <= _MOST_METHODS_IN_A_REPORT
    found: list[_Searchable] = []
    if words or request.is_static:
        found = view.kept(_declared) + (view.kept(_methods) if has_methods else [])
        found += view.kept(_tests) if request.served else []
    for word in words:
        found = [each for each in found if word in each.searched]
    best = heapq.nsmallest(_SHOWN, found, key=lambda each: _rank(each.searched, words[-1])) if words else found
    shown = [(each, *each.describe(request, each.thing)) for each in best]
    main = request.render("search", found=len(found), shown=shown, limit=_SHOWN, lacks_methods=not has_methods)
    return Page("Search", main)


def _rank(searched: str, word: str) -> int:
    """Puts first what is called exactly that, and then what ends in it."""
    return int(searched.removesuffix(word)[-1:].isalnum()) if searched.endswith(word) else 2


def _declared(view: RunView) -> list[_Searchable]:
    run = view.run
    statuses = ((f"{rpc.qualified} {status}", (rpc, status)) for rpc in run.rpcs() for status in rpc.statuses)
    functions = grouped(run.sites(), lambda site: (site.path, site.function))
    # A bare audit knows a field only by its loss.
    lost = {loss.finding.declared for loss in distinct_losses(run)} - view.tripped_fields.keys()
    schemas = (each for each in view.schemas.all if each.path or each.name)
    return [
        *_index("message", _message, ((each.name, each) for each in run.messages())),
        *_index("RPC", _item, ((each.qualified, each) for each in run.rpcs())),
        *_index("enum", _enum, ((name, values) for (_, name), values in view.enums.by_schema.items())),
        *_index("field", _item, ((each.qualified, each) for each in run.fields())),
        *_index("field", _lost_field, ((name, name) for name in sorted(lost))),
        *_index("status", _status, statuses),
        *_index("enum value", _item, ((each.qualified, each) for each in run.enum_values())),
        *_index("class", _class, ((each.qualified, each) for each in view.classes.all)),
        *_index("schema", _schema, ((each.path or each.name, each) for each in schemas)),
        *_index("file", _file, ((key, key) for key in view.source_texts)),
        *_index("function", _function, ((f"{path}:{name}", sites) for (path, name), sites in functions.items())),
        *_index("round trip", _trip, ((_trip_name(each), each) for each in run.verdicts)),
        *_index("declaration", _unloaded, ((each.qualified, each) for each in run.unloaded)),
        *_index("declaration", _excluded, view.exclusion_reasons.items()),
    ]


def _methods(view: RunView) -> list[_Searchable]:
    return _index("method", _method, ((f"{each.owner.qualified}.{each.display}", each) for each in view.methods))


def _tests(view: RunView) -> list[_Searchable]:
    return [_Searchable(letters(name), name, "test", name, _test) for name in sorted(view.tests)]


def _index(
    noun: str, describe: Callable[[PageRequest, Any], _Described], named: Iterable[tuple[str, Any]]
) -> list[_Searchable]:
    """Returns the shortest names first."""
    entries = (_Searchable(letters(without_parameters(name)), name, noun, thing, describe) for name, thing in named)
    return sorted(entries, key=lambda each: len(each.searched))


def _message(request: PageRequest, message: Message) -> _Described:
    return request.link("messages", request.view.message_key_of[message]), marks.of_message(request.view, message)


def _item(request: PageRequest, item: Item) -> _Described:
    return request.item_link(item), request.mark(item)


def _lost_field(request: PageRequest, name: str) -> _Described:
    return request.link("roundtrips", q=name), marks.LOST


def _enum(request: PageRequest, values: list[EnumValue]) -> _Described:
    return request.enum_link(values[0]), marks.of_counter(item_counts(values)["enum_value"], "values seen")


def _status(request: PageRequest, pair: tuple[Rpc, str]) -> _Described:
    return request.item_link(pair[0]), marks.of_truth(True, "seen")


def _class(request: PageRequest, owner: Class) -> _Described:
    return request.class_link(owner), marks.of_class(owner)


def _method(request: PageRequest, method: Method) -> _Described:
    link = request.method_link(method) or request.class_link(method.owner)
    return link, marks.of_method(method)


def _schema(request: PageRequest, schema: SchemaFile) -> _Described:
    return request.link("schema", request.view.schemas.key_of[schema]), _NO_MARK


def _file(request: PageRequest, key: str) -> _Described:
    return request.link("source", key), _NO_MARK


def _function(request: PageRequest, sites: list[Site]) -> _Described:
    return request.place_link(min(site.place for site in sites)), _NO_MARK


def _trip_name(verdict: Verdict) -> str:
    return f"{verdict.message} through {verdict.record or 'its accessors'}"


def _trip(request: PageRequest, verdict: Verdict) -> _Described:
    mark = marks.of_truth(None if verdict.status == "skipped" else verdict.status == "passed", verdict.status)
    return request.link("roundtrips", q=f"{verdict.record} {verdict.message}"), mark


def _test(request: PageRequest, name: str) -> _Described:
    return request.test_link(name), _NO_MARK


def _unloaded(request: PageRequest, declared: Unloaded) -> _Described:
    link = request.place_link(Place(declared.path, declared.line)) or request.link("gaps", q=declared.qualified)
    return link, marks.UNLOADED


def _excluded(request: PageRequest, reason: str) -> _Described:
    return request.link("gaps", "", "excluded"), marks.of_exclusion(reason)
