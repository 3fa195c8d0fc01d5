"""A schema, and the things in it that tests see or miss: fields, their sites, enum values and RPCs."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from protocov.analytics.model.counter import Counter
from protocov.analytics.model.facts import FACTS, MAIN_COUNTERS, ItemCounter
from protocov.analytics.model.flow import NO_TESTS, Tests
from protocov.analytics.model.packed import NO_TEXT, Packed
from protocov.analytics.model.sources import Source

# Whose code it was, the weakest evidence first.
ORIGINS = ("inferred", "library", "tests", "application")


class Use(NamedTuple):
    operation: str  # an accessor's verb, or one of the other operations in facts.py
    detail: str = ""  # one of ORIGINS; for an RPC that "succeeded" or "failed", its status


class Place(NamedTuple):
    path: str = ""
    line: int = 0

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.path and self.line else self.path


NOWHERE = Place()


@dataclass(eq=False, repr=False, kw_only=True)
class Item:
    kind: ClassVar[str]
    schema: SchemaFile
    owner: str  # the full name of its message, enum or service
    name: str
    number: int = 0
    line: int = 0
    deprecated: bool = False
    unknown: frozenset[str] = frozenset()  # facts that its source can know, but not of this item
    uses: dict[Use, Tests] = dataclasses.field(default_factory=dict)

    @property
    def source(self) -> Source:
        return self.schema.source

    @property
    def qualified(self) -> str:
        return f"{self.owner}.{self.name}"

    @property
    def place(self) -> Place:
        return Place(self.schema.path, self.line)

    @property
    def tested(self) -> bool | None:
        return self.covers(MAIN_COUNTERS[self.kind])

    def add_use(self, operation: str, detail: str = "", tests: Iterable[str] = NO_TESTS) -> None:
        use = Use(operation, detail)
        self.uses[use] = self.uses.get(use, NO_TESTS).union(tests)

    def fact(self, name: str) -> bool | None:
        if name not in self.schema.source.facts:
            return None
        operations = FACTS[name].operations
        for use in self.uses:
            if use.operation in operations:
                return True
        return None if name in self.unknown else False

    def covers(self, counter: ItemCounter) -> bool | None:
        verdict = None
        for name in self.schema.source.evidence(counter):
            holds = self.fact(name)
            if holds:
                return True
            if holds is False:
                verdict = False
        return verdict

    def origins(self, fact: str) -> set[str]:
        return {use.detail for use in self.uses if use.operation in FACTS[fact].operations}

    def origin(self, fact: str) -> str:
        """Returns the strongest evidence for the fact, or "" if there is none or the source cannot tell."""
        origins = self.origins(fact)
        return next((each for each in reversed(ORIGINS) if each in origins), "")

    def tests(self, fact: str = "") -> Tests:
        """Returns the tests that made the fact true or, without a fact, that did anything to the item."""
        return NO_TESTS.union(
            *(tests for use, tests in self.uses.items() if not fact or use.operation in FACTS[fact].operations)
        )


@dataclass(eq=False, repr=False, kw_only=True)
class Field(Item):
    kind = "field"
    type: str = ""  # as declared
    label: str = "singular"  # or "repeated", "map"
    value_kind: str = ""  # a scalar's name, "enum" or "message"
    type_name: str = ""
    key_kind: str = ""
    oneof: str = ""
    has_presence: bool = False
    required: bool = False
    set_by: str = ""  # "server" if it is output only, and "client" if it is input only
    example: str = ""  # an expression for one valid value
    example_imports: str = ""
    sites: list[Site] = dataclasses.field(default_factory=list)

    def fact(self, name: str) -> bool | None:
        if name != "asserted":
            return Item.fact(self, name)
        # A field is asserted when all its sites are.
        verdicts = {site.fact(name) for site in self.sites}
        if False in verdicts:
            return False
        return True if verdicts == {True} else None

    @property
    def carrying_sites(self) -> list[Site]:
        return [each for each in self.sites if not each.is_marked("clears")]

    def drop_sites_that_ran_otherwise(self) -> None:
        """Drops the sites that reading misjudged: the use "passed" names a line that ran, and has other sites."""
        self.sites = [
            site for site in self.sites if site.fact("ran") or Use("passed", str(site.place)) not in self.uses
        ]


@dataclass(eq=False, repr=False, kw_only=True)
class Site(Item):
    """A line of the project's own code that writes or reads the field `owner`.`name`.

    Its uses are its facts, and these marks: "unchanged" if `--since` found its line as it was, "literal" if it spells
    out a constant, "reflective" if it takes the field's name from a variable, "generated" in generated code,
    "reporting" if it reads for an error's text or a log, "astray" if its value goes nowhere or is another's,
    "patched" if tests replace a message class that its function calls, and "clears" if it only takes a value out.
    It was "reached" with the detail "idle" if it is a write that only ever got None, and with "line" if only its line
    is known to have run. One that `mutate` did not try has "asserted" in `unknown`.
    """

    kind = "site"
    path: str
    function: str
    operation: str  # "write" or "read"

    def fact(self, name: str) -> bool | None:
        return True if name == "ran" and self.is_traced else Item.fact(self, name)

    def is_marked(self, mark: str) -> bool:
        return Use(mark) in self.uses

    @property
    def is_traced(self) -> bool:
        """Tells whether a test really wrote or read the field here."""
        return self.is_marked("reached")

    @property
    def is_unchanged(self) -> bool:
        return self.is_marked("unchanged")

    @property
    def place(self) -> Place:
        return Place(self.path, self.line)


@dataclass(eq=False, repr=False, kw_only=True)
class EnumValue(Item):
    kind = "enum_value"


@dataclass(eq=False, repr=False, kw_only=True)
class Rpc(Item):
    """A method of a service. Its uses are "called", "handled", and "succeeded" or "failed" with a status.

    It is marked "unserved" if none of the project's code has to do with its service's stub or servicer.
    """

    kind = "rpc"
    request: str = ""
    response: str = ""
    streams_requests: bool = False
    streams_responses: bool = False

    @property
    def statuses(self) -> list[str]:
        """Returns the statuses that calls ended with, OK first."""
        failures = sorted(use.detail for use in self.uses if use.operation == "failed")
        return [use.detail for use in self.uses if use.operation == "succeeded"] + failures


class MethodCall(NamedTuple):
    """A line that calls a generated method. A Builder's method that nothing calls has one without a path."""

    owner: str  # the name of its class
    method: str  # as tables display it
    path: str
    line: int
    ran: bool | None


class Misuse(NamedTuple):
    """A line that protobuf refuses, or that cannot do what it says. Its message may have no field of that name."""

    path: str
    line: int
    function: str
    name: str
    rule: str  # see findings/kinds/misuses.py

    @property
    def place(self) -> Place:
        return Place(self.path, self.line)


ARGUMENTS = "its arguments"  # as a counterpart
LEAST_FIELDS = 2  # of one message, for a function to be a converter


class Handler(NamedTuple):
    """What its language knows of a function, or class, that has sites of a message, for one likely counterpart."""

    path: str
    line: int
    function: str
    operation: str
    counterpart: str = ""  # a record type, another message, ARGUMENTS, or words such as "a dict"
    carried: frozenset[str] = frozenset()  # its members that the function takes or fills, and renamed ones' fields
    spare: frozenset[str] = frozenset()  # its other members
    elsewhere: frozenset[str] = frozenset()  # the fields that helpers, callers or lines that are no sites may handle
    is_whole: bool = False  # any field may be handled in such a way
    builds: bool = False  # it makes what it fills, and so answers for all of it
    member_lines: frozenset[tuple[str, int]] = frozenset()  # where the function is a class, and its own counterpart

    @property
    def identity(self) -> tuple[str, int, str, str, str]:
        return self.path, self.line, self.function, self.operation, self.counterpart


@dataclass(eq=False, repr=False)
class Message:
    schema: SchemaFile
    name: str
    class_name: str = ""
    line: int = 0
    deprecated: bool = False
    used: bool = False
    fields: list[Field] = dataclasses.field(default_factory=list)
    handlers: list[Handler] = dataclasses.field(default_factory=list)
    calls: set[MethodCall] = dataclasses.field(default_factory=set)  # where compiled code was read
    misuses: set[Misuse] = dataclasses.field(default_factory=set)

    @property
    def source(self) -> Source:
        return self.schema.source

    @property
    def place(self) -> Place:
        return Place(self.schema.path, self.line)


@dataclass(eq=False, repr=False)
class SchemaFile:
    source: Source
    name: str  # as it is imported
    package: str
    digest: str = ""  # of its declarations
    path: str = ""  # of the .proto file, if the project has it
    module: str = ""  # what code imports to get its classes
    module_path: str = ""  # of that module, which tells two schemas with one name apart
    dialect: str = ""  # how code uses its classes, for suggested calls: a key of DIALECTS in suggest/
    installed: bool = False  # a library's, counted only while the project has no messages of its own
    inferred: bool = False  # guessed from accessors
    text: Packed = NO_TEXT  # the .proto file's
    messages: list[Message] = dataclasses.field(default_factory=list)
    enum_values: list[EnumValue] = dataclasses.field(default_factory=list)
    rpcs: list[Rpc] = dataclasses.field(default_factory=list)

    def items(self) -> Iterator[Item]:
        for message in self.messages:
            for field in message.fields:
                yield field
                yield from field.sites
        yield from self.enum_values
        yield from self.rpcs


def count_items(items: Iterable[Item], counter: ItemCounter) -> Counter:
    verdicts = [item.covers(counter) for item in items if item.kind == counter.kind]
    return Counter(verdicts.count(False), verdicts.count(True))
