"""Keeps the proxy up for a command or until it is told to stop, and makes a run of its traffic."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.model.run import Run
from protocov.analytics.model.scope import Scope
from protocov.analytics.store.project import project_root
from protocov.collectors.proxy.addresses import Address
from protocov.collectors.proxy.server import Proxy
from protocov.collectors.proxy.wire_facts import traffic_notes, wire_schemas
from protocov.collectors.recording.command import run_command
from protocov.collectors.recording.provenance import run_info

ADDRESS_VARIABLE = "PROTOCOV_PROXY"


def record(proxy: Proxy, address: Address, command: list[str], label: str | None, say: Callable[[str], None]) -> Run:
    traffic, root = proxy.traffic, project_root(Path())
    if traffic.schema and not any(file.rpcs for file in traffic.schema.files.values()):
        raise InputError("The schema declares no service. Pass the file that has the server's with --schema.")
    info = run_info(command or ["protocov", "proxy", "--to", str(proxy.target)], root, label)
    with ExitStack() as stack:
        with _without_grpc_log():
            bound = stack.enter_context(proxy.listening(address))
        passing = f"Passing calls from {bound} to {proxy.target}."
        if command:
            say(passing)
            info.exit_code, info.interrupted = run_command(command, {ADDRESS_VARIABLE: str(bound)})
        else:
            _wait_for_signal(lambda: say(f"{passing} Press Ctrl-C to stop and save the run."))
    info.notes.extend(traffic_notes(traffic))
    if traffic.statuses:
        return Run(info, Scope({"proxy"}), schemas=wire_schemas(traffic, root))
    info.refusals.append(proxy.schema_problem or f"Nothing was measured: {_why_nothing(proxy, bound)}")
    return Run(info, Scope({"proxy"}))


def _why_nothing(proxy: Proxy, bound: Address) -> str:
    if proxy.traffic.unknown_methods.count:
        return "no call was to a method of the schema. Pass the server's own with --schema."
    if proxy.traffic.undelivered_calls.count:
        return f"no call reached the server at {proxy.target}."
    return f"no call came to {bound}. Point the tests there, without TLS; a command finds it in {ADDRESS_VARIABLE}."


def _wait_for_signal(announce: Callable[[], None]) -> None:
    """Waits for SIGINT or SIGTERM. The handlers stay, so that a second signal does not cut the saving short."""
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: received.append(number))
    announce()
    while not received:
        time.sleep(0.05)


@contextmanager
def _without_grpc_log() -> Iterator[None]:
    """Silences gRPC, which would repeat our warnings.

    It reads the setting once, and the command must not inherit it.
    """
    with ExitStack() as stack:
        if "GRPC_VERBOSITY" not in os.environ:
            os.environ["GRPC_VERBOSITY"] = "NONE"
            stack.callback(os.environ.pop, "GRPC_VERBOSITY")
        yield
