"""A run, indexed the ways that pages look things up. Each index is built on first use."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Any

import pandas as pd

from protocov.analytics import gate, rollups
from protocov.analytics.counter import CODE_COLUMNS, Counter
from protocov.analytics.errors import InputError
from protocov.analytics.gaps import Gap, find_gaps
from protocov.analytics.run_format import unpack
from protocov.analytics.settings import Settings
from protocov.analytics.tables import Row, Tables, grouped, rows

NO_PACKAGE = "(no package)"


class RunView:
    """Rows get a `key`: their name in a URL, which stays the same from run to run."""

    def __init__(self, run: Tables, settings: Settings) -> None:
        self.run = run
        self.settings = settings
        self.source_lines: Callable[[int], list[str]] = lru_cache(maxsize=4)(self._source_lines)

    @cached_property
    def totals(self) -> dict[str, Counter]:
        return rollups.totals(self.run)

    @cached_property
    def gaps(self) -> list[Gap]:
        return find_gaps(self.run)

    @cached_property
    def verdict(self) -> gate.Verdict | InputError:
        try:
            return gate.judge(self.run, self.settings)
        except InputError as error:
            return error

    @cached_property
    def packages(self) -> dict[str, Row]:
        found = list(rows(rollups.packages(self.run)))
        for each in found:
            each["name"] = " / ".join(filter(None, (each["group"], each["package"] or NO_PACKAGE)))
        return _keyed(found, lambda each: each["package"] or NO_PACKAGE)

    @cached_property
    def classes(self) -> dict[int, Row]:
        package_keys = {_package_of(each): key for key, each in self.packages.items()}
        found = [each | {"package_key": package_keys[_package_of(each)]} for each in rows(self.run.classes)]
        return {
            each["id"]: each for each in _keyed(found, lambda each: f"{each['package_key']}/{each['name']}").values()
        }

    @cached_property
    def classes_by_key(self) -> dict[str, Row]:
        return {each["key"]: each for each in self.classes.values()}

    @cached_property
    def classes_by_package(self) -> dict[Any, list[Row]]:
        return _index(self.classes.values(), lambda each: each["package_key"])

    @cached_property
    def classes_by_message(self) -> dict[Any, list[Row]]:
        return _index(self.classes.values(), lambda each: (each["source"], each["message"]))

    @cached_property
    def classes_by_file(self) -> dict[Any, list[Row]]:
        return _index(self.classes.values(), lambda each: each["file_id"])

    @cached_property
    def files(self) -> dict[int, Row]:
        return {each["id"]: each for each in _keyed(rows(self.run.files), lambda each: each["path"]).values()}

    @cached_property
    def methods(self) -> list[Row]:
        """Each with its counters as one tuple, `counts`, which a few distinct values are shared for."""
        frame: pd.DataFrame = self.run.methods
        found = self.run.method_rows
        shared: dict[tuple[int, ...], tuple[int, ...]] = {}
        for method, counts in zip(
            found, zip(*(frame[name].tolist() for name in CODE_COLUMNS), strict=True), strict=True
        ):
            method["counts"] = shared.setdefault(counts, counts)
        return found

    @cached_property
    def methods_by_class(self) -> dict[Any, list[Row]]:
        return _index(self.methods, lambda each: each["class_id"])

    def methods_of(self, classes: Iterable[Row]) -> list[Row]:
        return [method for each in classes for method in self.methods_by_class[each["id"]]]

    @cached_property
    def messages(self) -> dict[str, Row]:
        ordered = sorted(rows(rollups.messages(self.run)), key=lambda each: each["source"], reverse=True)
        return _keyed(ordered, lambda each: each["name"])

    @cached_property
    def message_keys(self) -> dict[tuple[str, str], str]:
        """By source and name. With an empty source, that of any."""
        keys = {(each["source"], each["name"]): key for key, each in self.messages.items()}
        return keys | {("", name): name for _, name in keys}

    @cached_property
    def fields_by_message(self) -> dict[Any, list[Row]]:
        return grouped(self.run.fields, "message_id")

    @cached_property
    def fields_by_type(self) -> dict[Any, list[Row]]:
        fields = (field for each in list(self.fields_by_message.values()) for field in each)
        return _index(fields, lambda field: (field["source"], field["type_name"]))

    @cached_property
    def values_by_enum(self) -> dict[Any, list[Row]]:
        return grouped(self.run.enum_values, "source", "enum")

    @cached_property
    def outcomes_by_field(self) -> dict[Any, list[Row]]:
        return grouped(self.run.outcomes, "declared")

    def _source_lines(self, file_id: int) -> list[str]:
        return unpack(self.files[file_id]["text"]).removesuffix("\n").split("\n")


def _package_of(row: Row) -> tuple[str, str, str]:
    return row["source"], row["group"], row["package"]


def _keyed(found: Iterable[Row], name_of: Callable[[Row], str]) -> dict[str, Row]:
    repeats: collections.Counter[str] = collections.Counter()
    keyed = {}
    for row in found:
        name = name_of(row)
        repeats[name] += 1
        row["key"] = name if repeats[name] == 1 else f"{name}~{repeats[name]}"
        if CODE_COLUMNS[0] in row:
            row["counts"] = tuple(row[column] for column in CODE_COLUMNS)
        keyed[row["key"]] = row
    return keyed


def _index(found: Iterable[Row], key_of: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    index = collections.defaultdict(list)
    for row in found:
        index[key_of(row)].append(row)
    return index
