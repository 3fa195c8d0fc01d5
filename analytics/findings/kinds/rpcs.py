"""RPCs that no test calls, and those that no test sees fail."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from protocov.analytics.findings.index import PROJECT, RunIndex
from protocov.analytics.findings.kinds.unloaded import UNLOADED
from protocov.analytics.measure.rollups import grouped, services
from protocov.analytics.model.items import Message, Rpc, Use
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
_THROUGH_A_STUB = " in a test, through a stub or on the servicer."
_MOST_APART = 3  # more RPCs that only a stand-in takes show how the tests are made, and not as many oversights


def find(index: RunIndex) -> Iterator[Finding]:
    by_name = grouped(index.run.messages(), lambda each: each.name)
    for service in () if index.operations else services(index.run):
        is_uncalled = not any(rpc.tested for rpc in service.rpcs)
        # A project may use a library's messages and have nothing to do with its services.
        is_foreign = service.schema.installed and is_uncalled
        is_unserved = is_uncalled and all(Use("unserved") in rpc.uses for rpc in service.rpcs)
        weak = [rpc for rpc in service.rpcs if rpc.tested is False or (rpc.tested and rpc.fact("failed") is False)]
        is_folded = is_foreign or is_unserved
        if is_uncalled and not is_folded:
            faked = [rpc for rpc in weak if any(_was_built(index, each) for each in by_name.get(rpc.request, ()))]
            if len(faked) > _MOST_APART:
                yield _of_faked_service(index, faked)
                weak = [rpc for rpc in weak if rpc not in faked]
        yield from (_of_rpc(index, rpc, is_folded) for rpc in weak)


def _was_built(index: RunIndex, request: Message) -> bool:
    """Tells if the application has made it. If its RPC was never called, a stand-in for the stub took it."""
    return "write" in index.functions_on(request) or (request.used and not request.fields)


def _of_faked_service(index: RunIndex, rpcs: list[Rpc]) -> Finding:
    parts = [_of_rpc(index, rpc, is_folded=True) for rpc in rpcs]
    return Finding(
        heading=UNCALLED.heading,
        source=rpcs[0].source,
        name=rpcs[0].owner,
        problem=f"tests build the requests of {len(rpcs)} RPCs, and send none through a real stub",
        list_entries=lambda: [entry for each in parts for entry in each.entries],
        place=rpcs[0].place,
        items=[rpc.name for rpc in rpcs],
        parts=parts,
        script=comments("Call each of them" + _THROUGH_A_STUB),
    )


def _of_rpc(index: RunIndex, rpc: Rpc, is_folded: bool) -> Finding:
    call = f"Call {rpc.name}" + (f" with a {rpc.request}" if rpc.request else "")
    how = " that it must refuse, and assert on the status." if rpc.tested else _THROUGH_A_STUB
    return Finding(
        heading=(NEVER_FAILS if rpc.tested else UNCALLED).heading,
        source=rpc.source,
        name=rpc.qualified,
        problem="no test sees it fail" if rpc.tested else "never called",
        list_entries=partial(_entries, index, rpc),
        about=rpc,
        place=rpc.place,
        is_folded=is_folded,
        script=comments(call + how),
    )


def _entries(index: RunIndex, rpc: Rpc) -> list[Entry]:
    name, unloaded = index.names.of_item(rpc), UNLOADED.line(PROJECT, rpc.qualified)
    uncalled = Entry(UNCALLED, rpc.source.name, name, name, rpc.owner, excuses=(unloaded,))
    if not rpc.tested:
        return [uncalled]
    return [uncalled._replace(kind=NEVER_FAILS, excuses=(uncalled.line, unloaded), comes_with=(name,))]
