"""Finds the messages among the classes, and then the functions that use them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache

from protocov.analytics.model.items import Message, Rpc, SchemaFile
from protocov.codegen.model import WELL_KNOWN_FILES, File
from protocov.collectors.indexing.jvm import java_names
from protocov.collectors.indexing.jvm.class_file import ClassFile, Member, Reference, Unreadable
from protocov.collectors.indexing.jvm.class_path import ClassPathEntry
from protocov.collectors.indexing.jvm.classes import Classes
from protocov.collectors.indexing.jvm.functions import Call, Function
from protocov.collectors.indexing.jvm.generated import Generated, GeneratedMethod, arms_named, outermost

_CLASS_IN_DESCRIPTOR = re.compile(r"L([^;]*);")
_SWITCH_TABLES = ("$SwitchMap$", "$EnumSwitchMapping$")  # javac's and Kotlin's, which name the constants elsewhere
_DEEPEST_ENCLOSING = 20  # real code nests a few anonymous classes, and a damaged one may enclose itself


class Index:
    """Indexes the classes.

    `named` are the files of --schema, and `describe` makes the schema of a file and its entry.
    """

    def __init__(
        self, classes: Classes, named: list[File], describe: Callable[[File, ClassPathEntry | None], SchemaFile]
    ) -> None:
        self.classes = classes
        self.generated = Generated(self._methods_of)
        self.schemas: dict[SchemaFile, File] = {}
        self.foreign: set[SchemaFile] = set()  # of the tests, or of a library inside a jar
        self.functions: list[Function] = []  # of the application
        self.tests: list[Function] = []
        self.handled: list[tuple[Rpc, Function]] = []
        self.served: set[str] = set()  # the services that have gRPC classes or calls of those
        self._describe = describe
        self.accesses = cache(self._accesses)
        self._add_schemas(named)
        self._add_plugins_classes()
        self._add_functions()

    @property
    def without_schema(self) -> list[str]:
        """Returns the messages with no descriptor, such as lite ones. The runtime's own messages do not count."""
        homes = {outer.rpartition("/")[0] for outer, _, file in self.classes.descriptors if _is_protobufs(file)}
        names = self.classes.messages - self.generated.binary_names.keys()
        unknown = (each for each in names if self.classes.entries[each][0].container.role == "application")
        return sorted(each for each in unknown if each.rpartition("/")[0] not in homes and not _in_runtime(each))

    def messages_in(self, descriptor: str) -> set[Message]:
        known = self.generated.classes
        return {known[name] for name in _CLASS_IN_DESCRIPTOR.findall(descriptor) if name in known}

    def _add_schemas(self, named: list[File]) -> None:
        present, seen = self.classes.messages, set()
        wanted = {name for file in named for name in file.declared_names}
        for outer, entry, file in self.classes.descriptors:
            self.generated.outermost.add(outer)
            if outer not in seen and not _is_protobufs(file) and (not named or wanted & file.declared_names):
                seen.add(outer)
                package = outer[: outer.rfind("/") + 1]
                with self.classes.skipping(entry):
                    self._add_schema(file, entry, java_names.classes_of(file, present, [f"{outer}$", package]), outer)
        described = {name for file in self.schemas.values() for name in file.declared_names}
        for file in (each for each in named if not _is_protobufs(each) and described.isdisjoint(each.declared_names)):
            prefixes = java_names.class_prefixes(file)
            found = java_names.classes_of(file, present, prefixes)
            schema = self._add_schema(file, None, found, prefixes[0].rstrip("$"))
            # Its classes may be in a jar that was not given. The calls of them are still sites.
            for message in () if found else schema.messages:
                names = {prefix + message.class_name.replace(".", "$") for prefix in prefixes}
                for name in names - self.classes.entries.keys():  # one that was given is a hand-written namesake
                    self.generated.add_message(name, message)
        self.generated.outermost.update(map(outermost, present))

    def _add_schema(
        self, file: File, entry: ClassPathEntry | None, binary_names: dict[str, str], outer: str
    ) -> SchemaFile:
        schema = self._describe(file, entry)
        schema.module = schema.module_path = outer.replace("/", ".")
        self.schemas[schema] = file
        self.foreign.update([schema] if entry and entry.container.role != "application" else ())
        for message in schema.messages:
            if message.name in binary_names:
                self.generated.add_message(binary_names[message.name], message)
        for rpc in schema.rpcs:
            self.generated.add_rpc(rpc, outer.rpartition("/")[0])
        return schema

    def _add_plugins_classes(self) -> None:
        self.generated.outermost |= self.classes.grpc
        self.served = {each.rpartition("/")[2].removesuffix("Grpc") for each in self.classes.grpc}
        for name in self.classes.kotlin_dsls:
            self.generated.outermost.update((outermost(name), outermost(name) + "Kt"))
            dsl = self.classes.find(name)
            for builder in (each.descriptor[1:-1] for each in (dsl.fields if dsl else ()) if each.name == "_builder"):
                if (own := builder.removesuffix(java_names.BUILDER)) in self.generated.binary_names:
                    self.generated.add_class(name, own)

    def _add_functions(self) -> None:
        packages = {name[: name.rfind("/") + 1].encode() for name in self.generated.outermost}
        # A class that mentions a package also mentions those above it.
        packages = {each for each in packages if not any(each.startswith(one) for one in packages - {each})}
        found: dict[Function, None] = {}
        for name, entries in self.classes.entries.items():
            for entry in () if outermost(name) in self.generated.outermost else entries:
                with self.classes.skipping(entry):
                    data = entry.read() if entry.container.role != "library" else b""
                    if data and any(each in data for each in packages) and self._is_concerned(self.classes.read(entry)):
                        found.update(dict.fromkeys(self._credited(entry)))
        for function in found:
            with self.classes.skipping(function.entry):
                self.accesses(function)
                is_test = self.classes.is_test(function.method.owner, function.entry)
                (self.tests if is_test else self.functions).append(function)

    def _is_concerned(self, cls: ClassFile) -> bool:
        if any(outermost(name) in self.generated.outermost or "Grpc$" in name for name in cls.class_names()):
            return True
        return any(self.messages_in(method.descriptor) for method in cls.methods)

    def _credited(self, entry: ClassPathEntry) -> Iterator[Function]:
        """Yields a class's functions. An anonymous class counts as a lambda, which is what Kotlin makes of many."""
        cls = self.classes.read(entry)
        holder = self._holder(cls, entry)
        bases = [each for each in self.classes.lineage(cls.name, entry) if "Grpc" in each]
        for function in dict.fromkeys(self.classes.functions_in(entry).values()):
            handled = (self.generated.rpc_of(base, function.method.name, is_call=False) for base in bases)
            if not self.classes.is_test(cls.name, entry):
                self.handled += [(rpc, function) for rpc in set(handled) if rpc]
            if holder:
                holder.absorb(function)
            yield holder or function

    def _holder(self, cls: ClassFile, entry: ClassPathEntry) -> Function | None:
        holder = None
        for _ in range(_DEEPEST_ENCLOSING):
            method = cls.enclosing_method
            outer = method and self.classes.entry_of(method.owner, entry)
            if not (method and outer):
                return holder
            functions = self.classes.functions_in(outer)
            # For a class in an initializer, no method is named.
            makers = (each for each in functions.values() if any(one.target.owner == cls.name for one in each.calls))
            holder, cls = functions.get(method) or next(makers, holder), self.classes.read(outer)
        raise Unreadable("encloses itself")

    def _accesses(self, function: Function) -> list[tuple[Call, GeneratedMethod]]:
        """Returns the calls of generated methods. A call that asks for a oneof's case comes once more for each arm."""
        found = []
        for call in function.calls:
            if access := self.generated.access(call.target):
                found.append((call, access))
                if not access.field and call.target.name.endswith("Case"):
                    arms = arms_named(access.message, call.target.name, self._constants(function, call.target))
                    found += [(call, GeneratedMethod(access.message, arm, "has")) for arm in arms]
        return found

    def _constants(self, function: Function, getter: Reference) -> set[str]:
        """Returns the constants, of the enum that the getter returns, which the function tells apart."""
        constants = set(function.constants)
        for table in (each for each in function.constants if each.name.startswith(_SWITCH_TABLES)):
            entry = self.classes.entry_of(table.owner, function.entry)
            constants.update(*(each.constants for each in (self.classes.functions_in(entry).values() if entry else ())))
        return {each.name for each in constants if getter.descriptor.endswith(f")L{each.owner};")}

    def _methods_of(self, name: str) -> list[Member]:
        cls = self.classes.find(name)
        return cls.methods if cls else []


def _is_protobufs(file: File) -> bool:
    return file.name in WELL_KNOWN_FILES or file.name.startswith("google/protobuf/")


def _in_runtime(name: str) -> bool:
    return "google/protobuf/" in name
