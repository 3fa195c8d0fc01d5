"""Knows the classes that protoc and its plugins generated, and what a call of one of their methods means."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

from protocov.analytics.measure.names import letters
from protocov.analytics.model.facts import READS, WRITES
from protocov.analytics.model.items import Field, Message, Rpc
from protocov.analytics.model.jvm_names import parameter_types
from protocov.codegen.model import File
from protocov.collectors.indexing.jvm import java_names
from protocov.collectors.indexing.jvm.class_file import BRIDGE, ClassFile, Member, Reference, Unreadable, instructions
from protocov.collectors.indexing.jvm.java_names import BUILDER

OR_BUILDER = "OrBuilder"
_LOAD_CONSTANT, _NEW_ARRAY, _STORE_ELEMENT = (18, 19), 189, 83
_FILLING_AN_ARRAY = frozenset((*range(3, 9), 16, 17, 89, _STORE_ELEMENT, *_LOAD_CONSTANT))
_GRPC_CLASS = re.compile(r"(?:.*/)?(\w+)Grpc(?:Kt)?\$(?:\1\w*?(Stub|ImplBase)|AsyncService)")
_DSL_HANDLE = re.compile(r"^\(L[^;]*/Dsl(List|Map);")


class GeneratedMethod(NamedTuple):
    message: Message
    field: Field | None  # None for a method of the whole message, or of a oneof
    verb: str  # such as "set", "has" or "clear", if it is an accessor

    @property
    def operation(self) -> str:
        """Returns "write", "read", or "" if it carries no value."""
        return "write" if self.verb in WRITES else "read" if self.verb in READS else ""


def embedded_file(cls: ClassFile) -> File | None:
    """Returns the descriptor that an outer class holds, as the first array of strings that it makes."""
    initializer = next((each for each in cls.methods if each.name == "<clinit>"), None)
    parts: list[str] | None = None
    for _, opcode, operand in instructions(cls.code(initializer).instructions if initializer else b""):
        if parts is None:
            parts = [] if opcode == _NEW_ARRAY and cls.class_name(operand) == "java/lang/String" else None
        elif opcode not in _FILLING_AN_ARRAY:
            break
        elif opcode in _LOAD_CONSTANT:
            parts.append(cls.string(operand) or "")
    try:
        return File(FileDescriptorProto.FromString("".join(parts).encode("latin-1"))) if parts else None
    except DecodeError as error:
        raise Unreadable("holds a descriptor that is damaged") from error


class Generated:
    """Explains calls of generated code. `methods_of` gives a class's methods, or none if it was not given."""

    def __init__(self, methods_of: Callable[[str], list[Member]]) -> None:
        self._methods_of = methods_of
        self.binary_names: dict[str, Message] = {}  # of the messages' own classes
        self.classes: dict[str, Message] = {}  # with their Builders, OrBuilders and Kotlin DSLs
        self.outermost: set[str] = set()  # of all the generated classes
        self._rpcs: dict[tuple[str, str], list[Rpc]] = {}  # by the service's own name, and the method's in Java
        self._homes: dict[Rpc, str] = {}
        self._own_class: dict[str, str] = {}
        self._accessors = cache(self._accessors_of)
        self.access = cache(self._access)

    def add_message(self, binary_name: str, message: Message) -> None:
        self.binary_names[binary_name] = message
        for ending in ("", BUILDER, OR_BUILDER):
            self.add_class(binary_name + ending, binary_name)

    def add_class(self, name: str, of_message: str) -> None:
        self.classes[name], self._own_class[name] = self.binary_names[of_message], of_message
        self.outermost.add(outermost(name))

    def own_class(self, name: str) -> str:
        return self._own_class.get(name, "")

    def behind_dsl(self, call: Reference) -> list[Reference]:
        """Returns the Builder's method that one of Kotlin's DSL calls, which has the same name and arguments."""
        builder, name = self._own_class[call.owner] + BUILDER, _builders_name(call)
        found = [each for each in self._methods_of(builder) if each.name == name and not each.flags & BRIDGE]
        taken = parameter_types(call.descriptor)[_DSL_HANDLE.search(call.descriptor) is not None :]
        fitting = [each for each in found if parameter_types(each.descriptor) == taken] or found
        return [Reference(builder, name, each.descriptor) for each in fitting[:1]]

    def add_rpc(self, rpc: Rpc, package: str) -> None:
        self._rpcs.setdefault((rpc.owner.rpartition(".")[2], letters(rpc.name)), []).append(rpc)
        self._homes[rpc] = package

    def rpc_of(self, owner: str, method: str, is_call: bool) -> Rpc | None:
        """Returns the RPC that a stub's method calls, or that a servicer's handles."""
        match = _GRPC_CLASS.fullmatch(owner)
        if not match or (match[2] == "Stub") != is_call:
            return None
        found = self._rpcs.get((match[1], letters(method.removesuffix("$default"))), [])
        package = owner.rpartition("/")[0]
        return found[0] if len(found) == 1 else next((each for each in found if self._homes[each] == package), None)

    def _access(self, call: Reference) -> GeneratedMethod | None:
        owner, name, descriptor = call
        if name.endswith("OrNull") and owner.endswith("Kt"):  # an extension that Kotlin's DSL adds
            owner, name = descriptor[2:].partition(";")[0], name.removesuffix("OrNull")
        message = self.classes.get(owner)
        if message is None:
            return None
        if owner.endswith("$Dsl"):
            name = _builders_name(call)
        field, use = self._accessors(self._own_class[owner]).get(name, (None, ""))
        # A field that is called `field` or `from` shares its accessors' names with methods of the whole message.
        is_merge = name == "mergeFrom" and (not field or self._merges_whole(field, descriptor))
        if not field or is_merge or "Descriptors$" in descriptor:
            return GeneratedMethod(message, None, "")
        # The DSL hands out a list or a map only so that its operators can be called.
        is_handle = descriptor.endswith(("/DslList;", "/DslMap;"))
        return GeneratedMethod(message, field, "" if is_handle else use)

    def _merges_whole(self, field: Field, descriptor: str) -> bool:
        taken = self.classes.get(descriptor[2:].partition(";")[0])
        return not taken or taken.name != field.type_name

    def _accessors_of(self, binary_name: str) -> dict[str, tuple[Field, str]]:
        methods = self._methods_of(binary_name + BUILDER) or self._methods_of(binary_name)
        # Reflective methods such as `clearField(descriptor)` are no sign of a field called `field`.
        names = {each.name for each in methods if "Descriptors$" not in each.descriptor}
        stems = {field: java_names.stem_of(field, names) for field in self.binary_names[binary_name].fields}
        # Longer stems come last and win: `getNoteBytes` belongs to a field `note_bytes`, if there is one.
        fields = sorted(stems, key=lambda field: len(stems[field]))
        return {name: (field, its.use) for field in fields for name, its in java_names.accessors(field, stems[field])}


def arms_named(message: Message, method: str, constants: set[str]) -> Iterator[Field]:
    """Yields the arms that a call of `getXCase` tells apart: those whose constants the code has, or else all."""
    arms = [each for each in message.fields if each.oneof and method == f"get{java_names.camel_case(each.oneof)}Case"]
    return (each for each in arms if not constants or each.name.upper() in constants)


def outermost(binary_name: str) -> str:
    package, slash, name = binary_name.rpartition("/")
    return package + slash + name.partition("$")[0]


def _builders_name(call: Reference) -> str:
    name = call.name.partition("$")[0].replace("plusAssign", "add", 1)
    return f"put{name[3:]}" if name.startswith("set") and "/DslMap;" in call.descriptor else name
