"""Hooks the runtime. The hooks lean on its insides, so they are tried on a message of our own first."""

from __future__ import annotations

from typing import Any

from protocov.collectors.probe.fields import traced_fields
from protocov.collectors.probe.fields.attribute_hooks import note_listed
from protocov.collectors.probe.fields.observing import observe
from protocov.collectors.probe.stock.messages import fields_of
from protocov.collectors.probe.stock.warning_places import redirect_warnings

_NAME = "ProtocovProbe"
# Compiled under a name of its own, or the hooks would take it for our code and ignore it.
_PROGRAM = """
probe = Probe(text="a")
probe.child.text = probe.text
probe.texts.append("b")
probe.children.add()
probe.text_map["k"] = "c"
probe.child_map["k"].text = "d"
len(Probe.FromString(probe.SerializeToString()).texts)
"""
_EXPECTED = {
    *(("text", "set"), ("text", "get"), ("child", "set"), ("texts", "add"), ("texts", "count")),
    *(("children", "add"), ("text_map", "put"), ("child_map", "put")),
}
_hooked: set[type] = set()  # the metaclasses of messages


def hook_and_check(runtime: Any) -> None:
    from google.protobuf import message  # the copy that is loaded now

    cls = _probe_class()
    if type(cls) in _hooked:  # upb's types outlive the modules around them
        return
    _hooked.add(type(cls))
    fields_of(cls()).file = None  # keeps it out of the journal
    runtime.hook_classes(cls)
    for owner in (message.Message, type(cls)):
        observe(owner, "__dir__", note_listed, runtime)
    redirect_warnings()
    exec(compile(_PROGRAM, "protocov-self-check", "exec"), {"Probe": cls})
    noted = {(each[0].name, each[1]) for each in traced_fields.seen.copy() if type(each) is tuple}
    if missing := _EXPECTED - noted:
        raise RuntimeError("the hooks missed " + ", ".join(sorted(" ".join(each) for each in missing)))


def _probe_class() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    def field(name: str, number: int, of: str = "", repeated: bool = False) -> Any:
        kind = {"type": "TYPE_MESSAGE", "type_name": f".{of}"} if of else {"type": "TYPE_STRING"}
        return {"name": name, "number": number, "label": "LABEL_REPEATED" if repeated else "LABEL_OPTIONAL", **kind}

    def entry(name: str, of: str = "") -> Any:
        return {"name": name, "field": [field("key", 1), field("value", 2, of)], "options": {"map_entry": True}}

    declaration: Any = {
        "name": _NAME,
        "nested_type": [entry("TextMapEntry"), entry("ChildMapEntry", _NAME)],
        "field": [
            field("text", 1),
            field("child", 2, _NAME),
            field("texts", 3, repeated=True),
            field("children", 4, _NAME, repeated=True),
            field("text_map", 5, f"{_NAME}.TextMapEntry", repeated=True),
            field("child_map", 6, f"{_NAME}.ChildMapEntry", repeated=True),
        ],
    }
    pool = descriptor_pool.DescriptorPool()
    file = descriptor_pb2.FileDescriptorProto(name="protocov_probe.proto", syntax="proto3", message_type=[declaration])
    pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(_NAME))
