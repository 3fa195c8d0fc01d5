"""One reason why the gate fails."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from protocov.analytics.model.items import NOWHERE, Place


class Urgency(IntEnum):
    """For where only a few violations can be shown. The lowest comes first."""

    BROKEN = 0  # a failed command, or lost data
    UNTESTED_ITEM = 1
    LIMIT = 2
    UNTESTED_METHOD = 3


class Violation(NamedTuple):
    text: str
    urgency: Urgency
    place: Place = NOWHERE
    causes: tuple[Violation, ...] = ()  # of a broken limit: the project's own lines that count against it
