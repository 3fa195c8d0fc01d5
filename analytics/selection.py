"""Narrows a run: by the settings' exclusions, or to some classes."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from protocov.analytics.counter import CODE_COLUMNS
from protocov.analytics.errors import InputError
from protocov.analytics.patterns import matcher
from protocov.analytics.settings import Exclusion, Settings
from protocov.analytics.tables import Excluded, Tables, text_column

Mask = np.ndarray[Any, np.dtype[np.bool_]]


@dataclasses.dataclass
class _Removal:
    messages: Mask
    fields: Mask
    enum_values: Mask
    methods: Mask

    @classmethod
    def nothing(cls, run: Tables) -> _Removal:
        return cls(*(np.zeros(len(each), bool) for each in (run.messages, run.fields, run.enum_values, run.methods)))

    def add(self, other: _Removal) -> None:
        for name in vars(self):
            setattr(self, name, getattr(self, name) | getattr(other, name))


def apply_exclusions(run: Tables, settings: Settings) -> Tables:
    removals = [(_describe(each), each.reason, _matched(run, each)) for each in settings.exclusions]
    if settings.exclude_deprecated:
        removals.append(("deprecated", "marked deprecated in the schema", _deprecated(run)))
    if not removals:
        return run
    total = _Removal.nothing(run)
    for _, _, removal in removals:
        total.add(removal)
    listed = [Excluded(what, reason, _names(run, removal)) for what, reason, removal in removals]
    return dataclasses.replace(_without(run, total), excluded=listed)


def only_classes(run: Tables, pattern: str) -> Tables:
    """The pattern may leave out the package. A stock `_pb2` class goes by its message's name."""
    chosen = matching(run.classes["qualified"], pattern) | matching(run.classes["name"], pattern)
    named = matching(run.messages["name"], pattern) | matching(run.messages["class_name"], pattern)
    messages = run.messages["name"].isin(run.classes["message"][chosen]).to_numpy() | named
    if not chosen.any() and not messages.any():
        raise InputError(
            f"No class in {run.path} matches {pattern!r}. `protocov report` lists them; * matches any text."
        )
    fields = run.fields["message_id"].isin(run.messages["id"][messages]).to_numpy()
    enum_values = run.enum_values["enum"].isin(run.fields["type_name"][fields]).to_numpy()
    methods = run.methods["class_id"].isin(run.classes["id"][chosen]).to_numpy()
    verdicts = run.verdicts[run.verdicts["message"].isin(run.messages["name"][messages])]
    return dataclasses.replace(
        _without(run, _Removal(~messages, ~fields, ~enum_values, ~methods)),
        verdicts=verdicts,
        findings=run.findings[run.findings["verdict_id"].isin(verdicts["id"])],
        ignores=run.ignores[run.ignores["verdict_id"].isin(verdicts["id"])],
    )


def matching(names: pd.Series[Any], *patterns: str) -> Mask:
    matches = matcher(patterns)
    return names.isin([name for name in set(names) if name and matches(name)]).to_numpy()


def _parts(run: Tables) -> pd.Series[Any]:
    """The full name of the field or oneof that each method exists for."""
    pairs = zip(run.methods["message"], run.methods["part"], strict=True)
    return text_column((f"{message}.{part}" if part else "" for message, part in pairs), run.methods)


def _matched(run: Tables, exclusion: Exclusion) -> _Removal:
    removal = _Removal.nothing(run)
    if exclusion.enum_value:
        removal.enum_values = matching(run.enum_values["qualified"], exclusion.enum_value)
        return removal
    message = exclusion.message or "*"
    methods, fields = matching(run.methods["message"], message), matching(run.fields["message"], message)
    if exclusion.field:
        methods = methods & (matching(run.methods["part"], exclusion.field) | matching(_parts(run), exclusion.field))
        names = (run.fields["name"], run.fields["qualified"])
        fields = fields & (matching(names[0], exclusion.field) | matching(names[1], exclusion.field))
    if exclusion.operation:
        removal.methods = methods & matching(run.methods["operation"], exclusion.operation)
        return removal
    removal.methods, removal.fields = methods, fields
    if not exclusion.field:
        removal.messages = matching(run.messages["name"], message)
        scopes = text_column((name.rpartition(".")[0] for name in run.enum_values["enum"]), run.enum_values)
        nested = scopes.isin(run.messages["name"][removal.messages]).to_numpy()
        removal.enum_values = nested | matching(run.enum_values["enum"], message)
    return removal


def _deprecated(run: Tables) -> _Removal:
    messages = run.messages["deprecated"]
    gone = run.messages["name"][messages]
    fields = run.fields["deprecated"] | run.fields["message"].isin(gone)
    methods = run.methods["message"].isin(gone) | _parts(run).isin(run.fields["qualified"][fields])
    return _Removal(*(each.to_numpy() for each in (messages, fields, run.enum_values["deprecated"], methods)))


def _describe(exclusion: Exclusion) -> str:
    return ", ".join(f"{key} {value}" for key, value in vars(exclusion).items() if value and key != "reason")


def _names(run: Tables, removal: _Removal) -> list[str]:
    """What went, each thing under the name of the largest part that went with it."""
    messages = run.messages["name"][removal.messages]
    fields = run.fields[removal.fields & ~run.fields["message"].isin(messages)]
    covered = run.methods["message"].isin(messages) | _parts(run).isin(fields["qualified"])
    methods = run.methods[removal.methods & ~covered]
    method_names = (
        f"{owner}.{name}" for owner, name in zip(methods["qualified_class"], methods["display"], strict=True)
    )
    return sorted({*messages, *fields["qualified"], *run.enum_values["qualified"][removal.enum_values], *method_names})


def _without(run: Tables, removal: _Removal) -> Tables:
    methods = run.methods[~removal.methods]
    classes = _resummed(run.classes, methods, run.methods[removal.methods], "class_id")
    classes["class_covered"] = (classes["method_covered"] > 0).astype(np.int64)
    classes["class_missed"] = ((classes["method_missed"] > 0) & (classes["method_covered"] == 0)).astype(np.int64)
    files = _resummed(run.files, classes, run.methods[removal.methods], "file_id")
    fields = run.fields[~removal.fields]
    return dataclasses.replace(
        run,
        files=files,
        classes=classes,
        methods=methods,
        messages=run.messages[~removal.messages],
        fields=fields,
        uses=run.uses[run.uses["field_id"].isin(fields["id"])],
        enum_values=run.enum_values[~removal.enum_values],
    )


def _resummed(parents: pd.DataFrame, kept: pd.DataFrame, removed: pd.DataFrame, key: str) -> pd.DataFrame:
    """Only a parent that lost something is summed again, since JaCoCo's own line counts are not sums."""
    left = parents[parents["id"].isin(kept[key])].copy()
    sums = kept.groupby(key)[CODE_COLUMNS].sum().reindex(left["id"]).to_numpy(dtype=np.int64)
    touched = left["id"].isin(removed[key]).to_numpy()
    left[CODE_COLUMNS] = np.where(touched[:, None], sums, left[CODE_COLUMNS].to_numpy())
    return left
