"""Emits enums, message classes and their Builders."""

from __future__ import annotations

from protocov.codegen.emit_fields import FieldEmitter
from protocov.codegen.model import Enum, Message
from protocov.codegen.names import member_names
from protocov.codegen.printer import Printer
from protocov.codegen.python_types import ModuleTypes

_SELF = "_t.Self"
_FIELD = "str | _rt.FieldDescriptor"
_WIRE = "bytes | bytearray | memoryview"


def emit_enum(out: Printer, types: ModuleTypes, enum: Enum) -> None:
    name = types.own.classes[enum.full_name].rpartition(".")[2]
    members = member_names(enum)
    base = "_rt.ClosedEnum" if enum.closed else "_rt.OpenEnum"
    with out.in_class(name, base, f"The enum `{enum.full_name}`.\n\n{enum.comment}"):
        out.print("", f'__full_name__ = "{enum.full_name}"', "")
        out.print(*(f"{members[value.name]} = {value.number}" for value in enum.values))


class MessageEmitter:
    def __init__(self, out: Printer, types: ModuleTypes, message: Message) -> None:
        self.out = out
        self.types = types
        self.message = message
        self.cls = types.own_class(message.full_name)
        self.stems = types.own.methods[message.full_name].stems
        self.fields = [FieldEmitter(out, types, field, self.stems[field.name]) for field in message.fields]

    def emit(self) -> None:
        out, message = self.out, self.message
        name = self.types.own.classes[message.full_name].rpartition(".")[2]
        header = ("", "__slots__ = ()", f'_name = "{message.full_name}"')
        with out.in_class(name, "_rt.Message", f"The message `{message.full_name}`.\n\n{message.comment}"):
            out.print(*header)
            for enum in message.enums:
                emit_enum(out, self.types, enum)
            for nested in message.messages:
                MessageEmitter(out, self.types, nested).emit()
            self._conversions()
            self._readers(in_builder=False)
            with out.in_class("Builder", "_rt.Builder", f"Builds a `{name}`. Each mutator returns the builder."):
                out.print(*header)
                self._life_cycle()
                self._merges()
                self._readers(in_builder=True)
                self._writers()
                self._reflection()

    def _conversions(self) -> None:
        method, builder = self.out.method, f"{self.cls}.Builder"
        method("new_builder", {}, builder, "return cls.Builder()", decorator="classmethod")
        method("to_builder", {}, builder, "return self.Builder._wrap(_rt.copy(self._data))")
        method(
            "parse_from",
            {"data": _WIRE},
            _SELF,
            *_wire_check("parse_from"),
            "return cls._wrap(_rt.parse(cls, data))",
            decorator="classmethod",
        )
        method("to_bytes", {}, "bytes", "return _rt.serialize(self._data)")
        method(
            "from_pb2",
            {"message": "_rt.Pb2"},
            _SELF,
            "if not _rt.is_pb2(message, cls._name):",
            '    raise _rt.wrong_type("from_pb2", cls._name, message)',
            "return cls._wrap(_rt.from_pb2(message))",
            decorator="classmethod",
        )
        method(
            "to_pb2",
            {"cls": "type[_rt.Pb2T]"},
            "_rt.Pb2T",
            "if not _rt.is_pb2_class(cls, self._name):",
            '    raise _rt.wrong_type("to_pb2", "the _pb2 class of " + self._name, cls)',
            "return _rt.to_pb2(cls, self._data)",
        )
        method("get_unknown_fields", {}, "bytes", "return _rt.unknown_bytes(self._data)")

    def _readers(self, in_builder: bool) -> None:
        method = self.out.method
        method("is_initialized", {}, "bool", "return self._data.IsInitialized()")
        method("get_descriptor", {}, "_rt.Descriptor", "return cls._new_data().DESCRIPTOR", decorator="classmethod")
        method("get_default_instance_for_type", {}, self.cls, f"return {self.cls}()", decorator="classmethod")
        for field in self.fields:
            field.emit_readers(in_builder)
        for oneof in self.message.oneofs:
            arms = ", ".join(f'"{field.name}"' for field in self.message.fields if field.oneof == oneof)
            case = f"_t.Literal[{arms}] | None"
            method(f"get_{self.stems[oneof]}_case", {}, case, f'return _rt.which(self._data, "{oneof}")')

    def _life_cycle(self) -> None:
        method, snapshot = self.out.method, f"return {self.cls}._wrap(_rt.copy(self._data))"
        method("__init__", {}, "None", "self._data = self._new_data()")
        method(
            "build",
            {},
            self.cls,
            "if not self._data.IsInitialized():",
            "    raise _rt.uninitialized(self._data)",
            snapshot,
        )
        method("build_partial", {}, self.cls, snapshot)
        method("clone", {}, _SELF, "return self._wrap(_rt.copy(self._data))")
        self.out.mutator("clear", {}, "self._data = self._new_data()")

    def _merges(self) -> None:
        self.out.mutator(
            "merge_from",
            {"other": self.cls},
            f"if not isinstance(other, {self.cls}):",
            '    raise _rt.wrong_type("merge_from", self._name, other)',
            "data, source = self._data, other._data",
            *(line for field in self.fields for line in field.merge_statements()),
            "_rt.merge_undeclared(data, source)",
        )
        self.out.mutator(
            "merge_from_bytes",
            {"data": _WIRE},
            *_wire_check("merge_from_bytes"),
            "self._data.MergeFrom(_rt.parse(type(self), data))",
        )
        self.out.mutator(
            "merge_from_pb2",
            {"message": "_rt.Pb2"},
            "if not _rt.is_pb2(message, self._name):",
            '    raise _rt.wrong_type("merge_from_pb2", self._name, message)',
            "self._data.MergeFrom(_rt.from_pb2(message))",
        )

    def _writers(self) -> None:
        for field in self.fields:
            field.emit_writers()
        for oneof in self.message.oneofs:
            self.out.mutator(f"clear_{self.stems[oneof]}", {}, f'self._data.ClearField("{oneof}")')

    def _reflection(self) -> None:
        find = "_rt.find_field(self._data, field)"
        self.out.mutator("set_field", {"field": _FIELD, "value": "object"}, f"_rt.set_field(self._data, {find}, value)")
        self.out.mutator("clear_field", {"field": _FIELD}, f"self._data.ClearField({find}.name)")
        self.out.mutator(
            "set_repeated_field",
            {"field": _FIELD, "index": "int", "value": "object"},
            "_rt.set_element(self._data, _rt.find_list(self._data, field), index, value)",
        )
        self.out.mutator(
            "add_repeated_field",
            {"field": _FIELD, "value": "object"},
            "_rt.add_element(self._data, _rt.find_list(self._data, field), value)",
        )
        self.out.mutator(
            "clear_oneof",
            {"oneof": "str | _rt.OneofDescriptor"},
            "self._data.ClearField(_rt.find_oneof(self._data, oneof))",
        )
        self.out.mutator(
            "set_unknown_fields",
            {"data": "bytes"},
            "staged = _rt.only_unknown(self._data, data)",
            "self._data = _rt.without_unknown(self._data)",
            "self._data.MergeFrom(staged)",
        )
        self.out.mutator(
            "merge_unknown_fields", {"data": "bytes"}, "self._data.MergeFrom(_rt.only_unknown(self._data, data))"
        )


def _wire_check(method: str) -> tuple[str, str]:
    return (
        "if not isinstance(data, (bytes, bytearray, memoryview)):",
        f'    raise _rt.wrong_type("{method}", "bytes", data)',
    )
