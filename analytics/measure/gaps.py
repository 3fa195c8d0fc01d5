"""The kinds of gap. Each holds what is untested; suggest/ puts it in words and writes the call that closes it."""

from __future__ import annotations

from dataclasses import dataclass

from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.items import NOWHERE, EnumValue, Field, Message, Place, Rpc, Site
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Difference, Verdict


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Gap:
    kind: str
    source: Source | None
    subject: str
    message_name: str = ""
    place: Place = NOWHERE  # where it is declared
    sites: tuple[Place, ...] = ()  # where to look in the project's own code, the best first
    function: str = ""  # at the first of those
    weight: tuple[float, ...] = ()  # larger comes first within a kind
    is_folded: bool = False  # untested, but unlikely to be a bug


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LostData(Gap):
    verdict: Verdict
    finding: Difference


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class UnusedMessages(Gap):
    """One message, or those of one package."""

    messages: list[Message]
    methods: list[Method]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class UntestedField(Gap):
    message: Message
    field: Field
    missing: list[str]  # facts


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SkippedField(UntestedField):
    """The application handles its siblings, and not this field. The first missing fact is the one shown."""

    handled: int  # how many of the message's fields `function` handles
    is_named: bool  # on a line of that function that no test reaches


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WeakSite(Gap):
    """It could lose its field unnoticed."""

    message: Message
    field: Field
    site: Site


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class UnseenValues(Gap):
    values: list[EnumValue]
    unseen: list[EnumValue]
    message: Message | None  # one with a field of this type, and that field
    field: Field | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class UntestedRpc(Gap):
    rpc: Rpc


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class UntestedMethods(Gap):
    """Of one class: those that never ran, or those with a branch that was not taken."""

    owner: Class
    methods: list[Method]
    message: Message | None
