"""Emits the accessors of one field."""

from __future__ import annotations

import keyword

from protocov.codegen.model import Field
from protocov.codegen.printer import Printer
from protocov.codegen.python_types import ModuleTypes, ValueType


class FieldEmitter:
    def __init__(self, out: Printer, types: ModuleTypes, field: Field, stem: str) -> None:
        self.out = out
        self.field = field
        self.stem = stem
        self.value = types.value_type(field.kind, field.type_name)
        self.key = types.value_type(field.key_kind)
        self.may_hold_bad_text = not types.checks_utf8 and "string" in (field.kind, field.key_kind)
        self.is_message = field.kind == "message"
        self.slot = self._of("self._data")

    def emit_readers(self, in_builder: bool) -> None:
        field, x, hint = self.field, self.stem, self.value.hint
        load = self.value.loader(in_builder).format
        doc = "" if in_builder else f"`{field.declared_type} {field.name} = {field.number}`\n\n{field.comment}"
        method = self.out.method
        if field.label == "singular":
            if field.has_presence:
                method(f"has_{x}", {}, "bool", f'return self._data.HasField("{field.name}")')
            method(f"get_{x}", {}, hint, f"return {load(self.slot)}", doc=doc)
            if field.kind == "string":
                method(f"get_{x}_bytes", {}, "bytes", f"return _rt.utf8({self.slot})")
            return
        if field.label == "repeated":
            items = f"list({self.slot})" if load("") == "" else f"[{load('value')} for value in {self.slot}]"
            method(f"get_{x}_list", {}, f"list[{hint}]", f"return {items}", doc=doc)
            method(f"get_{x}", {"index": "int"}, hint, f"return {load(f'{self.slot}[index]')}")
        else:
            entries = f"{{{self.key.load.format('key')}: {load('value')} for key, value in {self.slot}.items()}}"
            method(f"get_{x}_map", {}, f"dict[{self.key.hint}, {hint}]", f"return {entries}", doc=doc)
            method(
                f"contains_{x}",
                {"key": self.key.hint},
                "bool",
                *self._check("key", self.key),
                f"return key in {self.slot}",
            )
            method(
                f"get_{x}_or_default",
                {"key": self.key.hint, "default": "_rt.DefaultT"},
                f"{hint} | _rt.DefaultT",
                *self._check("key", self.key),
                f"if key not in {self.slot}:",
                "    return default",
                f"return {load(f'{self.slot}[key]')}",
            )
        method(f"get_{x}_count", {}, "int", f"return len({self.slot})")

    def emit_writers(self) -> None:
        {"singular": self._singular_writers, "repeated": self._list_writers, "map": self._map_writers}[
            self.field.label
        ]()
        self.out.mutator(f"clear_{self.stem}", {}, f'self._data.ClearField("{self.field.name}")')

    def merge_statements(self) -> tuple[str, str]:
        """Returns the condition and the statement that `merge_from` has for this field."""
        field, theirs, ours = self.field, self._of("source"), self._of("data")
        if field.has_presence:
            test = f'source.HasField("{field.name}")'
        elif field.label == "singular" and field.kind in ("float", "double"):
            test = f"_rt.is_nonzero({theirs})"
        else:
            test = theirs
        if self.may_hold_bad_text:
            action = f'_rt.merge_one(data, source, "{field.name}")'
        elif field.label == "singular" and not self.is_message:
            action = self._assign("data", theirs)
        else:
            action = f"{ours}.MergeFrom({theirs})"
        return f"if {test}:", f"    {action}"

    def _singular_writers(self) -> None:
        x, value, stored = self.stem, {"value": self.value.accepts}, self.value.store.format("value")
        check = self._check("value", self.value)
        if self.is_message:
            present = f"{self.slot}.SetInParent()"
            self.out.mutator(f"set_{x}", value, *check, f"{self.slot}.CopyFrom({stored})")
            self.out.mutator(f"merge_{x}", value, *check, present, f"{self.slot}.MergeFrom({stored})")
            return
        self.out.mutator(f"set_{x}", value, *check, self._assign("self._data", stored))
        if self.field.kind == "string":
            self.out.mutator(
                f"set_{x}_bytes",
                {"value": "bytes"},
                *self._check("value", ValueType("bytes", "bytes", "not isinstance({}, bytes)")),
                self._assign("self._data", "value.decode()"),
            )

    def _list_writers(self) -> None:
        x, accepts, stored = self.stem, self.value.accepts, self.value.store.format("value")
        check = self._check("value", self.value)
        self.out.mutator(f"add_{x}", {"value": accepts}, *check, f"{self.slot}.append({stored})")
        self.out.mutator(
            f"add_all_{x}",
            {"values": f"_t.Iterable[{accepts}]"},
            f'items = _rt.listed("{self.field.name}", values)',
            "for value in items:",
            *(f"    {line}" for line in check),
            f"{self.slot}.extend({'items' if stored == 'value' else f'[{stored} for value in items]'})",
        )
        self.out.mutator(f"set_{x}", {"index": "int", "value": accepts}, *check, self._store(f"{self.slot}[index]"))
        self.out.mutator(f"remove_{x}", {"index": "int"}, f"del {self.slot}[index]")

    def _map_writers(self) -> None:
        x, key = self.stem, {"key": self.key.hint}
        checks = (*self._check("key", self.key), *self._check("value", self.value))
        self.out.mutator(f"put_{x}", {**key, "value": self.value.accepts}, *checks, self._store(f"{self.slot}[key]"))
        self.out.mutator(
            f"put_all_{x}",
            {"values": f"_t.Mapping[{self.key.hint}, {self.value.accepts}]"},
            "staged = self._new_data()",
            f'for key, value in _rt.pairs("{self.field.name}", values):',
            *(f"    {line}" for line in (*checks, self._store(f"{self._of('staged')}[key]"))),
            f"{self.slot}.MergeFrom({self._of('staged')})",
        )
        self.out.mutator(
            f"remove_{x}", key, *self._check("key", self.key), f"if key in {self.slot}:", f"    del {self.slot}[key]"
        )

    def _check(self, variable: str, expected: ValueType) -> tuple[str, str]:
        shown = expected.hint.removeprefix("_top_").lstrip("_")
        where = f"a key of {self.field.name}" if variable == "key" else self.field.name
        return (
            f"if {expected.is_wrong.format(variable)}:",
            f'    raise _rt.wrong_type("{where}", "{shown}", {variable})',
        )

    def _store(self, target: str) -> str:
        stored = self.value.store.format("value")
        return f"{target}.CopyFrom({stored})" if self.is_message else f"{target} = {stored}"

    def _of(self, owner: str) -> str:
        name = self.field.name
        return f"{owner}.{name}" if _is_attribute(name) else f'getattr({owner}, "{name}")'

    def _assign(self, owner: str, value: str) -> str:
        name = self.field.name
        return f"{owner}.{name} = {value}" if _is_attribute(name) else f'setattr({owner}, "{name}", {value})'


def _is_attribute(name: str) -> bool:
    return not keyword.iskeyword(name) and not name.startswith("__")
