"""What a collector produces. An absent text is "" and an unknown line is 0, here and in the run file."""

from __future__ import annotations

from dataclasses import dataclass
from dataclasses import field as default
from datetime import UTC, datetime

from protocov.analytics.counter import NO_COUNTS, Counts, add_counts, with_class_counter

WRITES = frozenset({"set", "add", "put", "merge"})
READS = frozenset({"get", "has", "count", "contains"})
OPERATIONS = (
    *("set", "add", "put", "merge", "get", "has", "count", "contains", "remove", "clear"),
    *("build", "parse", "serialize", "reflect", "other"),
)

NO_MESSAGES = (
    "Nothing was measured: the command loaded no protobuf message, and there is no builder module below the "
    "working folder. Run tests that import your _pb2 modules, or name the messages with --schema."
)

Tests = frozenset[str]
NO_TESTS: Tests = frozenset()


@dataclass(slots=True)
class Method:
    name: str
    display: str
    line: int
    counts: Counts
    signature: str = ""  # the JVM descriptor
    operation: str = ""
    field: str = ""  # set on accessors only
    part: str = ""  # the field or oneof that this method exists for, on helpers too
    flow: str = ""  # Python only, with the next three: see flow.py
    lines_hit: int = 0
    branches_hit: int = 0
    tests: tuple[tuple[int, Tests], ...] = ()  # by a statement's offset


@dataclass(slots=True)
class Class:
    name: str
    methods: list[Method]
    counts: Counts = NO_COUNTS
    binary_name: str = ""  # the JVM's
    message: str = ""
    generated: bool = False


@dataclass(slots=True)
class SourceFile:
    source: str  # "python" or "jacoco"
    package: str
    path: str
    digest: str  # equal only for the same code
    classes: list[Class]
    counts: Counts = NO_COUNTS
    group: str = ""
    text: str = ""
    lines: str = ""  # JaCoCo only: five numbers a line (nr mi ci mb cb), joined by spaces
    lower_bound: bool = False

    def sum_methods(self) -> None:
        """For Python, whose lines add up. JaCoCo's do not, and come with the report."""
        for each in self.classes:
            each.counts = with_class_counter(add_counts(method.counts for method in each.methods))
        self.counts = add_counts(each.counts for each in self.classes)


@dataclass(slots=True)
class Field:
    name: str
    number: int = 0
    type: str = ""  # as declared
    label: str = "singular"  # or "repeated", "map"
    kind: str = ""  # a scalar's name, "enum" or "message"
    type_name: str = ""
    key_kind: str = ""
    oneof: str = ""
    has_presence: bool = False
    required: bool = False
    deprecated: bool = False
    line: int = 0
    example: str = ""  # a Python expression for one valid value
    example_imports: str = ""
    # By operation (or "serialized", "parsed") and origin ("application", "tests", "inferred" or "").
    uses: dict[tuple[str, str], Tests] = default(default_factory=dict)


@dataclass(slots=True)
class Message:
    name: str
    fields: list[Field]
    class_name: str = ""
    line: int = 0
    deprecated: bool = False
    used: bool = False


@dataclass(slots=True)
class EnumValue:
    enum: str
    name: str
    number: int
    line: int = 0
    deprecated: bool = False
    seen: bool = False
    tests: Tests = NO_TESTS


@dataclass(slots=True)
class SchemaFile:
    source: str  # "python", "pb2" or "jacoco"
    name: str
    package: str
    digest: str
    messages: list[Message]
    enum_values: list[EnumValue]
    path: str = ""
    module: str = ""
    installed: bool = False  # a library's, counted only while the project has no messages of its own
    inferred: bool = False  # guessed from Java accessors


@dataclass(frozen=True, order=True, slots=True)
class Verdict:
    message: str
    record: str
    status: str
    test: str
    samples: int
    findings: tuple[tuple[str, ...], ...]  # field, kind, sent, received, declared, example
    ignores: tuple[tuple[str, ...], ...]  # target, reason
    outcomes: tuple[tuple[str, ...], ...]  # a field's full name; "survived", "lost" or "ignored"


@dataclass(slots=True)
class RunInfo:
    command: list[str]
    created: str = default(default_factory=lambda: datetime.now(UTC).isoformat(timespec="microseconds"))
    exit_code: int = 0
    interrupted: bool = False
    commit: str | None = None
    branch: str | None = None
    label: str | None = None
    notes: list[str] = default(default_factory=list)
    refusals: list[str] = default(default_factory=list)  # why part of the run could not be measured


@dataclass(slots=True)
class Run:
    info: RunInfo
    files: list[SourceFile] = default(default_factory=list)
    schemas: list[SchemaFile] = default(default_factory=list)
    verdicts: list[Verdict] = default(default_factory=list)

    def is_empty(self) -> bool:
        has_code = any(any(file.counts) for file in self.files)
        return not (has_code or self.verdicts or any(schema.messages for schema in self.schemas))

    def drop_installed_if_own(self) -> None:
        if any(schema.messages and not schema.installed and schema.source != "jacoco" for schema in self.schemas):
            self.schemas = [schema for schema in self.schemas if not schema.installed]
