"""Merges runs, one at a time. The result depends on neither their order nor repeats."""

from __future__ import annotations

import collections
import gc
import hashlib
from collections.abc import Iterable
from typing import TypeVar

from protocov.analytics.errors import InputError
from protocov.analytics.model.code import SourceFile
from protocov.analytics.model.items import Field, Handler, Item, Rpc, SchemaFile
from protocov.analytics.model.packed import Packed
from protocov.analytics.model.run import NO_MESSAGES, Run, RunInfo, Unloaded
from protocov.analytics.model.scope import Scope, merged_scope
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Verdict
from protocov.analytics.store.merge_code import merge_file

_T = TypeVar("_T")
LOWER_BOUNDS = (
    "Several reports cover the same code. Methods, classes and sites are exact; the other counters are lower bounds. "
    "For exact figures, merge JaCoCo's .exec files first, or import Go's profiles in one command."
)


def merge_runs(runs: Iterable[tuple[str, Run]], label: str | None = None) -> Run:
    """Merges runs into one, and uses them up. Each comes with the name to give it in an error."""
    merger = _Merger()
    for name, run in runs:
        merger.add(name, run)
        del run
        gc.collect(1)  # a run is full of cycles; this frees it without scanning what earlier ones left to keep
    return merger.result(label)


class _Merger:
    def __init__(self) -> None:
        self.infos: list[RunInfo] = []
        self.scopes: list[Scope] = []
        self.sources: dict[str, Source] = {}
        self.files: dict[tuple[str, str, str, int], SourceFile] = {}
        self.schemas: dict[tuple[str, str], list[tuple[SchemaFile, str]]] = collections.defaultdict(list)
        self.verdicts: set[Verdict] = set()
        self.unloaded: set[Unloaded] = set()
        self.site_files: dict[str, Packed] = {}
        self.versions: dict[tuple[str, ...], tuple[str, str]] = {}

    def add(self, name: str, run: Run) -> None:
        self.infos.append(run.info)
        self.scopes.append(run.scope)
        self.verdicts.update(run.verdicts)
        self.unloaded.update(run.unloaded)
        for source in run.sources():
            known = self.sources.get(source.name, source)
            self.sources[source.name] = known._replace(facts=known.facts | source.facts)
        for path, text in run.site_files.items():
            self._check_version(("sites", path), text.text(), name)
            if "mutate" in run.scope.kinds and run.info.commit:  # a verdict depends on the tests too
                self._check_version(("verdicts", path, "The commit"), run.info.commit, name)
            self.site_files[path] = text
        # One JaCoCo report may hold the same class in two groups, and those stay apart.
        repeats: collections.Counter[tuple[str, str, str]] = collections.Counter()
        for file in sorted(run.files, key=lambda file: file.group):
            self._check_version(("code", file.source.name, file.group, file.path), file.digest, name)
            identity = (file.source.name, file.path, file.digest)
            repeats[identity] += 1
            kept = self.files.setdefault((*identity, repeats[identity]), file)
            if kept is not file:
                merge_file(kept, file)
        for schema in run.schemas:
            self._add_schema(schema, name, run)

    def result(self, label: str | None) -> Run:
        files = [self.files[key] for key in sorted(self.files)]
        schemas = [schema for namesakes in self.schemas.values() for schema, _ in namesakes]
        schemas.sort(key=lambda schema: (schema.source.name, schema.name, schema.module_path, schema.digest))
        for file in files:
            file.source = self.sources[file.source.name]
        for schema in schemas:
            _widen(schema, self.sources[schema.source.name])
        _list_each_rpc_once(schemas)
        info = _merged_info(self.infos, label)
        run = Run(info, merged_scope(self.scopes), files, schemas, sorted(self.verdicts), self.site_files)
        run.set_unloaded(self.unloaded)
        run.drop_installed_if_own()
        if any(file.lower_bound for file in run.files) and LOWER_BOUNDS not in info.notes:
            info.notes.append(LOWER_BOUNDS)
        if not run.is_empty():  # a shard with no protobuf test in it is no fault of the whole
            info.refusals = [each for each in info.refusals if each != NO_MESSAGES]
        return run

    def _add_schema(self, schema: SchemaFile, name: str, run: Run) -> None:
        namesakes = self.schemas[schema.source.name, schema.name]
        candidates = [(kept, origin) for kept, origin in namesakes if origin != name and _may_be_one(kept, schema)]
        if twin := next((kept for kept, _ in candidates if kept.digest == schema.digest), None):
            _merge_schema(twin, schema)
            return
        for kept, origin in candidates:
            # A run that holds both has shown that they are two schemas, not two versions of one.
            if not any(each.digest == kept.digest for each in run.schemas):
                raise _differs(schema.name, origin, name)
        namesakes.append((schema, name))

    def _check_version(self, key: tuple[str, ...], version: str, name: str) -> None:
        first_version, first_name = self.versions.setdefault(key, (version, name))
        if version != first_version:
            raise _differs(key[-1], first_name, name)


def _differs(what: str, first: str, second: str) -> InputError:
    return InputError(
        f"{what} differs between {first} and {second}. Runs can be merged only if they measured the same version."
    )


def _may_be_one(kept: SchemaFile, other: SchemaFile) -> bool:
    """Tells whether two schemas with one file name can be the same schema."""
    if kept.module_path and other.module_path and not (kept.installed or other.installed):
        return kept.module_path == other.module_path
    return kept.package == other.package


def _merged_info(infos: list[RunInfo], label: str | None) -> RunInfo:
    ids = sorted({each.id for each in infos})
    return RunInfo(
        id=ids[0] if len(ids) == 1 and not label else hashlib.sha256(repr((ids, label)).encode()).hexdigest()[:16],
        command=list(_agreed(tuple(each.command) for each in infos) or ("protocov", "combine")),
        created=max(each.created for each in infos),
        exit_code=max((each.exit_code for each in infos), key=abs),
        interrupted=any(each.interrupted for each in infos),
        commit=_agreed(each.commit for each in infos),
        branch=_agreed(each.branch for each in infos),
        label=label or _agreed(each.label for each in infos),
        notes=sorted({note for each in infos for note in each.notes}),
        refusals=sorted({refusal for each in infos for refusal in each.refusals}),
    )


def _agreed(values: Iterable[_T]) -> _T | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _widen(schema: SchemaFile, source: Source) -> None:
    # A fact that only another run's source could know stays unknown for this schema's items.
    if added := source.facts - schema.source.facts:
        for item in schema.items():
            item.unknown |= added
    schema.source = source


def _merge_schema(kept: SchemaFile, other: SchemaFile) -> None:
    both = kept.source._replace(facts=kept.source.facts | other.source.facts)
    _widen(kept, both)
    _widen(other, both)
    # The side that loaded the classes knows their real module.
    if (bool(other.module_path), other.module) > (bool(kept.module_path), kept.module):
        kept.module, kept.module_path, kept.dialect = other.module, other.module_path, other.dialect
    if (other.path, bool(other.text)) > (kept.path, bool(kept.text)):
        kept.path, kept.text = other.path, other.text
    kept.installed = kept.installed and other.installed
    for ours, theirs in zip(kept.messages, other.messages, strict=True):
        ours.used = ours.used or theirs.used
        ours.line = max(ours.line, theirs.line)
        ours.handlers = _merged_handlers([*ours.handlers, *theirs.handlers])
        ours.calls |= theirs.calls
        ours.misuses |= theirs.misuses
        for our_field, their_field in zip(ours.fields, theirs.fields, strict=True):
            _merge_item(our_field, their_field)
            _merge_sites(our_field, their_field)
    for our_value, their_value in zip(kept.enum_values, other.enum_values, strict=True):
        _merge_item(our_value, their_value)
    # An older run has no RPCs, and a client without a descriptor shows only those that it made stubs for.
    rpcs = {rpc.qualified: rpc for rpc in kept.rpcs}
    for rpc in other.rpcs:
        if rpc.qualified in rpcs:
            _merge_item(rpcs[rpc.qualified], rpc)
        else:
            rpc.schema = kept
            kept.rpcs.append(rpc)


def _list_each_rpc_once(schemas: list[SchemaFile]) -> None:
    # Each source has its own classes, and so its own fields. But an RPC is tested whichever source saw it.
    listed: dict[str, Rpc] = {}
    for schema in schemas:
        rpcs, schema.rpcs = schema.rpcs, []
        for rpc in rpcs:
            first = listed.setdefault(rpc.qualified, rpc)
            if first.source == rpc.source:
                schema.rpcs.append(rpc)
            else:
                rpc.line = first.line  # its own is of another text
                _merge_item(first, rpc)


def _merge_sites(kept: Field, other: Field) -> None:
    sites = {(site.place, site.operation, site.function): site for site in kept.sites}
    for site in other.sites:
        site.schema = kept.schema
        twin = sites.setdefault((site.place, site.operation, site.function), site)
        if twin is not site:
            # That one run has not reached it is no verdict on what the other has.
            untried = [each.unknown for each in (twin, site) if each.is_traced and twin.is_traced != site.is_traced]
            _merge_item(twin, site)
            twin.unknown = twin.unknown.union(*untried)
    kept.sites = [sites[key] for key in sorted(sites)]
    kept.drop_sites_that_ran_otherwise()


def _merged_handlers(handlers: list[Handler]) -> list[Handler]:
    # Two shards may know different types, since each goes by what its own tests passed.
    merged: dict[tuple[object, ...], Handler] = {}
    for each in handlers:
        kept = merged.setdefault(each.identity, each)
        merged[each.identity] = kept._replace(
            carried=kept.carried | each.carried,
            spare=kept.spare & each.spare,
            elsewhere=kept.elsewhere | each.elsewhere,
            is_whole=kept.is_whole or each.is_whole,
            builds=kept.builds or each.builds,
        )
    return sorted(merged.values(), key=lambda each: each.identity)


def _merge_item(kept: Item, other: Item) -> None:
    kept.line = max(kept.line, other.line)
    kept.unknown &= other.unknown
    for use, tests in other.uses.items():
        kept.add_use(use.operation, use.detail, tests)
