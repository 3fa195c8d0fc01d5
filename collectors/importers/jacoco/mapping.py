"""Maps generated Java classes to messages, and their methods to fields and operations."""

from __future__ import annotations

from pathlib import Path

from protocov.analytics.model.code import Class, Method, SourceFile
from protocov.analytics.model.items import Field, Message, SchemaFile
from protocov.analytics.model.run import Run
from protocov.codegen.schema import Schema
from protocov.collectors.importers.jacoco import inference, java_names
from protocov.collectors.importers.jacoco.inference import BUILDER
from protocov.collectors.recording.schema_facts import describe, digest_of
from protocov.collectors.sources import JAVA

_NAMES_SHOWN = 3


class JavaMapping:
    def __init__(self, run: Run, schema: Schema | None, root: Path) -> None:
        self.run = run
        self.declared: dict[str, Message] = {}  # by each binary name that protoc could give it
        self.found: set[str] = set()
        self.inferred: dict[str, SchemaFile] = {}
        for file in schema.named_files() if schema else ():
            described = describe(file, JAVA, "java", schema.paths.get(file.name) if schema else None, root)
            run.schemas.append(described)
            for prefix in java_names.class_prefixes(file):
                self.declared |= {prefix + each.class_name.replace(".", "$"): each for each in described.messages}
        self.has_schema = schema is not None

    def apply(self) -> None:
        for file in self.run.files:
            self._map_file(file)
        if self.has_schema:
            self._drop_missing_messages()
        elif self.inferred:
            for schema in self.inferred.values():
                schema.messages.sort(key=lambda message: message.name)
                schema.digest = digest_of(schema)
                self.run.schemas.append(schema)
            self.run.info.notes.append(
                "Message and field names are inferred from the Java accessors. Pass --schema for the declared ones."
            )

    def _map_file(self, file: SourceFile) -> None:
        classes = {each.binary_name: each for each in file.classes}
        recognized = {
            name
            for name in dict.fromkeys(each.removesuffix(BUILDER) for each in classes)
            if name in self.declared or inference.is_message(name, classes)
        }
        is_generated = bool(recognized) or any(map(inference.is_other_generated, file.classes))
        messages = {}
        for name in sorted(recognized):
            parts = [classes[each] for each in (name, name + BUILDER) if each in classes]
            if name in self.declared:
                message = self.declared[name]
                # Reflective methods such as clearField(descriptor) are not a sign of a field called `field`.
                methods = {each.name for part in parts for each in part.methods if "Descriptors$" not in each.signature}
                stems = {field.name: java_names.stem_of(field, methods) for field in message.fields}
            elif self.has_schema:
                continue
            else:
                message, stems = self._infer(file, name, name.partition("$")[0] in recognized, classes)
            self.found.add(message.name)
            messages[name] = message.name
            _map_methods(message, stems, parts)
        for each in file.classes:
            each.generated = is_generated
            # A parser or a oneof's enum belongs to the message that it is nested in.
            holder = each.binary_name
            while holder and holder not in messages:
                holder = holder.rpartition("$")[0]
            each.message = messages.get(holder, "")
            for method in each.methods if each.message else ():
                method.operation = method.operation or "other"

    def _infer(
        self, file: SourceFile, name: str, is_top: bool, classes: dict[str, Class]
    ) -> tuple[Message, dict[str, str]]:
        blank = SchemaFile(JAVA, file.path, file.package, dialect="java", inferred=True)
        schema = self.inferred.setdefault(file.path, blank)
        message, stems = inference.inferred_message(schema, name, is_top, classes.get(name + BUILDER))
        known = schema.messages
        # The same class in two groups is one message, unless its fields differ.
        for twin in (each for each in known if each.name == message.name):
            present = {field.name for field in twin.fields}
            twin.fields += [field for field in message.fields if field.name not in present]
            return twin, stems
        known.append(message)
        return message, stems

    def _drop_missing_messages(self) -> None:
        """A message with no class in the report was not measured, which is not the same as not tested."""
        missing = [each.name for schema in self.run.schemas for each in schema.messages if each.name not in self.found]
        if not missing:
            return
        names = ", ".join(missing[:_NAMES_SHOWN]) + (
            f" and {len(missing) - _NAMES_SHOWN} more" * (len(missing) > _NAMES_SHOWN)
        )
        self.run.info.notes.append(
            f"The report has no class for {names}, so {'those fields' if self.found else 'no field'} "
            f"{'were not' if self.found else 'was'} measured. The build probably excludes generated code from JaCoCo: "
            "remove it from <excludes> in Maven, or from classDirectories in Gradle."
        )
        for schema in self.run.schemas:
            schema.messages = [each for each in schema.messages if each.name in self.found]
            schema.digest = digest_of(schema)
        self.run.schemas = [schema for schema in self.run.schemas if schema.messages]


def _map_methods(message: Message, stems: dict[str, str], classes: list[Class]) -> None:
    table: dict[str, tuple[Field, java_names.Accessor]] = {}
    # Shorter stems first: `getNoteBytes` belongs to a field `note_bytes`, if there is one.
    for field in sorted(
        (each for each in message.fields if each.name in stems), key=lambda each: len(stems[each.name])
    ):
        table |= {name: (field, accessor) for name, accessor in java_names.accessors(field, stems[field.name])}
    oneofs = {
        pattern.format(java_names.camel_case(field.oneof)): field.oneof
        for field in message.fields
        for pattern in ("get{}Case", "clear{}")
        if field.oneof
    }
    own = classes[0].binary_name.removesuffix(BUILDER)
    for method in (method for each in classes for method in each.methods):
        ran = method.ran
        if method.name not in table or _is_of_whole_message(method, own):
            method.operation = java_names.whole_message_operation(method.name, method.signature)
            method.part = oneofs.get(method.name, "")
            message.used |= ran and method.operation in ("build", "parse", "serialize")
            continue
        field, accessor = table[method.name]
        method.operation, method.part = accessor.operation, field.name
        if accessor.use:
            method.field = field.name
            if ran:
                field.add_use(accessor.use, "application" if accessor.is_certain else "inferred")
                message.used = True


def _is_of_whole_message(method: Method, own: str) -> bool:
    """For the overloads that a field called `field`, `descriptor` or `from` shares its accessors' names with."""
    if method.name == "mergeFrom":
        return (
            method.signature.startswith(f"(L{own};") or "/Message;" in method.signature or "Stream;" in method.signature
        )
    return "Descriptors$" in method.signature
