"""Drops one site's write, or lets its read give the default. The hooks ask it before each call from that site.

A keyword is taken out of the arguments. Every other call still happens, but to a stand-in from its runtime.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import CodeType
from typing import Any

from protocov.collectors.mutation.orders import MutantTarget, report
from protocov.collectors.probe import journal
from protocov.collectors.probe.fields.keywords import LAST_INDEX
from protocov.collectors.probe.origins import Caller
from protocov.collectors.probe.runtime import Drop, Runtime, Steps

_Arguments = tuple[Any, ...]
_Keywords = dict[str, Any]


class Mutants:
    """Holds the mutants of one trial. Only a sweep has more than one."""

    def __init__(self, targets: Iterable[MutantTarget]) -> None:
        self.positions: dict[Any, list[tuple[Drop, Steps]]] = {}
        self.needs_links = False
        self._was_reached = False
        for target in targets:
            for position, steps in target.ways:
                self.positions.setdefault(position, []).append(
                    (Drop(target.message, target.field, target.operation), steps)
                )
                self.needs_links |= not steps  # a keyword names its field

    def may_be_in(self, path: str | None, code: CodeType) -> bool:
        return any(each[0] == path and code.co_firstlineno <= each[2] for each in self.positions)

    def redirect(
        self, caller: Caller, runtime: Runtime, method: str, receiver: Any, args: _Arguments, kwargs: _Keywords
    ) -> tuple[Any, _Arguments, _Keywords]:
        try:
            if not self._was_reached:
                self._was_reached = True
                report(journal.folder, "reached")
            for drop, steps in self.positions[caller.position]:
                if steps and runtime.name_of(receiver) in (steps[0], None):
                    args = tuple(_without(each, steps[1:]) for each in args)
                    kwargs = _without(kwargs, steps[1:])
                elif not steps and method != "__init__":
                    stand_in = runtime.stand_in(drop, method, receiver, args or tuple(kwargs.values()))
                    receiver = receiver if stand_in is None else stand_in
        except Exception as error:  # a test that failed of this would pass for one that noticed
            report(journal.folder, "broken", f"{type(error).__name__}: {error}")
        return receiver, args, kwargs


def _without(value: Any, steps: Steps) -> Any:
    """The caller's dicts and lists are copied on the way, never changed."""
    step, rest = steps[0], steps[1:]
    if isinstance(step, str):
        if not isinstance(value, Mapping) or step not in value:
            return value
        if rest:
            return {**value, step: _without(value[step], rest)}
        return {key: each for key, each in value.items() if key != step}

    def element(index: int, each: Any) -> Any:
        return _without(each, rest) if min(index, LAST_INDEX) == step else each

    if type(value) is dict:
        return {key: element(index, each) for index, (key, each) in enumerate(value.items())}
    if type(value) in (list, tuple):
        return [element(index, each) for index, each in enumerate(value)]
    return value
