"""Hooks the runtime. The hooks lean on its insides, so they are tried on a message of our own first."""

from __future__ import annotations

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory
from google.protobuf.internal import api_implementation

from protocov.collectors.probe import container_hooks, traced_fields
from protocov.collectors.probe.message_hooks import hook_assignment, hook_methods, note_listed
from protocov.collectors.probe.observing import forgetting_result, observe
from protocov.collectors.probe.warning_places import redirect_warnings
from protocov.collectors.probe.wrapping import Function, no_new_sequence_slots, replace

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


def hook_and_check() -> None:
    cls = _probe_class()
    traced_fields.fields_of(cls()).file = None  # keeps it out of the journal
    _hook_containers(cls)
    if api_implementation.Type() == "python":
        _hook_python_classes(type(cls))
    else:
        _hook_native_classes(cls.__mro__[1])
    for owner in (message.Message, type(cls)):
        observe(owner, "__dir__", note_listed)
    redirect_warnings()
    exec(compile(_PROGRAM, "protocov-self-check", "exec"), {"Probe": cls})
    noted = {(each[0].name, each[1]) for each in traced_fields.seen.copy() if len(each) > 1}
    if missing := _EXPECTED - noted:
        raise RuntimeError("the hooks missed " + ", ".join(sorted(" ".join(each) for each in missing)))


def _hook_containers(cls: Any) -> None:
    for container in {type(getattr(cls(), name)) for name in ("texts", "children", "text_map", "child_map")}:
        with no_new_sequence_slots(container):
            container_hooks.hook_container(container)
    extensions = type(descriptor_pb2.FileOptions().Extensions)
    with no_new_sequence_slots(extensions):
        replace(extensions, "__getitem__", forgetting_result)


def _hook_native_classes(base: Any) -> None:
    def subclassed(cls: Any, /, **options: Any) -> None:
        super(message.Message, cls).__init_subclass__(**options)
        if base in cls.__bases__:
            hook_assignment(cls)

    hook_methods(base)
    for cls in base.__subclasses__():
        hook_assignment(cls)
    # The only thing that runs for a class that upb makes in C.
    message.Message.__init_subclass__ = classmethod(subclassed)  # type: ignore[assignment,method-assign]


def _hook_python_classes(metaclass: type) -> None:
    def hook_class(cls: type) -> None:
        if "__getattribute__" not in vars(cls):
            hook_methods(cls)
            hook_assignment(cls)

    def initializing(original: Function) -> Function:
        def hook(cls: type, /, *args: Any, **kwargs: Any) -> None:
            original(cls, *args, **kwargs)
            hook_class(cls)

        return hook

    for cls in message.Message.__subclasses__():
        if type(cls) is metaclass:
            hook_class(cls)
    replace(metaclass, "__init__", initializing)


def _probe_class() -> Any:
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
