"""Attaches what the hooks on messages saw to the fields and enum values of a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from protocov.analytics.model.items import SchemaFile
from protocov.analytics.model.run import Run
from protocov.collectors.recording.indexing import ProjectCode
from protocov.collectors.recording.sites import accesses_in, add_sites


def add_traced_facts(
    run: Run,
    keys: Mapping[SchemaFile, set[str]],
    facts: Mapping[tuple[Any, ...], set[str]],
    code: ProjectCode,
) -> None:
    """`keys` are what the facts call each schema. Without any, they call it by its source's name."""
    named = [(key, schema) for schema in run.schemas for key in keys.get(schema, [schema.source.name])]
    messages = {(key, each.name): each for key, schema in named for each in schema.messages}
    fields = {(*key, field.name): field for key, message in messages.items() for field in message.fields}
    for fact, tests in facts.items():
        match fact:
            case (key, name, field_name, operation, origin) if message := messages.get((key, name)):
                message.used = True
                if field := fields.get((key, name, field_name)):
                    field.add_use(operation, origin, tests)
    for key, schema in named:
        for value in schema.enum_values:
            seen_by = facts.get((key, value.owner, value.number))
            if seen_by is not None:
                value.add_use("seen", tests=seen_by)
    add_values_on_the_wire(run)
    add_sites(run, fields, accesses_in(facts), code)


def add_values_on_the_wire(run: Run) -> None:
    """A field that was serialized or parsed held a value."""
    for schema in run.schemas:
        if "populated" in schema.source.facts:
            for field in (field for message in schema.messages for field in message.fields):
                if field.fact("serialized") or field.fact("parsed"):
                    field.add_use("populated", tests=field.tests("serialized") | field.tests("parsed"))
