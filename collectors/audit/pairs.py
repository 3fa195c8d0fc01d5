"""Matches each writer with its reader. Only a matched pair is ever called."""

from __future__ import annotations

import enum
import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from protocov.collectors.audit import converters, names
from protocov.collectors.audit.converters import CONSTRUCTOR, METHOD, Function, PairedFunction, is_protocol, resolve
from protocov.collectors.audit.names import READER, WRITER
from protocov.collectors.audit.watcher import Sighting
from protocov.collectors.message_classes import BUILDER, kind_of, storage_class
from protocov.collectors.roundtrip import SetupError
from protocov.collectors.roundtrip.records.annotations import classes_in, has_undefined_names
from protocov.collectors.roundtrip.tracing import names_in
from protocov.collectors.roundtrip.trip import function_name
from protocov.collectors.roundtrip.values.tree import words

# Too many functions take or return these for the types alone to make a pair.
_COMMON_TYPES = frozenset((str, bytes, int, float, bool, list, set, tuple))


@dataclass(eq=False)
class Pair:
    writer: PairedFunction
    reader: PairedFunction
    message: Any
    behind: list[Pair] = field(default_factory=list)  # what this one wraps, to try if it must be skipped
    is_hidden_by_tests: bool = False
    is_meant: bool = False  # the settings pair the two, or their names mirror each other

    def __iter__(self) -> Iterator[PairedFunction]:
        return iter((self.writer, self.reader))

    @property
    def records(self) -> list[type]:
        return sorted(self.reader.records or self.writer.records, key=lambda cls: cls.__qualname__)

    @property
    def titles(self) -> list[str]:
        """Returns what the settings may call its functions: an inherited one also has the name of its definition."""
        return [name for each in self for name in (each.function.title, function_name(each.function.plain))]

    @property
    def is_rebuilt(self) -> bool:
        return any(each.rebuilt & each.needed_arguments().keys() for each in self)

    @property
    def extension(self) -> str:
        """Says why only the extended search has this pair, if so. Baselines judge its losses apart."""
        plain = [each.function.plain for each in self]
        reasons = {
            "a converter works on bytes": any(each.is_of_bytes for each in self),
            "a converter is a coroutine": any(map(inspect.iscoroutinefunction, plain)),
            "a converter takes an object that the tests build": self.is_rebuilt or self.reader.function.takes_a_parent,
            "the tests pass another type": self.is_hidden_by_tests,
            "only a type checker imports some types": any(map(has_undefined_names, (*plain, *self.records))),
        }
        return next((reason for reason, applies in reasons.items() if applies), "")


def find_pairs(functions: list[Function], sightings: list[Sighting], listed: list[dict[str, str]]) -> list[Pair]:
    """Returns the pairs that the settings list, and those that the code and the tests' calls show."""
    by_code: dict[tuple[str, int], list[Function]] = {}
    declared: list[PairedFunction] = []
    for function in functions:
        home = function.plain.__globals__.get("__name__", "")  # an overload's may not be its dispatcher's
        by_code.setdefault((home, function.code.co_firstlineno), []).append(function)
        with suppress(Exception):  # an annotation can be any object, and is then no converter's
            declared += converters.declared_converters(function)
    sightings = sorted(sightings, key=lambda each: (each.module, each.line, each.message))  # tests may run in any order
    calls = ((each, function) for each in sightings for function in by_code.get((each.module, each.line), ()))
    watched = [each for call in calls for each in converters.watched_converters(*call)]
    pairs = [_listed_pair(each, functions, watched) for each in listed]
    taken = {each.function for pair in pairs for each in pair}
    # An overload is called through its dispatcher, which hands it only its own type.
    overloads = {each.function.plain for each in (*watched, *declared) if each.function.dispatches and each.message}
    found = _pairs_among(converters.on_subclasses(watched, declared), overloads)
    pairs += [pair for pair in found if {each.function for each in pair} - taken]
    # A test may hand a converter a stand-in for its real argument, which must not cost the pair.
    paired = overloads | {each.function.plain for outer in pairs for pair in (outer, *outer.behind) for each in pair}
    for pair in _pairs_among(declared, overloads) if watched else ():
        if not paired.issuperset(each.function.plain for each in pair):
            writer, reader = (_with_tests(each, watched) for each in pair)
            pairs.append(Pair(writer, reader, pair.message, is_hidden_by_tests=True, is_meant=pair.is_meant))
    pairs.sort(key=lambda pair: (pair.writer.function.module, pair.writer.function.code.co_firstlineno))
    return list(map(_with_shared_objects, pairs))


def _listed_pair(entry: dict[str, str], functions: list[Function], watched: list[PairedFunction]) -> Pair:
    found = []
    for role, title in ((WRITER, entry["to_proto"]), (READER, entry["from_proto"])):
        module, _, name = title.partition(":")
        function = next((each for each in functions if each.title in (title, f"{title}.__init__")), None)
        if function is None:
            raise SetupError(f"{module} defines no function {name}")
        roles = [each for each in watched if each.function == function]
        roles += converters.declared_converters(function, role)
        if (converter := next((each for each in roles if each.role == role), None)) is None:
            raise SetupError(f"{title} cannot be a {role}, going by its parameters and annotations")
        found.append(_with_tests(converter, watched))
    writer, reader = found
    message = reader.message or writer.message or _likeliest_message(writer, reader)
    if not kind_of(message := resolve(*entry["message"].split(":")) if entry["message"] else message):
        raise SetupError(f'the message class of {writer.function.title} is not known; give message = "module:Class"')
    return Pair(writer, reader, _built_class(message), is_meant=True)


def _with_tests(converter: PairedFunction, watched: list[PairedFunction]) -> PairedFunction:
    """Returns a copy that has the other arguments, and the records, that the tests gave its function."""
    seen = [each for each in watched if (each.function, each.role) == (converter.function, converter.role)]
    wires = [wire for each in seen if each.descriptor is converter.descriptor for wire in each.wires]
    arguments = {name: value for each in seen for name, value in each.arguments.items() if name not in each.defaulted}
    examples = [example for each in seen for example in each.examples]
    return replace(converter, arguments=arguments, wires=wires, examples=examples)


def _with_shared_objects(pair: Pair) -> Pair:
    writer, reader = pair
    # The reader's object writes too, since two tests may have set up their serializers differently.
    if "self" in writer.others and type(own := reader.arguments.get("self")) is writer.function.owner:
        writer = replace(writer, arguments=writer.arguments | {"self": own})
    # A reader that no test calls gets the parent object that one of the tests' records refers to.
    for name in set(reader.others).intersection(reader.function.required) - reader.arguments.keys():
        held = (getattr(each, "__dict__", {}).get(key) for each in pair.writer.examples for key in (name, f"_{name}"))
        parent = next((each for each in held if hasattr(each, "__dict__")), None)
        if parent is not None and not isinstance(parent, type | enum.Enum):
            reader = replace(reader, arguments=reader.arguments | {name: parent}, rebuilt=reader.rebuilt | {name})
    return replace(pair, writer=writer, reader=reader)


def _pairs_among(found: Iterable[PairedFunction], overloads: set[Any]) -> list[Pair]:
    found = (each for each in found if each.function.dispatches or each.function.plain not in overloads)
    usable = [each for each in _merged(found) if not names.says_it_acts(each.function.name)]
    both = product(*([each for each in usable if each.role == role] for role in (WRITER, READER)))
    candidates = [Pair(one, other, _built_class(cls)) for one, other in both if (cls := _common_message(one, other))]
    # A function without annotations converts the message of its likeliest partner, and not every namesake's.
    guessed: dict[Function, Any] = {}
    by_message: dict[Any, list[Pair]] = {}
    for pair in sorted(candidates, key=_likeness, reverse=True):
        untyped = [each.function for each in pair if not each.message]
        if all(guessed.get(function, pair.message) is pair.message for function in untyped):
            guessed |= dict.fromkeys(untyped, pair.message)
            by_message.setdefault(storage_class(pair.message), []).append(pair)
    return [pair for rivals in by_message.values() for pair in _best(rivals)]


def _merged(found: Iterable[PairedFunction]) -> list[PairedFunction]:
    """Returns one for each role of a function, with all that annotations and tests told of it."""
    merged: dict[tuple[Any, ...], PairedFunction] = {}
    for each in found:
        key = *each.identity, each.descriptor, each.message_parameter, each.record_parameter
        known = merged.setdefault(key, replace(each, wires=[], examples=[]))
        known.records, known.arguments = known.records | each.records, each.arguments | known.arguments
        known.defaulted, known.wires = known.defaulted | each.defaulted, [*known.wires, *each.wires]
        known.examples = [*known.examples, *each.examples]
    # What a function was seen to take outranks a guess from its name.
    typed = {(each.function, each.role) for each in merged.values() if each.message}
    return [each for each in merged.values() if each.message or (each.function, each.role) not in typed]


def _likeness(pair: Pair) -> tuple[Any, ...]:
    writer, reader = pair.writer.function, pair.reader.function
    required = sum(name in each.function.required for each in pair for name in each.others)
    # An object that makes records with `mapper.from_proto(message)` is not the record of its own `to_proto`.
    is_mapper = reader.binding == METHOD and not pair.reader.fills and reader.owner not in pair.reader.records
    return (
        not (is_mapper and reader.owner in pair.writer.records),
        bool(pair.writer.message or not pair.writer.fills or writer.fields_used(pair.message)),
        bool(pair.writer.records and pair.reader.records) or writer.binding != METHOD or not required,
        (not pair.extension, pair.writer.is_of_bytes == pair.reader.is_of_bytes),
        _have_same_stem(*pair),
        sum(map(_says_it_converts, pair)),
        (writer.module == reader.module, writer.owner is reader.owner),
        -len(names.stem(writer.name) ^ names.stem(reader.name)),
        (-sum(names.is_private(each.name) for each in (writer, reader)), -required, not pair.writer.fills),
    )


def _best(rivals: list[Pair]) -> Iterator[Pair]:
    """Gives each function its likeliest partner, and a second one whose name says the same. A wrapper goes first."""
    taken: set[Any] = set()
    chosen: list[Pair] = []
    for pair in rivals:
        keys = {each.identity for each in pair}
        # Without a type, a bare verb such as `load` is too weak to claim a function that has its partner.
        told = (each.message or each.is_of_bytes or names.is_message_like(each.function.own_name) for each in pair)
        pair.is_meant = all(names.says_it_converts(each.function.name) for each in pair) and _have_same_stem(*pair)
        is_twin = all(told) and pair.is_meant and not pair.extension
        is_part = not _have_same_stem(*pair) and any(any(map(_is_part_of, pair, other)) for other in chosen)
        if (keys.isdisjoint(taken) and not is_part) or (is_twin and not keys <= taken):
            taken |= keys
            chosen.append(pair)
    for pair in chosen:
        if not any(_wraps(other, pair) and not _wraps(pair, other) for other in chosen):
            pair.behind = [each for each in rivals if _wraps(pair, each)]
            yield pair


def _wraps(outer: Pair, inner: Pair) -> bool:
    others = [(ours, theirs) for ours, theirs in zip(outer, inner, strict=True) if ours is not theirs]
    return bool(others) and all(_calls(*each) for each in others) and outer.extension == inner.extension


def _is_part_of(converter: PairedFunction, whole: PairedFunction) -> bool:
    """Tells if it is a private step of another method of its class, such as `_read_faces`, which has no reverse."""
    function = converter.function
    is_beside = function.owner is not None and function.owner is whole.function.owner
    return is_beside and names.is_private(function.name) and _calls(whole, converter)


def _calls(caller: PairedFunction, other: PairedFunction) -> bool:
    # A namesake, such as another class's `to_proto`, is more likely called for a sub-message.
    ours, theirs = caller.function, other.function
    return (ours.own_name, ours.binding) != (theirs.own_name, theirs.binding) and theirs.own_name in names_in(ours.code)


def _common_message(writer: PairedFunction, reader: PairedFunction) -> Any:
    """Returns the class of the message that the two convert, or None if they are no pair."""
    ours, theirs = writer.function, reader.function
    if writer.message and reader.message and writer.descriptor is not reader.descriptor:
        return None
    if writer.is_of_bytes != reader.is_of_bytes and not (reader if writer.is_of_bytes else writer).message:
        return None
    if ours.plain is theirs.plain or (writer.records and reader.records and not _overlap(writer, reader)):
        return None
    if theirs.takes_a_parent and not (ours.owner is theirs.owner and _says_it_converts(writer)):
        return None
    given = reader.needed_arguments().values() if names.is_private(theirs.own_name) else ()
    if any(type(each) in reader.records for each in given):  # it only adds a part to a record
        return None
    wants_an_object = any(map(is_protocol, classes_in(ours.hints[writer.record_parameter])))
    if wants_an_object and any(each.__module__ == "builtins" for each in reader.records):
        return None
    named = [] if writer.message else list(map(storage_class, ours.messages_named))
    if reader.message and named and storage_class(reader.message) not in named:
        return None
    are_named = names.direction(ours.name) != READER and names.direction(theirs.name) != WRITER
    are_named = are_named and _says_it_converts(writer) and _says_it_converts(reader)
    if reader.message and (writer.message or (writer.is_of_bytes and (named or (writer.records and reader.records)))):
        is_close = ours.module == theirs.module or _have_same_stem(writer, reader)
        common = _COMMON_TYPES if is_close else _COMMON_TYPES | {dict}
        are_typed = all(each.records - common for each in (writer, reader))
        return reader.message if are_typed or (is_close and (are_named or writer.is_of_bytes)) else None
    # A record's own `to_proto` does not go with the `from_proto` of another class.
    if ours.owner and theirs.owner and ours.owner in writer.records:
        are_named &= theirs.owner in ours.owner.__mro__ or ours.owner in theirs.owner.__mro__
    if not (are_named and _have_same_stem(writer, reader)):
        return None
    message = reader.message or writer.message or _likeliest_message(writer, reader)
    is_plainly_named = any(each.message or names.direction(each.function.name) for each in (writer, reader))
    return message if message and (is_plainly_named or theirs.fields_used(message)) else None


def _says_it_converts(converter: PairedFunction) -> bool:
    return names.says_it_converts(converter.function.name) or converter.function.binding == CONSTRUCTOR


def _overlap(writer: PairedFunction, reader: PairedFunction) -> bool:
    """Tells whether their records are related by inheritance. A TypedDict cannot be asked, and is a dict."""
    ours, theirs = ([dict if dict in each.__mro__ else each for each in one.records] for one in (writer, reader))
    return any(issubclass(one, other) or issubclass(other, one) for one in ours for other in theirs)


def _have_same_stem(writer: PairedFunction, reader: PairedFunction) -> bool:
    """Tells whether their names say the same, apart from the direction and from what their types say already."""
    shared = writer.records & reader.records
    types = [*(each.descriptor.name for each in (writer, reader) if each.message), *(cls.__name__ for cls in shared)]
    implied = {word for name in types for word in words(name)}
    ours, theirs = (names.stem(each.function.name) for each in (writer, reader))
    # A bare `to_proto` without types says nothing of what it converts, so only its neighbour can be its partner.
    is_told = (writer.message and reader.message) or shared or ours & theirs
    return ours - implied == theirs - implied and bool(is_told or writer.function.module == reader.function.module)


def _likeliest_message(writer: PairedFunction, reader: PairedFunction) -> Any:
    """Returns the class in the writer's code that it is named for, or else the one whose fields the reader uses."""
    function = writer.function
    stem = names.stem(function.name) - (set() if names.direction(function.name) else names.stem(function.own_name))

    def likelihood(cls: Any) -> tuple[bool, int]:
        return names.stem(storage_class(cls).DESCRIPTOR.name) == stem, reader.function.fields_used(cls)

    return max(function.messages_named or function.messages_in_package, key=likelihood, default=None)


def _built_class(cls: Any) -> Any:
    """Returns the class itself or, for a Builder, the class of its messages."""
    return resolve(cls.__module__, cls.__qualname__.rpartition(".")[0]) if kind_of(cls) == BUILDER else cls
