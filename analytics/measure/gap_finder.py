"""Finds what is untested in a run.

Where a source knows the application's own lines and has no methods, a gap that the application has no part in is
folded away: that nobody reads the fields of an encoder's output is no news.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from protocov.analytics.measure.gaps import Gap, LostData, UnseenValues, UntestedField, UntestedRpc, UnusedMessages
from protocov.analytics.measure.losses import distinct_losses
from protocov.analytics.measure.method_gaps import method_gaps
from protocov.analytics.measure.rollups import Enums, classes_by_message, grouped, services
from protocov.analytics.measure.site_gaps import SiteGaps
from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.facts import FACTS, MAIN_COUNTERS
from protocov.analytics.model.items import NOWHERE, EnumValue, Field, Message, Place
from protocov.analytics.model.run import Run
from protocov.analytics.model.sources import Source

_SITES_SHOWN = 3
_PLACEHOLDER = re.compile("unspecified|unknown|undefined|invalid|unset", re.IGNORECASE)


class GapFinder:
    """With `operations`, only the gaps that one of those would close."""

    def __init__(self, run: Run, operations: Iterable[str] = ()) -> None:
        self.run = run
        self.operations = frozenset(operations)
        self.classes = classes_by_message(run)
        self.site_gaps = SiteGaps(run)
        self.lost = set() if self.operations else {finding.declared for _, finding in run.losses()}
        with_sites = {site.source for site in run.sites()} if run.site_files else set()
        self.led_by_sites = {source for source in with_sites if not source.code_counters}

    def gaps(self) -> Iterator[Gap]:
        if not self.operations:
            yield from self._losses()
            yield from self._enum_values()
            yield from self._rpcs()
        yield from self._unused_messages()
        messages = {}
        for message in self.run.messages():
            messages[message.source, message.name] = message
            if message.used:
                yield from self._fields(message)
                yield from () if self.operations else self.site_gaps.weak_sites(message)
        for owner in self.run.classes():
            generated_from = messages.get((owner.source, owner.message))
            if generated_from is None or generated_from.used:
                yield from method_gaps(owner, self._wanted(owner), generated_from)

    def _losses(self) -> Iterator[Gap]:
        declared = {field.qualified: field for field in self.run.fields()}
        for verdict, finding in distinct_losses(self.run):
            field = declared.get(finding.declared)
            yield LostData(
                kind="lost",
                source=field.source if field else None,
                subject=f"{verdict.message}.{finding.field}",
                message_name=verdict.message,
                place=field.place if field else NOWHERE,
                sites=(Place(finding.path, finding.line),) if finding.path else (),
                verdict=verdict,
                finding=finding,
            )

    def _unused_messages(self) -> Iterator[Gap]:
        unused = [message for message in self.run.messages() if not message.used]
        for (source, package), messages in grouped(unused, lambda each: (each.source, each.schema.package)).items():
            is_summed_up = source in self.led_by_sites and len(messages) > 1 and not self.operations
            if is_summed_up:
                yield UnusedMessages(
                    kind="package",
                    source=source,
                    subject=package or "(no package)",
                    place=messages[0].place,
                    weight=(sum(len(message.fields) for message in messages),),
                    messages=messages,
                    methods=[],
                )
            for message in messages:
                yield from self._unused(message, is_folded=is_summed_up)

    def _unused(self, message: Message, is_folded: bool) -> Iterator[Gap]:
        classes = self.classes[message.source, message.name]
        methods = [method for owner in classes for method in self._wanted(owner) if method.never_ran]
        # Without methods, its fields are all that an operation could be about.
        has_wanted_fields = not classes and any(map(self._missing_facts, message.fields))
        if methods or has_wanted_fields or not self.operations:
            yield UnusedMessages(
                kind="package" if message.source in self.led_by_sites else "message",
                source=message.source,
                subject=message.name,
                message_name=message.name,
                place=message.place,
                weight=(len(message.fields),),
                is_folded=is_folded,
                messages=[message],
                methods=methods,
            )

    def _fields(self, message: Message) -> Iterator[Gap]:
        is_led_by_sites = message.source in self.led_by_sites
        left_out = (
            [gap for gap in self.site_gaps.left_out(message) if self._of_wanted(gap.missing)] if is_led_by_sites else []
        )
        # A loss says the same of its field, and proves it.
        yield from (gap for gap in left_out if gap.subject not in self.lost)
        reported = {gap.field for gap in left_out}
        for field in message.fields:
            if field not in reported and (missing := self._missing_facts(field)):
                yield UntestedField(
                    kind=_kind_of(field, missing),
                    source=message.source,
                    subject=field.qualified,
                    message_name=message.name,
                    place=field.place,
                    weight=(len(missing),),
                    is_folded=is_led_by_sites,
                    message=message,
                    field=field,
                    missing=missing,
                )

    def _missing_facts(self, field: Field) -> list[str]:
        missing = [name for name in field.source.evidence(MAIN_COUNTERS["field"]) if field.fact(name) is False]
        # Where the field has sites, each of those is the gap.
        if not missing and not field.sites and field.fact("populated") is False:
            missing = ["populated"]
        return self._of_wanted(missing)

    def _of_wanted(self, facts: list[str]) -> list[str]:
        if not self.operations:
            return facts
        return [name for name in facts if self.operations.intersection(FACTS[name].operations)]

    def _enum_values(self) -> Iterator[Gap]:
        enums = Enums(self.run)
        holders: dict[EnumValue, list[tuple[Message, Field]]] = {}
        for message in self.run.messages():
            for field in message.fields:
                if field.value_kind == "enum" and (values := enums.values_of(field)):
                    holders.setdefault(values[0], []).append((message, field))
        for values in enums.by_schema.values():
            if unseen := [value for value in values if value.tested is False]:
                yield self._unseen(values, unseen, holders.get(values[0], []))

    def _unseen(self, values: list[EnumValue], unseen: list[EnumValue], holders: list[tuple[Message, Field]]) -> Gap:
        sites = sorted((site for _, field in holders for site in field.sites), key=lambda site: site.place)
        meaningful = [value for value in unseen if value.number or not _PLACEHOLDER.search(value.name)]
        source = unseen[0].source
        # A source that sees only the wire never sees a zero there.
        is_folded = (
            not (sites and meaningful) if source in self.led_by_sites else _sees_only_wire(source) and not meaningful
        )
        message, field = max(holders, key=lambda holder: len(holder[1].sites), default=(None, None))
        return UnseenValues(
            kind="enum_value",
            source=source,
            subject=unseen[0].owner,
            place=unseen[0].place,
            sites=tuple(dict.fromkeys(site.place for site in sites))[:_SITES_SHOWN],
            function=sites[0].function if sites else "",
            weight=(len(unseen),),
            is_folded=is_folded,
            values=values,
            unseen=unseen,
            message=message,
            field=field,
        )

    def _rpcs(self) -> Iterator[Gap]:
        for service in services(self.run):
            # A project may use a library's messages and have nothing to do with its services.
            is_foreign = service.schema.installed and not any(rpc.tested for rpc in service.rpcs)
            for rpc in service.rpcs:
                if rpc.tested is False or (rpc.tested and rpc.fact("failed") is False):
                    yield UntestedRpc(
                        kind="rpc_error" if rpc.tested else "rpc",
                        source=rpc.source,
                        subject=rpc.qualified,
                        place=rpc.place,
                        is_folded=is_foreign,
                        rpc=rpc,
                    )

    def _wanted(self, owner: Class) -> list[Method]:
        if not self.operations:
            return owner.methods
        return [method for method in owner.methods if method.operation in self.operations]


def _kind_of(field: Field, missing: list[str]) -> str:
    was_set = field.fact("written") or field.fact("serialized") or field.fact("parsed")
    if field.oneof and missing != ["read"] and not was_set:
        return "oneof_arm"
    return "unsent" if _sees_only_wire(field.source) else "field"


def _sees_only_wire(source: Source) -> bool:
    return source.facts.isdisjoint(MAIN_COUNTERS["field"].facts)
