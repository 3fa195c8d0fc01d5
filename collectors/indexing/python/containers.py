"""Knows what Python's own functions make of collections, and of what they are told to call."""

from __future__ import annotations

from protocov.collectors.indexing.python.values import CallableValue, Collection, Value, any_of, tuple_of

_SAME_ELEMENTS = frozenset(("list", "tuple", "sorted", "reversed", "iter", "aiter", "set", "deque", "islice", "tqdm"))
_ONE_ELEMENT = frozenset(("next", "anext", "min", "max"))
_COMBINING = frozenset(("enumerate", "zip", "chain", "filter", "gather", "wait_for", "to_thread"))
PASSING_ON = _SAME_ELEMENTS | _ONE_ELEMENT | _COMBINING
TAKING_A_FUNCTION = frozenset(("sorted", "sort", "min", "max", "filter", "map"))  # which they call on each element
# The methods of lists, mappings, queues, futures and streams.
GIVING_AN_ELEMENT = frozenset(
    ("get", "pop", "get_or_create", "setdefault", "popleft", "get_nowait", "result", "read", "recv_message")
)


def element_of(value: Value, is_key: bool = True) -> Value:
    """Returns what the value holds. Iterating over a mapping gives its keys."""
    return None if not isinstance(value, Collection) or (value.is_mapping and is_key) else value.element


def joined(*collections: Value) -> Collection:
    return Collection(any_of(map(element_of, collections)))


def passed_on(function: str, arguments: list[Value]) -> Value:
    """Returns what one of `PASSING_ON` gives."""
    first = arguments[0] if arguments else None
    if function in _SAME_ELEMENTS:
        return Collection(element_of(first))
    if function in _ONE_ELEMENT:
        return element_of(first) if function.endswith("next") or len(arguments) == 1 else None
    if function in ("enumerate", "zip"):
        return Collection(tuple_of(*map(element_of, [None, first] if function == "enumerate" else arguments)))
    if function in ("chain", "filter"):
        return joined(*arguments[function == "filter" :])
    if function == "gather":
        return tuple_of(*arguments)
    if function == "to_thread":
        return first.result if isinstance(first, CallableValue) else None
    return first
