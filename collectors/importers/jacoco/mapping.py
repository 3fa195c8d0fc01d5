"""Maps generated Java classes to messages, and their methods to fields and operations."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from protocov.analytics.model.code import Class, SourceFile
from protocov.analytics.model.items import Message, SchemaFile
from protocov.analytics.model.lines import counted_lines
from protocov.analytics.model.run import Run
from protocov.analytics.text import listing
from protocov.codegen.schema import Schema
from protocov.collectors.importers.jacoco import inference
from protocov.collectors.importers.jacoco.examples import JavaExamples
from protocov.collectors.importers.jacoco.field_uses import record_uses
from protocov.collectors.importers.jacoco.message_code import MessageCode
from protocov.collectors.importers.jacoco.required_fields import RequiredFields
from protocov.collectors.indexing.jvm import java_names
from protocov.collectors.indexing.jvm.generated import outermost
from protocov.collectors.indexing.jvm.indexer import Index
from protocov.collectors.indexing.jvm.java_names import BUILDER
from protocov.collectors.recording.schema_facts import describe, digest_of
from protocov.collectors.sources import JAVA

_NAMES_SHOWN = 3


class JavaMapping:
    def __init__(self, run: Run, schema: Schema | None, root: Path) -> None:
        self._run = run
        self._schema = schema
        self._declared: dict[str, Message] = {}  # by binary name
        self._found: list[MessageCode] = []  # of the declared messages
        self._inferred: dict[str, SchemaFile] = {}
        self._inferred_messages: dict[tuple[str, str], Message] = {}
        self._classes = {each.binary_name: each for each in run.classes()}
        candidates = {name.removesuffix(BUILDER) for name in self._classes}
        self._recognized = {name for name in candidates if inference.is_message(name, self._classes)}
        # Kotlin's DSL is in the report, but not the getters by which it fetches each list and map.
        self._dsls = {inference.message_of_dsl(each) for each in self._classes.values()} - {""}
        self._required = RequiredFields(schema)
        self._lines_of = lru_cache(maxsize=1)(lambda file: list(counted_lines(file)))
        if schema:
            self._describe(schema, root)

    def apply(self) -> None:
        for file in self._run.files:
            self._map_file(file)
        if self._schema:
            JavaExamples(self._schema.files.values(), self._found).add()
            self._drop_missing_messages()
        elif self._inferred:
            self._add_inferred_schemas()
        self._note_reflected_maps()

    def _describe(self, schema: Schema, root: Path) -> None:
        for file in schema.named_files():
            described = describe(file, JAVA, "java", schema.paths.get(file.name), root)
            self._run.schemas.append(described)
            found = java_names.classes_of(file, self._recognized, java_names.class_prefixes(file))
            self._declared |= {found[each.name]: each for each in described.messages if each.name in found}

    def _map_file(self, file: SourceFile) -> None:
        classes = {each.binary_name: each for each in file.classes}
        recognized = {name.removesuffix(BUILDER) for name in classes} & self._recognized
        messages = {}
        for name in sorted(recognized):
            if name in self._declared:
                code = MessageCode(self._declared[name], name, classes)
                stems = code.declared_stems()
                self._found.append(code)
            elif self._schema:
                continue
            else:
                has_outer_class = name.partition("$")[0] not in recognized
                message, stems = self._infer(file, name, has_outer_class, classes.get(name + BUILDER))
                code = MessageCode(message, name, classes)
            code.map_methods(stems)
            record_uses(code, self._required, self._lines_of, has_dsl=name in self._dsls)
            messages[name] = code.message.name
        is_generated = bool(recognized) or any(map(inference.is_other_generated, file.classes))
        for each in file.classes:
            each.generated = is_generated
            _assign_to_message(each, messages)

    def _infer(
        self, file: SourceFile, name: str, has_outer_class: bool, builder: Class | None
    ) -> tuple[Message, dict[str, str]]:
        blank = SchemaFile(JAVA, file.path, file.package, dialect="java", inferred=True)
        schema = self._inferred.setdefault(file.path, blank)
        message, stems = inference.inferred_message(schema, name, has_outer_class, builder, self._classes)
        kept = self._inferred_messages.setdefault((file.path, message.name), message)
        if kept is message:
            schema.messages.append(message)
        else:  # the same class in two groups is one message, with the fields of both
            present = {field.name for field in kept.fields}
            kept.fields += [field for field in message.fields if field.name not in present]
        return kept, stems

    def _add_inferred_schemas(self) -> None:
        for schema in self._inferred.values():
            schema.messages.sort(key=lambda message: message.name)
            schema.digest = digest_of(schema)
            self._run.schemas.append(schema)
        self._run.info.notes.append(
            "Message and field names are inferred from the Java accessors. Pass --schema for the declared ones."
        )

    def _drop_missing_messages(self) -> None:
        """Drops the messages that have no class in the report.

        They were not measured, which differs from not tested.
        """
        found = {code.message for code in self._found}
        missing = [each.name for each in self._run.messages() if each not in found]
        if not missing:
            return
        consequence = "those fields were not measured" if found else "no field was measured"
        self._run.info.notes.append(
            f"The report has no class for {listing(missing, _NAMES_SHOWN)}, so {consequence}. "
            "The build probably excludes generated code from JaCoCo. Name the compiled classes with --classes."
        )
        for schema in self._run.schemas:
            schema.messages = [each for each in schema.messages if each in found]
            schema.digest = digest_of(schema)
        self._run.schemas = [schema for schema in self._run.schemas if schema.messages]

    def _note_reflected_maps(self) -> None:
        if maps := [field.qualified for field in self._run.fields() if field.unknown and field.fact("read") is None]:
            self._run.info.notes.append(
                f"The report cannot tell whether {listing(maps, _NAMES_SHOWN)} {'was' if len(maps) == 1 else 'were'} "
                "read: reflection ran (toString uses it too), and it reads a map without its accessors. "
                "Such a map is left out of the fields read, and counts as untested unless it was written."
            )


def map_methods(run: Run, index: Index) -> None:
    """Names the report's generated methods, and records no use: with class files, uses come from the calls."""
    declared, found = index.generated.binary_names, []
    names = {binary_name: message.name for binary_name, message in declared.items()}
    for file in run.files:
        classes = {each.binary_name: each for each in file.classes}
        for name in {each.removesuffix(BUILDER) for each in classes} & declared.keys():
            found.append(code := MessageCode(declared[name], name, classes))
            code.map_methods(code.declared_stems())
        for each in file.classes:
            each.generated = outermost(each.binary_name) in index.generated.outermost or inference.is_other_generated(
                each
            )
            _assign_to_message(each, names)
    JavaExamples(index.schemas.values(), found).add()


def _assign_to_message(owner: Class, messages: dict[str, str]) -> None:
    """Gives a nested class, such as a parser or a oneof's enum, to the message that holds it."""
    holder = owner.binary_name
    while holder and holder not in messages:
        holder = holder.rpartition("$")[0]
    owner.message = messages.get(holder, "")
    if owner.message:
        for method in owner.methods:
            method.operation = method.operation or "other"
