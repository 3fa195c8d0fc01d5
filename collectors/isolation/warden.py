"""Runs behind a `Sandbox` as its own process. When its input ends, as when protocov is killed, it clears all away."""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from protocov.collectors.isolation.machines import MACHINES
from protocov.collectors.isolation.policy import Policy, Unavailable
from protocov.collectors.isolation.snapshot import remove

if TYPE_CHECKING:
    from protocov.collectors.isolation.isolated import Isolated
    from protocov.collectors.isolation.unisolated import Unisolated


def main() -> None:
    policy, private, scratch, shared = pickle.load(sys.stdin.buffer)
    try:
        keeper = _keeper(policy, private, scratch, shared)
        try:
            _reply(None)
            while request := pickle.load(sys.stdin.buffer):
                _reply(_attempt(getattr(keeper, request[0]), request[1:]))
        finally:
            keeper.stop()
    except (EOFError, BrokenPipeError):
        with suppress(OSError):
            remove(shared)  # protocov no longer can, and it may hold values from the tests
    except Unavailable as error:
        _reply(error)
    finally:
        with suppress(OSError):
            remove(private)


def _keeper(policy: Policy, private: str, scratch: str, shared: str) -> Isolated | Unisolated:
    if not policy.isolates:
        from protocov.collectors.isolation.unisolated import Unisolated

        return Unisolated(scratch)
    if sys.platform != "linux":
        raise Unavailable("it does not run Linux")
    if os.uname().machine not in MACHINES or sys.maxsize < 2**32:
        raise Unavailable(f"protocov knows the system calls only of {' and '.join(MACHINES)}, with a 64-bit Python")
    from protocov.collectors.isolation.isolated import Isolated

    return Isolated(policy, private, scratch, shared)


def _attempt(method: Callable[..., object], arguments: tuple[object, ...]) -> object:
    try:
        return method(*arguments)
    except OSError as error:
        return error


def _reply(result: object) -> None:
    os.write(sys.stdout.fileno(), pickle.dumps(result))


if __name__ == "__main__":
    main()
