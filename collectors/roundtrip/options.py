"""The user's exceptions to "every value of every field must come back"."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from protocov.collectors.roundtrip.findings import KINDS, SetupError

Reasons = Mapping[str, str]
_ANY_FIELD = "*"


@dataclass
class Options:
    """A key is a path from the message, or a field's full name, which means that field wherever it occurs."""

    ignore: Reasons = field(default_factory=dict)
    unordered: Reasons = field(default_factory=dict)
    unique: Reasons = field(default_factory=dict)
    required: Reasons = field(default_factory=dict)
    values: Mapping[Any, Any] = field(default_factory=dict)
    _kinds: dict[str, set[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for argument, reasons in self._with_reasons().items():
            if not isinstance(reasons, Mapping):
                raise SetupError(f'{argument} takes a reason for each field: {argument}={{"field": "why"}}.')
            for key, reason in reasons.items():
                if not isinstance(key, str) or not isinstance(reason, str) or not reason.strip():
                    raise SetupError(f'{argument}[{key!r}] needs a reason: {argument}={{"field": "why"}}.')
        for key in self.ignore:
            path, _, kind = key.partition(":")
            if kind and kind not in KINDS:
                raise SetupError(f"ignore[{key!r}]: {kind!r} is not a kind of finding. The kinds: {', '.join(KINDS)}.")
            self._kinds.setdefault(path, set()).update([kind] if kind else KINDS)
        for key, given in self.values.items():
            if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
                raise SetupError(f"values[{key!r}] must be a list of the values that the converter accepts.")
        # A set has no order of its own, and the engine is deterministic.
        in_order = {key: sorted(each, key=repr) for key, each in self.values.items() if isinstance(each, Set)}
        self.values = {key: in_order.get(key) or list(given) for key, given in self.values.items()}
        if empty := [key for key, given in self.values.items() if not given]:
            raise SetupError(f"values[{empty[0]!r}] is empty. Give at least one value, or ignore the field.")

    def ignored_kinds(self, keys: Iterable[str]) -> frozenset[str]:
        return frozenset().union(*(self._kinds.get(key, ()) for key in (_ANY_FIELD, *keys)))

    def check_names(self, exists: Callable[[str], bool], known: Callable[[], Iterable[str]], message: str) -> None:
        """Raises SetupError for a key that names nothing, since a typo must not pass for an exception."""
        for argument, keys in {**self._with_reasons(), "values": self.values}.items():
            for key in keys:
                if not isinstance(key, str) or (argument == "ignore" and key.startswith(f"{_ANY_FIELD}:")):
                    continue
                path = key.partition(":")[0] if argument == "ignore" else key
                if not exists(path):
                    nearest = difflib.get_close_matches(path, list(known()), n=1)
                    advice = f"Did you mean {nearest[0]!r}?" if nearest else "Remove it, or give a dotted path."
                    raise SetupError(f"{argument}[{key!r}] names no field of {message}. {advice}")

    def declared(self) -> list[tuple[str, str]]:
        """Returns everything that the verdict excuses, with its reason."""
        return sorted(
            (key if argument == "ignore" else f"{key} ({argument})", reason)
            for argument, reasons in self._with_reasons().items()
            for key, reason in reasons.items()
        )

    def _with_reasons(self) -> dict[str, Reasons]:
        return {"ignore": self.ignore, "unordered": self.unordered, "unique": self.unique, "required": self.required}
