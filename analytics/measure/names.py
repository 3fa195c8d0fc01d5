"""Names for methods and items that stay the same from run to run, for baselines and diffs."""

from __future__ import annotations

import collections
import difflib
from collections.abc import Iterable, Iterator

from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.items import Item, Message, SchemaFile, Site
from protocov.analytics.model.run import Run
from protocov.analytics.text import printable

_LIKENESS_OF_A_TYPO = 0.85  # at 0.8, `depend_frames` passes for `pending_frames`


def named_methods(run: Run) -> Iterator[tuple[Class, list[tuple[str, Method]]]]:
    """Names each method: an overload with its parameters, and a property's setter with a number."""
    earlier: dict[tuple[str, str], list[str]] = {}
    for owner in run.classes():
        prefix = f"{one_line(owner.qualified)}."
        names = [each.display if each.signature else each.name for each in owner.methods]
        names = [prefix + (name if name.isidentifier() else one_line(name)) for name in names]
        # Two classes can have one name too.
        namesakes = earlier.setdefault((owner.source.name, prefix), [])
        namesakes += names
        if len(set(namesakes)) < len(namesakes):
            names = _numbered(namesakes)[len(namesakes) - len(names) :]
        yield owner, list(zip(names, owner.methods, strict=True))


def _numbered(names: list[str]) -> list[str]:
    repeats: collections.Counter[str] = collections.Counter()
    numbered = []
    for name in names:
        repeats[name] += 1
        numbered.append(name if repeats[name] == 1 else f"{name}#{repeats[name]}")
    return numbered


def module_of(path: str) -> str:
    """Returns the dotted name that a file most likely has."""
    return path.rpartition(".")[0].removesuffix("/__init__").removeprefix("src/").replace("/", ".")


def letters(name: str) -> str:
    """Returns what `gift_note` and `giftNote` have in common."""
    return name.replace("_", "").lower()


def meant_by(typo: str, names: Iterable[str]) -> str:
    """Returns the one of the names that it is likely to be a misspelling of, or ""."""
    return "".join(difflib.get_close_matches(typo, names, 1, _LIKENESS_OF_A_TYPO))


def one_line(name: str) -> str:
    return " ".join(printable(name).split())


class Names:
    """A full name, followed by its module where two schemas of one source declare it."""

    def __init__(self, run: Run) -> None:
        declared = {(each.schema, each.name) for each in run.messages()}
        declared |= {(each.schema, each.owner) for each in (*run.enum_values(), *run.rpcs())}
        counts = collections.Counter((schema.source, name) for schema, name in declared)
        self._ambiguous = {(schema, name) for schema, name in declared if counts[schema.source, name] > 1}

    def of_message(self, message: Message) -> str:
        return message.name + self._home(message.schema, message.name)

    def of_item(self, item: Item) -> str:
        """Names an item. A site goes by its function and field, so that moving code changes nothing."""
        name = item.qualified + self._home(item.schema, item.owner)
        return one_line(f"{item.operation} of {name} in {item.function}") if isinstance(item, Site) else name

    def _home(self, schema: SchemaFile, name: str) -> str:
        if (schema, name) not in self._ambiguous:
            return ""
        return one_line(f"@{schema.module_path or schema.name}")
