"""Makes a run from what a session's processes left behind. What cannot be trusted is refused, never shown as 0%."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from pathlib import Path

from protocov.analytics.errors import InputError
from protocov.analytics.model.items import SchemaFile
from protocov.analytics.model.run import NO_MESSAGES, Run, RunInfo
from protocov.analytics.model.scope import DESELECTED, OUTSIDE, UNREAD, UNRECORDED, Scope
from protocov.analytics.model.sources import Source
from protocov.analytics.text import listing
from protocov.codegen.errors import SchemaError
from protocov.codegen.marks import RUNTIME_FILE, accessors_called, counts_in_totals
from protocov.codegen.model import WELL_KNOWN_FILES, File
from protocov.codegen.pb2_source import pb2_module_name
from protocov.collectors.probe import journal
from protocov.collectors.probe.project_files import is_test_path
from protocov.collectors.probe.runtime import Runtime
from protocov.collectors.probe.runtimes import BY_NAME
from protocov.collectors.recording.checkout_modules import CheckoutModules
from protocov.collectors.recording.discovery import Setup, files_below, is_builder_module, python_files, relative_path
from protocov.collectors.recording.examples import ExampleValues
from protocov.collectors.recording.field_behavior import add_setters
from protocov.collectors.recording.indexing import ProjectCode, mark_unserved
from protocov.collectors.recording.journals import read_journals
from protocov.collectors.recording.processes import NOTHING_LOADED, Processes, unreached_note
from protocov.collectors.recording.project_python import ProjectPython
from protocov.collectors.recording.python_files import BuilderModule, measure_builders, measure_handwritten
from protocov.collectors.recording.rpc_facts import add_named_services, add_rpc_facts
from protocov.collectors.recording.schema_facts import ProtoFinder, add_accessor_facts, describe
from protocov.collectors.recording.sites import accesses_in
from protocov.collectors.recording.stock_schemas import lacking, loaded_schemas
from protocov.collectors.recording.traced_facts import add_traced_facts
from protocov.collectors.sources import BUILDERS, STOCK


class Assembly:
    def __init__(self, setup: Setup, scratch: Path, info: RunInfo, read_early: Mapping[Path, BuilderModule]) -> None:
        self.read_early = read_early
        self.setup = setup
        self.scratch = scratch
        self.result = Run(info, Scope({"run"}))
        self.refuse = info.refusals.append
        self.warn = info.notes.append
        self.journals = read_journals(scratch)
        found = list(files_below(setup.folder, ".py", ".proto"))
        # A command that is given in a subfolder must still learn of a new module above it.
        self.in_project = found if setup.folder == setup.root else [*files_below(setup.root, ".py", ".proto"), *found]
        self.saw_code = bool(self.journals.schemas or self.journals.digests)
        self.processes = Processes(self.journals.processes, setup.root)
        self.python = ProjectPython(*self.processes.newest_python())
        self.protos = ProtoFinder(setup.proto_paths, self.in_project)
        sources = python_files(setup.sources)
        self.builder_paths = {path.resolve() for path in found + sources if is_builder_module(path)}
        self.code_paths = sorted(self.builder_paths.union(sources))
        named = setup.schema.named_files() if setup.schema else []
        self.named = {file.name: file for file in named if file.name not in WELL_KNOWN_FILES}
        # Files are matched by what they declare, since a name depends on the root that it was compiled from.
        self.wanted = {name: file for file in self.named.values() for name in file.declared_names}
        self.with_builders: set[str] = set()
        self.with_other_builders: set[str] = set()  # that do not count
        self.loaded = loaded_schemas(self.journals.schemas)
        self.checkout = CheckoutModules(
            self.in_project, self.loaded, self.processes.import_path, setup.root, self.python
        )
        self.keys: dict[SchemaFile, set[str]] = {}

    def run(self, unreached: list[list[str]]) -> Run:
        """Makes the run. `unreached` has the command line of each Python that used protobuf without the probe."""
        run = self.result
        if self._processes_were_measured():
            run.verdicts = self.journals.verdicts
            code = self._python_code()
            self._add_code()
            self._add_stock_classes()
            self._drop_installed()
            for note in self.processes.notes(self.code_paths):
                self._lack(note)
            self._name_other_runtimes()
            add_named_services(run, self.named.values(), self.setup.proto_paths)
            add_rpc_facts(run, self.journals.rpcs)
            add_traced_facts(run, self.keys, self.journals.facts, code)
            mark_unserved(run, code)
            self._add_what_was_not_measured()
            run.files.sort(key=lambda file: file.path)
            run.schemas.sort(key=lambda schema: (schema.source.name, schema.name, schema.module_path))
        if run.is_empty() and not run.info.refusals:
            self.refuse(unreached_note(unreached) if unreached else NO_MESSAGES)
        elif unreached and not run.info.refusals:
            self._lack(unreached_note(unreached))
        elif not (self.saw_code or run.info.refusals):
            self.warn(NOTHING_LOADED)
        return run

    def close(self) -> None:
        self.python.close()

    def _python_code(self) -> ProjectCode:
        root = self.setup.root
        files = {each for each in self.in_project if each.suffix == ".py" and not is_builder_module(each)}
        paths = {relative_path(each, root): each for each in sorted(files) if each.name != RUNTIME_FILE}
        accessors = {path: _accessors_in(each) for path, each in paths.items()} if self.builder_paths else {}
        lines = {path: self.journals.arcs.lines(paths[path].resolve()) for path, names in accessors.items() if names}
        called = frozenset[str]().union(*(names for path, names in accessors.items() if not is_test_path(path)))
        return ProjectCode(root, sorted(paths), self.processes.import_path, self.python, called, lines)

    def _lack(self, note: str) -> None:
        self.warn(note)
        self.result.scope.omit("run", UNRECORDED, [note])

    def _add_what_was_not_measured(self) -> None:
        run, root = self.result, self.setup.root
        run.scope.omit("run", DESELECTED, self.journals.deselected)
        others = {path for path in self.in_project if path.suffix == ".py"}.difference(self.code_paths)
        run.scope.omit("run", OUTSIDE, (relative_path(path, root) for path in others))
        if self.setup.schema:
            declared = {each.owner for each in self.checkout.unloaded() if not each.member}
            declared.update(each.full_name for schema in self.loaded for each in schema.file.all_messages())
            run.scope.omit("run", OUTSIDE, declared.union(self.with_other_builders) - self.wanted.keys())
        else:
            run.set_unloaded(each for each in self.checkout.unloaded() if each.owner not in self.with_other_builders)
            run.scope.omit("run", UNREAD, self.checkout.unread)

    def _processes_were_measured(self) -> bool:
        if not (self.scratch / journal.INTACT_FILE).exists():
            advice = "Free some space, set TMPDIR, or lift any limit that a test sets on the size of files."
            self.refuse(f"Measurements could not be written to {self.scratch.parent}. {advice}")
            return False
        if reason := self.processes.why_nothing_was_measured(self.saw_code):
            self.refuse(reason)
        return not reason

    def _add_code(self) -> None:
        paths = self.code_paths
        if reason := self.processes.why_lines_were_not_measured(paths):
            self.refuse(reason)
            # Their messages must not pass for stock classes that were never loaded.
            loaded = {each.file.name for each in self.loaded}
            self.named = {name: file for name, file in self.named.items() if name in loaded}
            return
        if paths and self.journals.missed_threads:
            self.warn("Threads that were running before measuring began were not measured. Generate before `run`.")
        modules = []
        for path in paths:
            content = path.read_bytes()
            if self.journals.digests[path] - {hashlib.sha256(content).hexdigest()}:
                name = relative_path(path, self.setup.root)
                self.refuse(
                    f"{name} changed while the command ran, or the command ran an older copy of it, so it was not "
                    "measured. Run the command again or, if it uses an installed copy, install the project again."
                )
                continue
            arcs = self.journals.arcs.take(path)
            try:
                if path in self.builder_paths:
                    early = self.read_early.get(path)
                    modules.append((path, measure_builders(path, content, self.setup.root, arcs, self.python, early)))
                elif (file := measure_handwritten(path, content, self.setup.root, arcs, self.python)).classes:
                    self.result.files.append(file)
            except (InputError, SchemaError) as error:
                (self.refuse if path in self.builder_paths else self.warn)(str(error))
                self.result.scope.omit("run", UNREAD, [relative_path(path, self.setup.root)])
        self._add_builders(modules)

    def _add_builders(self, modules: list[tuple[Path, BuilderModule]]) -> None:
        examples = ExampleValues((each.schema, each.names, each.module) for _, each in modules)
        described: dict[frozenset[str], SchemaFile] = {}
        for path, module in modules:
            types = module.schema.declared_names
            if not (types & self.wanted.keys() if self.setup.schema else counts_in_totals(path)):
                self.with_other_builders |= types
                self.result.scope.omit("run", OUTSIDE, [module.code.path])
                continue
            self.with_builders |= types
            self.result.files.append(module.code)
            # Two copies of a module each have their methods, and share their fields.
            if types not in described:
                schema = described[types] = self._describe(
                    module.schema, BUILDERS, BY_NAME["builders"], module.module, module.code.path
                )
                for message in schema.messages:
                    message.class_name = module.names.classes[message.name]
                examples.add_to(schema, module.schema)
            add_accessor_facts(described[types], module.code)

    def _add_stock_classes(self) -> None:
        if self.journals.broken_hooks:
            self.refuse(
                f"Field tracing does not work on {self.journals.broken_hooks}, so fields were not measured. "
                "Upgrade protocov, or use another version of protobuf."
            )
            return
        # A class made at run time from a builder's descriptor is no stock class of the project's.
        chosen = [each for each in self.loaded if each.module or not each.file.declared_names & self.with_builders]
        if self.setup.schema:
            chosen = [each for each in chosen if each.file.declared_names & self.wanted.keys()]
            known = self.with_builders.union(*(each.file.declared_names for each in chosen))
            never_loaded = [file for file in self.named.values() if not file.declared_names & known]
            chosen += [self.checkout.schema_of(each) for each in never_loaded if not self.processes.is_anothers(each)]
        known_files = [*self.named.values(), *(each.file for each in self.loaded)]
        classes = {name: (each.module, cls) for each in self.loaded for name, cls in each.class_names.items()}
        examples = ExampleValues(((file, None, "") for file in known_files), classes)
        for each in chosen:
            module = each.module or pb2_module_name(each.file.name)
            schema = self._describe(each.file, STOCK, BY_NAME[each.runtime], module, each.path)
            schema.installed = not (each.path or self.setup.schema)
            for message in schema.messages:
                message.class_name = each.class_names.get(message.name, message.class_name)
            self.keys[schema] = each.keys
            examples.add_to(schema, each.file)

    def _drop_installed(self) -> None:
        """Says so where the project's code has more to do with a library's messages than with its own."""
        installed = {each.name: each.schema.module for each in self.result.messages() if each.schema.installed}
        self.result.drop_installed_if_own()
        if installed and not any(each.installed for each in self.result.schemas):
            touched = {(each.message, each.field) for each in accesses_in(self.journals.facts)}
            modules = [installed[message] for message, _ in touched if message in installed]
            if 2 * len(modules) > len(touched):
                self.warn(
                    f"Most fields that your code touches are not measured, as they are a library's, in "
                    f"{listing(sorted(set(modules)), 3)}. Name the modules that count with --schema."
                )

    def _name_other_runtimes(self) -> None:
        """If the project has no other messages, a library's or the unloaded ones of --schema would pass for them."""
        has_own = any(each.path for each in self.loaded) or any(map(self.journals.digests.get, self.builder_paths))
        note = self.processes.other_runtimes_note()
        if note and not has_own and (self.processes.other_messages or self.setup.schema or not self.result.schemas):
            self.refuse(note)
            self.result.schemas.clear()
        elif note:
            self.warn(note)

    def _describe(self, file: File, source: Source, runtime: Runtime, module: str, module_path: str) -> SchemaFile:
        text_path = self.protos.find(file.name, near=self.setup.root / module_path)
        schema = describe(file, source, runtime.calls, text_path, self.setup.root)
        schema.module, schema.module_path = module, module_path
        add_setters(schema, file, self.setup.root, runtime)
        self.result.schemas.append(schema)
        self._refuse_if_stale(file, runtime)
        return schema

    def _refuse_if_stale(self, file: File, runtime: Runtime) -> None:
        """Classes older than --schema would hide the very field that was just added."""
        for named in {self.wanted[name] for name in file.declared_names if name in self.wanted}:
            if missing := sorted(lacking(file, named, runtime)):
                self.refuse(
                    f"The classes of {file.name} are older than --schema: they lack {missing[0]}. Generate them again."
                )


def _accessors_in(path: Path) -> set[str]:
    try:
        return accessors_called(path.read_bytes())
    except OSError:
        return set()
