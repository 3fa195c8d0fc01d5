"""RPCs that no test calls, and those that no test sees fail."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from protocov.analytics.findings.index import PROJECT, RunIndex
from protocov.analytics.findings.kinds.unloaded import UNLOADED
from protocov.analytics.measure.rollups import services
from protocov.analytics.model.items import Rpc, Use
from protocov.analytics.suggest.calls import comments


def _untraced(index: RunIndex) -> Iterator[Entry]:
    return (entry for rpc in index.run.rpcs() if rpc.tested is None for entry in _entries(index, rpc))


UNCALLED = Kind(
    word="rpc",
    noun="uncalled RPC",
    thing="rpc",
    heading=Heading(40, "rpc", "RPCs never called"),
    evidence=from_facts("called", "handled"),
    complaint="RPC {name} is untested",
    remedy="Call it in a test.",
    unknown=_untraced,
    when_unknown="`protocov proxy` sees the calls of any gRPC library.",
)
NEVER_FAILS = Kind(
    word="rpc_error",
    noun="untested RPC error",
    thing="rpc",
    heading=Heading(100, "rpc_error", "RPCs that no test sees fail"),
    evidence=from_facts("failed"),
    complaint="RPC {name} is never seen to fail",
    remedy="Send it a request that it must refuse, and assert on the status.",
)
KINDS = (UNCALLED, NEVER_FAILS)


def find(index: RunIndex) -> Iterator[Finding]:
    for service in () if index.operations else services(index.run):
        # A project may use a library's messages and have nothing to do with its services.
        is_foreign = service.schema.installed and not any(rpc.tested for rpc in service.rpcs)
        is_unserved = all(Use("unserved") in rpc.uses and not rpc.tested for rpc in service.rpcs)
        for rpc in service.rpcs:
            if rpc.tested is False or (rpc.tested and rpc.fact("failed") is False):
                call = f"Call {rpc.name}" + (f" with a {rpc.request}" if rpc.request else "")
                how = " that it must refuse, and assert on the status." if rpc.tested else _THROUGH_A_STUB
                yield Finding(
                    heading=(NEVER_FAILS if rpc.tested else UNCALLED).heading,
                    source=rpc.source,
                    name=rpc.qualified,
                    problem="no test sees it fail" if rpc.tested else "never called",
                    list_entries=partial(_entries, index, rpc),
                    about=rpc,
                    place=rpc.place,
                    is_folded=is_foreign or is_unserved,
                    script=comments(call + how),
                )


_THROUGH_A_STUB = " in a test, through a stub or on the servicer."


def _entries(index: RunIndex, rpc: Rpc) -> list[Entry]:
    name, unloaded = index.names.of_item(rpc), UNLOADED.line(PROJECT, rpc.qualified)
    uncalled = Entry(UNCALLED, rpc.source.name, name, name, rpc.owner, excuses=(unloaded,))
    if not rpc.tested:
        return [uncalled]
    return [uncalled._replace(kind=NEVER_FAILS, excuses=(uncalled.line, unloaded), comes_with=(name,))]
