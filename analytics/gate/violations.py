"""One reason why the gate fails."""

from __future__ import annotations

from typing import NamedTuple

from protocov.analytics.model.items import NOWHERE, Place


class Violation(NamedTuple):
    text: str
    place: Place = NOWHERE
