"""How a filter matches a name. assets/static.js does the same to what is typed in the static report."""

from __future__ import annotations


def letters(*names: str) -> str:
    """What a filter looks in. Case and underscores are dropped, so that `subClusterId` finds `sub_cluster_id`."""
    return " ".join(names).replace("_", "").lower()


def without_parameters(display: str) -> str:
    """A method is found by its name. Its parameter types would make it answer to other messages' names."""
    return display.partition("(")[0]
