"""Narrows a run in place: by the settings' exclusions, or to some classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from protocov.analytics.errors import InputError
from protocov.analytics.measure.converters import holder_of, wrong_setters
from protocov.analytics.measure.names import module_of
from protocov.analytics.measure.patterns import matcher
from protocov.analytics.model.code import Method
from protocov.analytics.model.items import Handler, Item, Message, Misuse
from protocov.analytics.model.run import Excluded, Run
from protocov.analytics.model.scope import UNREAD

DEPRECATED = ("deprecated", "marked deprecated in the schema")  # what `exclude_deprecated` removes, and why


class Exclusion(NamedTuple):
    """Something to leave out of a run. Each part but the reason is a pattern, or empty."""

    reason: str
    message: str = ""
    field: str = ""
    operation: str = ""
    enum_value: str = ""
    service: str = ""
    rpc: str = ""
    file: str = ""
    function: str = ""

    def __str__(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self._asdict().items() if value and key != "reason")


@dataclass
class _Removal:
    messages: set[Message] = field(default_factory=set)
    items: set[Item] = field(default_factory=set)
    methods: set[Method] = field(default_factory=set)
    unloaded: set[str] = field(default_factory=set)  # full names
    misuses: set[tuple[Message, Misuse]] = field(default_factory=set)
    unread: set[str] = field(default_factory=set)  # files
    excused: dict[tuple[Message, str, str], set[str]] = field(
        default_factory=dict
    )  # fields, by their function's path and name

    def names(self) -> list[str]:
        """Names what is left out, each thing by the largest part that goes with it."""
        messages = {message.name for message in self.messages}
        items = {_name(item) for item in self.items if item.kind != "field" or item.owner not in messages}
        methods = {
            f"{method.owner.qualified}.{method.display}"
            for method in self.methods
            if method.owner.message not in messages and _subject(method) not in items
        }
        unloaded = {name for name in self.unloaded if name.rpartition(".")[0] not in self.unloaded}
        items |= {
            f"{m.name}.{name} in {function}" for (m, _, function), names in self.excused.items() for name in names
        }
        items |= {f"{m.name}.{each.name} at {each.place}" for m, each in self.misuses if m.name not in messages}
        return sorted(messages | items | methods | unloaded | self.unread)


def apply_exclusions(run: Run, exclusions: Sequence[Exclusion], exclude_deprecated: bool) -> None:
    removals = [(str(each), each.reason, _matched(run, each)) for each in exclusions]
    if exclude_deprecated:
        removals.append((*DEPRECATED, _deprecated(run)))
    run.excluded = [Excluded(what, why, each.names(), (*each.messages, *each.items)) for what, why, each in removals]
    for _, _, removal in removals:
        _remove(run, removal)


def keep_only_classes(run: Run, pattern: str) -> None:
    """Drops the classes that a pattern does not name. It may omit the package, and names a `_pb2` class's message."""
    matches = matcher([pattern])
    classes = {each for each in run.classes() if matches(each.qualified) or matches(each.name)}
    names = {each.message for each in classes}
    messages = {each for each in run.messages() if each.name in names or matches(each.name) or matches(each.class_name)}
    for message in run.messages():
        is_whole = matches(message.name) or matches(message.class_name)
        package = message.schema.module.rpartition(".")[0]
        owners = {
            name
            for name in {each.owner for each in message.calls}
            if is_whole or matches(name) or matches(f"{package}.{name}")
        }
        message.calls = {each for each in message.calls if each.owner in owners}
        messages.update([message] if owners else ())
    if not classes and not messages:
        raise InputError(
            f"No class in {run.path} matches {pattern!r}. `protocov report` lists them; * matches any text."
        )
    enums = {each.type_name for message in messages for each in message.fields}
    unrelated: set[Item] = {*run.rpcs(), *(value for value in run.enum_values() if value.owner not in enums)}
    _remove(run, _Removal(set(run.messages()) - messages, unrelated))
    for file in run.files:
        if not classes.issuperset(file.classes):
            file.classes = [each for each in file.classes if each in classes]
            file.sum_classes()
    run.files = [file for file in run.files if file.classes]
    run.unloaded = []
    kept = {message.name for message in messages}
    run.verdicts = [verdict for verdict in run.verdicts if verdict.message in kept]


def _subject(method: Method) -> str:
    """Returns the full name of the field or oneof that the method exists for."""
    return f"{method.owner.message}.{method.part}" if method.part else ""


def _matched(run: Run, exclusion: Exclusion) -> _Removal:
    if exclusion.enum_value:
        is_value = matcher([exclusion.enum_value])
        return _Removal(
            items={value for value in run.enum_values() if is_value(value.qualified)},
            unloaded={each.qualified for each in run.unloaded if each.member and is_value(each.qualified)},
        )
    if exclusion.service or exclusion.rpc:
        is_service = matcher([exclusion.service or "*"])
        is_rpc = matcher([exclusion.rpc.strip("/").replace("/", ".") or "*"])  # as gRPC spells it, too
        rpcs = (rpc for rpc in run.rpcs() if is_service(rpc.owner))
        unloaded = (each for each in run.unloaded if each.member and is_service(each.owner))
        return _Removal(
            items={rpc for rpc in rpcs if is_rpc(rpc.name) or is_rpc(rpc.qualified)},
            unloaded={each.qualified for each in unloaded if is_rpc(each.member) or is_rpc(each.qualified)},
        )
    is_message = matcher([exclusion.message or "*"])
    is_field = matcher([exclusion.field])

    @cache
    def is_chosen(message: str, name: str) -> bool:
        if not exclusion.field:
            return bool(message) and is_message(message)
        return bool(name) and is_message(message) and (is_field(name) or is_field(f"{message}.{name}"))

    if exclusion.file or exclusion.function:
        return _in_code(run, exclusion, is_chosen)
    classes = (each for each in run.classes() if each.message and is_message(each.message))
    methods = {method for each in classes for method in each.methods if is_chosen(each.message, method.part)}
    if exclusion.operation:
        is_operation = cache(matcher([exclusion.operation]))
        return _Removal(methods={method for method in methods if is_operation(method.operation)})
    removal = _Removal(items={each for each in run.fields() if is_chosen(each.owner, each.name)}, methods=methods)
    removal.unloaded = {each.qualified for each in run.unloaded if is_chosen(each.owner, each.member)}
    removal.misuses = {(message, each) for message, each in run.misuses() if is_chosen(message.name, each.name)}
    if not exclusion.field:
        removal.messages = {message for message in run.messages() if is_message(message.name)}
        names = {message.name for message in removal.messages}
        removal.items.update(
            value for value in run.enum_values() if is_message(value.owner) or value.owner.rpartition(".")[0] in names
        )
    return removal


def _in_code(run: Run, exclusion: Exclusion, is_chosen: Callable[[str, str], bool]) -> _Removal:
    """Selects the sites in a file or function and, unless a message or field is named too, that code's methods."""
    file = exclusion.file.replace("\\", "/").removeprefix("./").removesuffix("/") or "*"
    is_file = cache(matcher([file, f"{file}/*", f"*/{file}"]))
    function = exclusion.function.replace(":", ".") or "*"
    is_function = matcher([function, f"*.{function}"])

    def is_there(path: str, name: str) -> bool:
        return is_file(path) and (is_function(name) or is_function(f"{module_of(path)}.{name}"))

    sites = (site for site in run.sites() if is_there(site.path, site.function))
    removal = _Removal(items={site for site in sites if is_chosen(site.owner, site.name)})
    misuses = ((message, each) for message, each in run.misuses() if is_there(each.path, each.function))
    removal.misuses = {(message, each) for message, each in misuses if is_chosen(message.name, each.name)}
    for message in run.messages() if exclusion.field else ():
        chosen = {each.name for each in message.fields if is_chosen(message.name, each.name)}
        if not chosen:
            continue
        there = [(each.path, each.function) for each in message.handlers if is_there(each.path, each.function)]
        for site, meant in wrong_setters(message):
            is_named = is_there(site.path, site.function) or is_there(site.path, holder_of(site.function))
            if is_named and meant.name in chosen:
                there.append((site.path, site.function))
        removal.excused.update({(message, *each): chosen for each in there})
    if not (exclusion.message or exclusion.field or exclusion.function):
        removal.unloaded = {each.qualified for each in run.unloaded if is_file(each.path)}
        removal.unread = set(filter(is_file, run.scope.omitted(UNREAD)))
    if not (exclusion.message or exclusion.field):
        for owner in (each for each in run.classes() if is_file(each.file.path)):
            removal.methods.update(
                method
                for method in owner.methods
                if is_there(owner.file.path, f"{owner.name}.{method.name}") or is_there(owner.file.path, method.name)
            )
    return removal


def _name(item: Item) -> str:
    return f"{item.qualified} at {item.place}" if item.kind == "site" else item.qualified


def _deprecated(run: Run) -> _Removal:
    messages = {message for message in run.messages() if message.deprecated}
    gone = {message.name for message in messages}
    items = {item for item in run.items() if item.deprecated or (item.kind == "field" and item.owner in gone)}
    fields = {item.qualified for item in items}
    owners = gone | {item.owner for item in items}
    classes = (each for each in run.classes() if each.message in owners)
    methods = {m for each in classes for m in each.methods if each.message in gone or _subject(m) in fields}
    return _Removal(messages, items, methods)


def _remove(run: Run, removal: _Removal) -> None:
    run.unloaded = [each for each in run.unloaded if each.qualified not in removal.unloaded]
    run.scope.omissions = {each for each in run.scope.omissions if each.what not in removal.unread}
    for schema in run.schemas:
        schema.messages = [each for each in schema.messages if each not in removal.messages]
        schema.enum_values = [each for each in schema.enum_values if each not in removal.items]
        schema.rpcs = [each for each in schema.rpcs if each not in removal.items]
    for message, misuse in removal.misuses:
        message.misuses.discard(misuse)
    for message, path, function in removal.excused:
        if all((each.path, each.function) != (path, function) for each in message.handlers):  # a setter has none
            message.handlers.append(Handler(path, 0, function, "write"))
    for message in run.messages():
        message.fields = [each for each in message.fields if each not in removal.items]
        message.handlers = [
            each._replace(elsewhere=each.elsewhere.union(removal.excused.get((message, each.path, each.function), ())))
            for each in message.handlers
        ]
    for each in run.fields():
        each.sites = [site for site in each.sites if site not in removal.items]
    run.schemas = [schema for schema in run.schemas if schema.messages or schema.enum_values or schema.rpcs]
    # Only what lost a method is summed again, since JaCoCo's own line counts are not sums.
    classes = {method.owner for method in removal.methods}
    for owner in classes:
        owner.methods = [method for method in owner.methods if method not in removal.methods]
        owner.sum_methods()
    emptied = set()
    for file in {owner.file for owner in classes}:
        file.classes = [owner for owner in file.classes if owner not in classes or owner.methods]
        file.sum_classes()
        if not file.classes:
            emptied.add(file)
    run.files = [file for file in run.files if file not in emptied]
