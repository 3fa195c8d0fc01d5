"""Fills a run with the schemas that Go code uses, and with its sites, converters and RPCs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Field, Message, Place, Rpc, SchemaFile
from protocov.analytics.model.packed import pack
from protocov.analytics.model.run import Run
from protocov.analytics.model.sources import Source
from protocov.collectors.importers.go.profiles import FileCoverage
from protocov.collectors.importers.request import ImportRequest
from protocov.collectors.indexing.facts import Facts
from protocov.collectors.indexing.go.handlers import Handlers
from protocov.collectors.indexing.go.index import NO_POSITION, Generated, GoFile, MemberUse, RpcUse, ServiceType
from protocov.collectors.indexing.go.modules import Workspace, files_in, text_of
from protocov.collectors.indexing.go.schemas import declared_in, plain
from protocov.collectors.recording.discovery import relative_path
from protocov.collectors.recording.field_behavior import add_setters
from protocov.collectors.recording.schema_facts import ProtoFinder, describe, digest_of


class Sites:
    """Collects a Go project's schemas and sites. `coverage` has the files that a profile covers."""

    def __init__(
        self, request: ImportRequest, project: Workspace, source: Source, coverage: Mapping[Path, FileCoverage]
    ) -> None:
        self._request, self._project, self._source, self._coverage = request, project, source, coverage
        self._index, self._facts = project.index, Facts()
        self._messages: dict[str, Message] = {}  # by the key of its Go type
        self._fields: dict[tuple[str, str], Field] = {}  # by that key, and the name in its tag
        self._named_rpcs: set[Rpc] = set()  # those that the application calls or handles
        self._loaded = {path.parent for path, each in coverage.items() if any(each.ran.values())}
        application = [function for file in self._index.files if not file.is_test for function in file.functions]
        self._used = {each.type for function in application for each in function.uses if not each.is_indirect}
        self._served = {each.stub for function in application for each in function.rpcs}

    def add_to(self, run: Run) -> None:
        schemas = list(self._schemas())
        handlers = Handlers(self._index, self._messages)
        for file in self._index.files:
            path = relative_path(file.path, self._request.root)
            if self._add_uses(file, path):
                run.site_files[path] = pack(text_of(file.path))
                for message, handler in (each for function in file.functions for each in handlers.of(function, path)):
                    message.handlers.append(handler)
        self._facts.finish()
        self._add_rpcs([rpc for schema in schemas for rpc in schema.rpcs])
        for schema in schemas:
            if not schema.module_path:  # a dependency's
                schema.rpcs = [rpc for rpc in schema.rpcs if rpc in self._named_rpcs]
        run.schemas = [schema for schema in schemas if schema.messages or schema.rpcs]

    def _is_own(self, path: Path) -> bool:
        tops = (self._request.root, *self._project.modules.values())
        is_downloaded = self._project.downloads is not None and path.is_relative_to(self._project.downloads)
        return not is_downloaded and any(
            path.is_relative_to(top) and "vendor" not in path.relative_to(top).parts for top in tops
        )

    def _schemas(self) -> Iterator[SchemaFile]:
        """Yields the schemas that count.

        Of a dependency's messages, those are the ones that the project has sites of.
        """
        root, given = self._request.root, self._request.schema
        finder = ProtoFinder(given.paths if given else {}, (each for each in files_in(root) if each.suffix == ".proto"))
        stubs = {stub.package for stub in self._served}
        for generated in sorted(self._index.generated.values(), key=lambda each: (each.package, each.path.name)):
            is_own = self._is_own(generated.path)
            if not (
                is_own or generated.package in stubs or any(each.type in self._used for each in generated.messages)
            ):
                continue
            file, names, is_inferred = declared_in(generated, given.named_files() if given else ())
            if file.package == "google.protobuf" and not is_own:
                continue
            schema = describe(
                file, self._source, "", _text_path(generated, file.name, finder) if is_own else None, root
            )
            schema.module, schema.inferred = generated.package, is_inferred
            schema.module_path = relative_path(generated.path, root) if is_own else ""
            add_setters(schema, file, root)
            by_name = {each.name: each for each in schema.messages}
            messages = {key: by_name[name] for key, name in names.items()}
            for each in (each for each in generated.messages if each.type in messages):
                messages[each.type].class_name = each.go_name
                for tagged in each.fields:
                    field = self._fields[each.type, tagged.name] = _numbered(messages[each.type], tagged.number)
                    field.deprecated |= tagged.is_deprecated
            self._messages |= messages
            if not is_own:
                wanted = {message for key, message in messages.items() if key in self._used}
                schema.messages = [each for each in schema.messages if each in wanted]
                schema.digest = digest_of(schema)
            yield schema

    def _add_uses(self, file: GoFile, path: str) -> bool:
        """Returns whether the file has sites."""
        has_sites = False
        for function in file.functions:
            for use in function.uses:
                if (field := self._fields.get((use.type, use.member))) is None:
                    continue
                message, ran = self._messages[use.type], self._ran(file, use)
                if file.is_test or use.is_indirect:
                    # That such a line ran does not show that it wrote or read this very field.
                    self._facts.add_use(message, field, use.operation, "", False if ran is False else None)
                    continue
                site = self._facts.add_site(message, field, Place(path, use.line), function.name, use.operation, ran)
                if use.is_constant:
                    site.add_use("literal")
                has_sites = True
        return has_sites

    def _ran(self, file: GoFile, use: MemberUse | RpcUse) -> bool | None:
        if use.needs == NO_POSITION and not file.is_test:  # a package's variables are set before any of its code runs
            return file.path.parent in self._loaded or None
        coverage = self._coverage.get(file.path)
        if coverage is None:
            return None
        return coverage.ran_at(use.proof) or (False if coverage.ran_at(use.needs) is False else None)

    def _add_rpcs(self, rpcs: list[Rpc]) -> None:
        services = grouped(rpcs, lambda rpc: plain(rpc.owner.rpartition(".")[2]))

        def declared(stub: ServiceType) -> list[Rpc]:
            """Returns a stub's RPCs: those in its own package, or else those of a service with its name."""
            namesakes = services.get(plain(stub.service), [])
            beside = [rpc for rpc in namesakes if rpc.schema.module == stub.package]
            has_messages = any(each.package == stub.package for each in self._index.generated.values())
            return beside or ([] if has_messages or len({rpc.owner for rpc in namesakes}) > 1 else namesakes)

        for file in self._index.files:
            for use in (each for function in file.functions for each in function.rpcs):
                for rpc in (each for each in declared(use.stub) if plain(each.name) == plain(use.method)):
                    self._facts.add_rpc_use(rpc, use.stub.fact, self._ran(file, use))
                    self._named_rpcs.update(() if file.is_test else [rpc])
        with_stubs = {rpc for stub in self._index.stubs for rpc in declared(stub)}
        served = {rpc.owner for rpc in self._named_rpcs}
        for rpc in rpcs:
            if rpc not in with_stubs:  # it goes through another library than grpc-go
                rpc.unknown |= {"called", "handled"}
            if rpc.owner not in served:
                rpc.add_use("unserved")


def _numbered(message: Message, number: int) -> Field:
    return next(each for each in message.fields if each.number == number)


def _text_path(generated: Generated, name: str, finder: ProtoFinder) -> Path | None:
    """Finds the .proto file. Go projects often compile one under its import path, and keep it beside the code."""
    beside = generated.path.with_name(name.rpartition("/")[2])
    return beside if beside.is_file() else finder.find(name, generated.path)
