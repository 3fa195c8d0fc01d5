"""Spares a command the stops for calls that only look at files, for as long as it has changed none.

Imports make thousands of those calls. A filter can be added only from within a process, so it is added while there is
still just one: before its first change, or before it starts another.
"""

from __future__ import annotations

from collections.abc import Mapping

from protocov.collectors.isolation.calls import CallRule, Flag, SystemCall
from protocov.collectors.isolation.confinement import add_filter, seccomp_program
from protocov.collectors.isolation.kernel import MACHINE
from protocov.collectors.isolation.layer import Layer

_NEW_THREAD = 0x10000  # CLONE_THREAD
_STARTING = {
    **dict.fromkeys(("fork", "vfork", "clone3"), CallRule(lambda _: None)),
    "clone": CallRule(lambda _: None, only_without=Flag(0, _NEW_THREAD)),
}
_STARTING_NUMBERS = {MACHINE.numbers[name] for name in _STARTING if name in MACHINE.numbers}


class Looking:
    def __init__(self, layer: Layer, rules: Mapping[str, CallRule]) -> None:
        self.is_stopped = False
        self.forking = 0  # a process that only forks trials, each of which starts out as that one is
        self.first_filter = seccomp_program(
            {name: each for name, each in rules.items() if not each.only_looks} | _STARTING
        )
        self._second_filter = seccomp_program({name: each for name, each in rules.items() if each.only_looks})
        self._layer = layer

    def postpones(self, call: SystemCall) -> bool:
        """Returns True if the call has to wait for the second filter. Its rule has already readied the layer."""
        if self.is_stopped or call.thread.id == self.forking or (self._layer.is_empty() and not _starts_process(call)):
            return False
        add_filter(call, self._second_filter, self._note_added)
        return True

    def _note_added(self, failing_thread: int) -> None:
        # One with a filter of its own cannot be given ours. The changes stay private, though it may then miss them.
        self.is_stopped = True


def _starts_process(call: SystemCall) -> bool:
    if call.number == MACHINE.numbers["clone3"]:
        return not int.from_bytes(call.read(call.arguments[0], 4), "little") & _NEW_THREAD
    return call.number in _STARTING_NUMBERS
