"""What can be known of an item, and the counters that follow. These two tables drive every view.

A fact is yes, no or unknown: True, False or None. Unknown is never counted, so it is neither 0% nor 100%.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

WRITES = ("set", "add", "put", "merge")
READS = ("get", "has", "count", "contains")
ERASURES = ("remove", "clear")
# Writers first: a wrong one loses data.
OPERATIONS = (*WRITES, *READS, *ERASURES, "build", "parse", "serialize", "reflect", "other")


class Fact(NamedTuple):
    name: str
    kinds: tuple[str, ...]  # of the items that it is about
    operations: tuple[str, ...]  # a use with any of these makes it true
    is_compared: bool = True  # `diff` says when it is gained or lost
    phrase: str = ""  # for after "no longer", if its name will not do


class ItemCounter(NamedTuple):
    """Counts the items of one kind for which any of `facts` is true."""

    name: str
    title: str
    kind: str
    facts: tuple[str, ...]
    verb: str = "cover"  # as in "write 3 more fields"
    stand_ins: tuple[str, ...] = ()  # for a source that can know none of `facts`
    is_listed_when_empty: bool = True


FACTS = {
    fact.name: fact
    for fact in (
        Fact("written", ("field",), WRITES),
        Fact("read", ("field",), READS),
        Fact("serialized", ("field",), ("serialized",), is_compared=False),
        Fact("parsed", ("field",), ("parsed",), is_compared=False),
        Fact("indexed", (), ()),  # of no item: a source that knows it has read the code, for sites and converters
        Fact("misused", (), ()),  # likewise, for lines that the runtime refuses
        Fact("ran", ("site",), ("reached",), is_compared=False),
        Fact("populated", ("field", "site"), ("populated",)),
        Fact("asserted", ("field", "site"), ("asserted",), is_compared=False),  # compared site by site
        Fact("seen", ("enum_value",), ("seen",)),
        Fact("called", ("rpc",), ("called",)),
        Fact("handled", ("rpc",), ("handled",)),
        Fact("failed", ("rpc",), ("failed",), phrase="seen to fail"),
    )
}
# The first counter of a kind says whether an item of that kind is tested.
ITEM_COUNTERS = {
    counter.name: counter
    for counter in (
        ItemCounter("field", "Fields", "field", ("written", "read"), stand_ins=("serialized", "parsed")),
        ItemCounter("field_written", "Fields written", "field", ("written",), "write"),
        ItemCounter("field_read", "Fields read", "field", ("read",), "read"),
        ItemCounter("field_populated", "Fields populated", "field", ("populated",), "populate"),
        ItemCounter("enum_value", "Enum values", "enum_value", ("seen",)),
        ItemCounter("asserted", "Sites asserted", "site", ("asserted",), "assert"),
        ItemCounter("site", "Sites run", "site", ("ran",), "reach", is_listed_when_empty=False),
        ItemCounter("rpc", "RPCs", "rpc", ("called", "handled"), "call", is_listed_when_empty=False),
        ItemCounter(
            "rpc_error", "RPC errors tested", "rpc", ("failed",), "test an error of", is_listed_when_empty=False
        ),
    )
}
NOUNS = {"field": "field", "enum_value": "enum value", "site": "site", "rpc": "RPC"}
MAIN_COUNTERS = {kind: next(each for each in ITEM_COUNTERS.values() if each.kind == kind) for kind in NOUNS}

# JaCoCo's. A source may count other things in code, and those are titled by their names.
CODE_TITLES = {
    "instruction": "Instructions",
    "line": "Lines",
    "branch": "Branches",
    "complexity": "Complexity",
    "method": "Methods",
    "class": "Classes",
}
COUNTERS = (*CODE_TITLES, *ITEM_COUNTERS)
# As JaCoCo's own exports order them.
EXPORT_ORDER = ("instruction", "branch", "line", "complexity", "method", "class")


@cache
def facts_of(kind: str) -> tuple[Fact, ...]:
    return tuple(fact for fact in FACTS.values() if kind in fact.kinds)


def counter_title(name: str) -> str:
    if name in ITEM_COUNTERS:
        return ITEM_COUNTERS[name].title
    return CODE_TITLES.get(name) or name.replace("_", " ").capitalize() + "s"
