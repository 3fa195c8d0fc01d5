"""The kinds of gap. Each holds what is untested; suggest/ puts it in words and writes the call that closes it."""

from __future__ import annotations

from dataclasses import dataclass

from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.items import NOWHERE, EnumValue, Field, Message, Place
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Finding, Verdict


@dataclass(frozen=True, kw_only=True, eq=False)
class Gap:
    kind: str
    source: Source | None
    subject: str
    message_name: str = ""
    place: Place = NOWHERE
    weight: tuple[float, ...] = ()  # larger comes first within a kind


@dataclass(frozen=True, kw_only=True, eq=False)
class LostData(Gap):
    verdict: Verdict
    finding: Finding


@dataclass(frozen=True, kw_only=True, eq=False)
class UnusedMessage(Gap):
    message: Message
    methods: list[Method]


@dataclass(frozen=True, kw_only=True, eq=False)
class UntestedField(Gap):
    message: Message
    field: Field
    missing: list[str]  # facts


@dataclass(frozen=True, kw_only=True, eq=False)
class UnseenValues(Gap):
    values: list[EnumValue]
    unseen: list[EnumValue]
    message: Message | None  # one with a field of this type, and that field
    field: Field | None


@dataclass(frozen=True, kw_only=True, eq=False)
class UntestedMethods(Gap):
    """Of one class: those that never ran, or those with a branch that was not taken."""

    owner: Class
    methods: list[Method]
    message: Message | None
