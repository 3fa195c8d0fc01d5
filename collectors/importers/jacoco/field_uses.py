"""Turns the methods that ran into uses of a message and its fields."""

from __future__ import annotations

from collections.abc import Callable

from protocov.analytics.model.code import Method, SourceFile
from protocov.analytics.model.facts import READS
from protocov.analytics.model.items import Field
from protocov.analytics.model.lines import CountedLine
from protocov.collectors.importers.jacoco.callers import REFLECTION, Callers
from protocov.collectors.importers.jacoco.message_code import MessageCode
from protocov.collectors.importers.jacoco.required_fields import RequiredFields

LinesOf = Callable[[SourceFile], list[CountedLine]]

# Reflection reaches a map through these, under their older and their newer name, and not through its accessors.
_MAP_READERS = ("internalGetMapField", "internalGetMapFieldReflection")
_FETCHED_BY_DSL = ("get{}List", "get{}Map")  # before each `+=` and `put`
_MAP_WRITERS = ("internalGetMutableMapField", "internalGetMutableMapFieldReflection")


def record_uses(code: MessageCode, required: RequiredFields, lines_of: LinesOf, has_dsl: bool) -> None:
    if not any(method.ran for method in code.methods()):
        return
    callers = Callers(code, required)
    for field, hits in code.hits.items():
        inferred = callers.inferred_hits(field)
        if has_dsl and field.label != "singular":
            inferred |= {hit for hit in hits if hit.on_builder and hit.accessor.pattern in _FETCHED_BY_DSL}
        for hit in hits:
            # A lite message's mutators are private. They say nothing that the Builder's, which call them, do not.
            if hit.accessor.use and (hit.on_builder or hit.accessor.use in READS):
                field.add_use(hit.accessor.use, "inferred" if hit in inferred else "application")
    _record_reflected_maps(code, callers, lines_of)
    code.message.used |= _was_used(code, callers)


def _record_reflected_maps(code: MessageCode, callers: Callers, lines_of: LinesOf) -> None:
    """Records reflective writes of maps. Reads leave no trace, since the runtime fetches every map to set itself up."""
    maps = [field for field in code.message.fields if field.label == "map" and field in code.hits]
    switch = next((each for each in code.builder_methods if each.name in _MAP_WRITERS and each.ran), None)
    if switch:
        for field in _maps_reached(switch, maps, lines_of):
            if any(hit.accessor.pattern == "internalGetMutable{}" for hit in code.hits[field]):
                field.add_use("put", "inferred")
    if REFLECTION in callers.ran_on_message or callers.ran_on_builder.intersection(_MAP_READERS):
        for field in maps:
            field.unknown |= {"read"}


def _maps_reached(switch: Method, maps: list[Field], lines_of: LinesOf) -> list[Field]:
    """Returns the maps that a `switch` reached. It has one line for each map, in their order, and a default."""
    cases = [line for line in lines_of(switch.owner.file) if line.number > switch.line][: len(maps)]
    if not switch.line or len(cases) < len(maps) or switch.counts["branch"].total != len(maps) + 1:
        return maps  # there are no line numbers, or the schema is not quite this code's
    return [field for field, case in zip(maps, cases, strict=True) if case.covered]


def _was_used(code: MessageCode, callers: Callers) -> bool:
    # A lite message leaves building, parsing and serializing to its base class, which calls `dynamicMethod` for each.
    return (
        "<init>" in callers.ran_on_builder
        or "dynamicMethod" in callers.ran_on_message
        or any(field.uses for field in code.hits)
        or any(method.operation in ("build", "parse", "serialize") and method.ran for method in code.methods())
    )
