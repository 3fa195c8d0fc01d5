"""Copies each message through its own accessors. This is the program that `protocov roundtrip` measures."""

from __future__ import annotations

import importlib
import json
import operator
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from protocov.collectors.roundtrip import RoundTrip, RoundTripError

# For each field: the method that tells whether it is set (or ""), its getter and its setter.
Accessors = list[tuple[str, str, str]]


class _AccessorTrip(RoundTrip):
    _is_of_accessors = True  # each sub-message has a trip of its own


def _read(accessors: Accessors, message: Any) -> dict[str, Any]:
    return {
        setter: getattr(message, getter)() for has, getter, setter in accessors if not has or getattr(message, has)()
    }


def _write(cls: Any, values: dict[str, Any]) -> Any:
    builder = cls.new_builder()
    for setter, value in values.items():
        getattr(builder, setter)(value)
    return builder.build() if builder.is_initialized() else builder.build_partial()


def main(plan: Path) -> None:
    sys.path.insert(0, str(plan.parent))
    for module, class_name, accessors in json.loads(plan.read_bytes()):
        cls = operator.attrgetter(class_name)(importlib.import_module(module))
        with suppress(RoundTripError):  # the verdict is in the run
            _AccessorTrip(cls, partial(_write, cls), partial(_read, accessors)).verify()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
