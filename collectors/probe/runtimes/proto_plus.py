"""Supports proto-plus, whose classes each wrap a stock message. What it does to that message inside does not count.

Two of its private names are used here. `_file_info` is the only place that sees a module's schema being finished, and
`_pb` is the only way to the stock object inside a container, or inside a message without passing the hooks.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import CodeType
from typing import Any

from protocov.collectors.probe.fields import links
from protocov.collectors.probe.fields.attribute_hooks import note_assigned, note_fetched, note_given_none, note_listed
from protocov.collectors.probe.fields.keywords import note_keywords, note_nested
from protocov.collectors.probe.fields.observing import HookedCall, failed, observe
from protocov.collectors.probe.fields.traced_files import PB2
from protocov.collectors.probe.imports import Hooks
from protocov.collectors.probe.libraries.protobuf import default_pool
from protocov.collectors.probe.origins import HELPER, INTERNAL, find_caller
from protocov.collectors.probe.project_files import checkout_file
from protocov.collectors.probe.runtime import Declaration, Drop, Runtime, module_of
from protocov.collectors.probe.stock import runtime as stock
from protocov.collectors.probe.stock import schemas
from protocov.collectors.probe.stock.container_hooks import hook_container
from protocov.collectors.probe.stock.message_hooks import note_asked
from protocov.collectors.probe.stock.messages import fields_of, note_wire
from protocov.collectors.probe.wrapping import Function, replace, require

__tracebackhide__ = True  # for pytest

_HELPERS = frozenset(
    ("serialize", "deserialize", "to_json", "from_json", "to_dict", "_message_to_map", "copy_from", "pb", "__delattr__")
)
_IMPORT = r"(?m)^(?:import proto\b(?!\.)|from proto import )"
_PACKAGE = r"""(?m)^__protobuf__ *=[^(]*\((?:\s*|[^)]*?\bpackage *= *)["']([\w.]*)["']"""


class ProtoPlus(Runtime):
    name = calls = "proto-plus"
    has_descriptors = False  # it renames `type` to `type_`, leaves services out, and may make a file of each class
    parsing = "{cls}.deserialize({wire})"
    serializing = "type({message}).serialize({message})"

    def __init__(self) -> None:
        self._wrappers: set[type] = set()

    def import_hooks(self) -> Hooks:
        return (("proto", self._hook),)

    def _hook(self, package: Any) -> None:
        if not (hasattr(package, "MapField") and hasattr(package, "Marshal")):  # some project's own `proto`
            return
        collections = package.marshal.collections
        schemas.after(require(package, "_file_info._FileInfo", "generate_file_pb"), "generate_file_pb", self._announce)
        self._wrappers.update((package.Message, collections.Repeated, collections.MapComposite))
        replace(package.Message, "__init__", self._constructing)
        observe(package.Message, "__getattr__", _note_fetched, self)
        observe(package.Message, "__setattr__", _note_assigned, self, before=_set_fields)
        observe(package.Message, "__contains__", note_asked, self)
        observe(package.Message, "__dir__", note_listed, self)
        # The subclass first, or it would inherit hooks and wrap them again.
        for container in (collections.RepeatedComposite, collections.Repeated, collections.MapComposite):
            hook_container(container, self)

    def _announce(self, result: None, info: Any, new_class: Any, fallback_salt: str = "") -> None:
        module = sys.modules.get(new_class.__module__)
        schemas.announce(default_pool().FindFileByName(info.descriptor.name), vars(module) if module else {}, self.name)

    def _constructing(self, original: Function) -> Function:
        def hook(message: Any, /, *args: Any, **kwargs: Any) -> None:
            caller = find_caller()
            if caller.mutant:
                if kwargs.get("mapping") is not None and not args:
                    args = (kwargs.pop("mapping"),)
                _, args, kwargs = caller.mutant.redirect(caller, self, "__init__", message, args, kwargs)
            original(message, *args, **kwargs)
            try:
                if caller.origin:
                    mapping = args[0] if args else kwargs.get("mapping")
                    keywords = {name: value for name, value in kwargs.items() if name != "mapping"}
                    if issubclass(type(mapping), Mapping):
                        keywords = {**mapping, **keywords}  # type: ignore[dict-item]
                    inner = vars(message)["_pb"]
                    note_keywords(fields_of(inner), inner, keywords, caller)
            except Exception as error:
                failed(error)

        return hook

    def origin_of(self, code: CodeType, namespace: dict[str, Any]) -> str | None:
        module = str(namespace.get("__name__"))
        if not module.startswith("proto.") or checkout_file(code.co_filename):
            return None
        return HELPER if module == "proto.message" and code.co_name in _HELPERS else INTERNAL

    def unwrapped(self, value: Any) -> Any:
        return value if self._wrappers.isdisjoint(type(value).__mro__) else vars(value).get("_pb")

    def stand_in(self, drop: Drop, method: str, receiver: Any, args: tuple[Any, ...]) -> Any:
        inner = stock.stand_in(drop, method, self.unwrapped(receiver), args)
        if inner is None:
            return None
        wrapper = object.__new__(type(receiver))
        vars(wrapper).update(vars(receiver), _pb=inner)
        return wrapper

    def name_of(self, receiver: Any) -> str | None:
        return str(type(receiver).meta.full_name) if self.owns(type(receiver)) else None

    def owns(self, cls: Any) -> bool:
        has_base = any((module_of(base), base.__name__) == ("proto.message", "Message") for base in cls.__mro__[1:])
        return has_base and cls.pb() is not None

    def storage_class(self, cls: Any) -> Any:
        return cls.pb()

    def storage_of(self, message: Any) -> Any:
        return type(message).pb(message)

    def wrapped(self, cls: Any, storage: Any) -> Any:
        return cls.wrap(storage)

    def can_pass_on(self, cls: Any, value: Any) -> bool:
        """proto-plus turns well-known types into Python's own, and damages some: a time before 1970, for one."""
        marshal, its_class = cls.meta.marshal, type(value)
        return bool(marshal.to_proto(its_class, marshal.to_python(its_class, value)) == value)

    def note_round_trip(self, message: Any) -> None:
        note_wire(PB2, self.storage_of(message), "serialized", "parsed")

    def source_of(self, cls: str, storage: Any, imported: Callable[[str, str], str]) -> str:
        return f"{cls}.wrap({stock.parsing_text(storage, f'{cls}.pb()()', imported)})"

    def declarations_in(self, text: str) -> Iterable[Declaration]:
        if "proto" not in text or not re.search(_IMPORT, text):
            return ()
        import ast

        tree = ast.parse(text)
        return _declarations(tree.body, match[1] if (match := re.search(_PACKAGE, text)) else "")

    def spellings(self, field: str) -> Iterable[str]:
        return (field.removesuffix("_"),)

    def field_comments(self, text: str) -> Iterator[tuple[str, str, str]]:
        """proto-plus keeps no options, but a class's docstring has the comment of each attribute."""
        owner = ""
        for cls, field, comment in re.findall(r"(?m)^ *class (\w+)|^ +(\w+) \(.*\):\s+(.*)", text):
            owner = cls or owner
            if field:
                yield owner, field, comment


def _declarations(body: list[Any], scope: str) -> Iterator[Declaration]:
    import ast

    for cls in (each for each in body if isinstance(each, ast.ClassDef)):
        name, bases = f"{scope}.{cls.name}".lstrip("."), set(map(ast.unparse, cls.bases))
        is_message = not bases.isdisjoint(("proto.Message", "Message"))
        if is_message:
            yield name, ""
            yield from _declarations(cls.body, name)
        for statement in cls.body if is_message or "proto.Enum" in bases else ():
            match statement:
                case ast.Assign([ast.Name(member)]) | ast.AnnAssign(ast.Name(member)):
                    yield name, member


def _note_fetched(call: HookedCall) -> None:
    if field := fields_of(call.target).spelled(call.name):
        note_fetched(call.target, field, call.result, call.caller)
        # A Timestamp and the like come as a Python value, which nothing can be written through.
        if field.opaque and not module_of(type(call.result)).startswith("google."):
            links.read_through(links.by_id.get(id(call.result)))
            links.forget(call.result)


def _set_fields(message: Any) -> set[str]:
    return set() if message is None else {field.name for field, _ in fields_of(message).list_fields(message)}


def _note_assigned(call: HookedCall) -> None:
    name, given = call.args
    field = None if name.startswith("_") else fields_of(call.target).spelled(name)
    if field is None:
        return
    if given is None and not field.is_set_in(call.target):
        note_given_none(call.target, field, call.caller)
        return
    note_assigned(call.target, field, call.caller, field.name in call.before)
    if field.holds_messages and type(given) in (dict, list, tuple):
        note_nested(field, field.value_in(call.target), given, call.caller, (field.owner.name,))
