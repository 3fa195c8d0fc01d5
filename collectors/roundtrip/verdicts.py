"""A verdict as JSON, which is how it leaves the user's process. The keys are the fields of the model's `Verdict`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from protocov.collectors.roundtrip.ledger import Entry

Json = dict[str, Any]


def finding_json(entry: Entry, path: str, line: int, mask: Callable[[str], str]) -> Json:
    return {**dataclasses.asdict(entry.finding.masked(mask)), "declared": entry.declared, "path": path, "line": line}
