"""The hooks lean on the runtime's insides, so they are tried on a message of our own before they are trusted."""

from __future__ import annotations

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from protocov.collectors.probe import journal, links
from protocov.collectors.probe.container_hooks import hook_container
from protocov.collectors.probe.message_hooks import hook_message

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
    *(("text", operation) for operation in ("set", "get", "serialized", "parsed")),
    *(("child", "set"), ("texts", "add"), ("texts", "count"), ("children", "add")),
    *(("text_map", "put"), ("child_map", "put")),
}


def hook_containers_and_check() -> None:
    cls = _probe_class()
    for container in {type(getattr(cls(), name)) for name in ("texts", "children", "text_map", "child_map")}:
        hook_container(container)
    hook_message(cls)
    exec(compile(_PROGRAM, "<protocov self-check>", "exec"), {"Probe": cls})
    links.confirm_all()
    seen = {fact[2:4] for fact in journal.current.copy() if fact[1] == _NAME}
    if missing := _EXPECTED - seen:
        raise RuntimeError("the hooks missed " + ", ".join(sorted(" ".join(each) for each in missing)))


def _probe_class() -> Any:
    def field(name: str, number: int, of: str = "", repeated: bool = False) -> Any:
        kind = {"type": "TYPE_MESSAGE", "type_name": f".{of}"} if of else {"type": "TYPE_STRING"}
        return {"name": name, "number": number, "label": "LABEL_REPEATED" if repeated else "LABEL_OPTIONAL", **kind}

    def entry(name: str, of: str = "") -> Any:
        return {"name": name, "field": [field("key", 1), field("value", 2, of)], "options": {"map_entry": True}}

    message: Any = {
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
    file = descriptor_pb2.FileDescriptorProto(name="protocov_probe.proto", syntax="proto3", message_type=[message])
    pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(_NAME))
