"""Works out which accessors protobuf's own code may have called, given the other methods that ran.

A report says that a method ran, and never who called it. Accessors are named here by their patterns in java_names.py.
"""

from __future__ import annotations

from collections.abc import Iterator

from protocov.analytics.model.code import Method
from protocov.analytics.model.facts import READS
from protocov.analytics.model.items import Field
from protocov.collectors.importers.jacoco.message_code import Hit, MessageCode
from protocov.collectors.importers.jacoco.required_fields import RequiredFields

# The runtime asks a class for this table before it calls any of its accessors by reflection.
REFLECTION = "internalGetFieldAccessorTable"
_REFLECTED_READS = ("has{}", "get{}", "get{}Bytes", "get{}Value", "get{}List", "get{}Count")
_REFLECTED_WRITES = ("set{}", "set{}Bytes", "set{}Value", "add{}", "add{}Value", "get{}Builder", "clear{}")
_PRINTED_BY_LITE = ("has{}", "get{}", "get{}Value", "get{}List", "get{}ValueList", "get{}Map", "get{}ValueMap")


class Callers:
    def __init__(self, code: MessageCode, required: RequiredFields) -> None:
        self._code = code
        self._required = required
        self._is_guessed = code.message.schema.inferred
        self.ran_on_message = {method.name for method in code.own_methods if method.ran}
        self.ran_on_builder = {method.name for method in code.builder_methods if method.ran}
        names = {method.name for method in code.methods()}
        self._is_lite = "dynamicMethod" in names
        # With `optimize_for = CODE_SIZE`, the methods of the whole message are the runtime's, and use reflection.
        self._is_small = not self._is_lite and "writeTo" not in names
        self._compared = any(each.name == "equals" and _passed_its_guard(each) for each in code.own_methods)
        self._copied = any(self._is_copy(each) and _passed_its_guard(each) for each in code.builder_methods)
        self._walked = self._may_have_been_walked()

    def inferred_hits(self, field: Field) -> set[Hit]:
        """Returns the field's accessors that ran and that protobuf itself may have called."""
        if self._is_lite:
            on_message, on_builder = set(self._on_lite_message(field)), set()
        else:
            on_message, on_builder = set(self._on_message(field)), set(self._on_builder(field))
        hits = self._code.hits[field]
        return {hit for hit in hits if hit.accessor.pattern in (on_builder if hit.on_builder else on_message)}

    def _on_lite_message(self, field: Field) -> Iterator[str]:
        """Yields the accessors that lite code may have called. It parses, compares and copies without any."""
        if self._walked:
            yield from _PRINTED_BY_LITE
        yield from self._by_clearing(field)

    def _on_message(self, field: Field) -> Iterator[str]:
        ran = self.ran_on_message
        if self._walked and field.label != "map":
            yield from _REFLECTED_READS
        if self._compared or "hashCode" in ran:
            yield from self._by_comparing(field)
        if "getSerializedSize" in ran or "writeTo" in ran:
            yield from _by_serializing(field)
        if self._copied and field.label == "singular":
            yield from ("get{}", "get{}Value")
            if not field.oneof:
                yield "has{}"
        if "isInitialized" in ran:
            yield from self._by_checking(field)
        if self._is_small and REFLECTION in ran:
            yield from self._by_reflective_checking(field)
        yield from self._by_clearing(field)

    def _on_builder(self, field: Field) -> Iterator[str]:
        if REFLECTION in self.ran_on_builder and field.label != "map":
            yield from _REFLECTED_READS + _REFLECTED_WRITES
        if "isInitialized" in self.ran_on_builder:
            yield from self._by_checking(field)
        if field.label != "singular":
            return
        if self._ran(field, "get{}FieldBuilder", "internalGet{}FieldBuilder"):
            yield "get{}"
        # A copy passes on what a getter gave it. Strings it assigns directly.
        was_got = self._code.own is None or self._ran(field, "get{}", "get{}Value", on_builder=False)
        if self._copied and was_got and field.value_kind != "string":
            yield from ("merge{}", "get{}Builder") if field.value_kind == "message" else ("set{}", "set{}Value")

    def _by_comparing(self, field: Field) -> Iterator[str]:
        if field.label == "repeated":
            if "hashCode" in self.ran_on_message:
                yield "get{}Count"
            if field.value_kind != "enum":
                yield "get{}List"
        elif field.label == "singular":
            if not field.oneof:
                yield "has{}"
            if field.value_kind != "enum" or field.oneof or self._is_guessed:
                yield from ("get{}", "get{}Value")

    def _by_checking(self, field: Field) -> Iterator[str]:
        """Yields the accessors that `isInitialized` may have called. `build` and parsing both run it."""
        if self._required.may_be_required(field, self._code):
            yield "has{}"
        if self._required.may_lead_to_required(field, self._code):
            yield from ("get{}Map",) if field.label == "map" else ("has{}", "get{}", "get{}Count")

    def _by_reflective_checking(self, field: Field) -> Iterator[str]:
        """Yields what the runtime's `isInitialized` may have called, as it looks into every sub-message."""
        if field.required or self._is_guessed:
            yield "has{}"
        if field.value_kind == "message" and field.label != "map":
            yield from ("has{}", "get{}", "get{}List")

    def _by_clearing(self, field: Field) -> Iterator[str]:
        """Yields the getter from which `clearX` takes the default of a string or of bytes.

        A guessed kind may be blank.
        """
        if field.label == "singular" and field.value_kind in ("string", "bytes", "") and self._ran(field, "clear{}"):
            yield "get{}"

    def _may_have_been_walked(self) -> bool:
        """Returns whether reflection, as in `toString` or JsonFormat, may have asked the message about every field.

        Such code is not in the report, but a single field that nobody asked about shows that none of it ran.
        """
        hits = self._code.hits
        if self._is_lite:
            # Its `toString` mistakes a field `size_bytes` beside `size` for a string's second getter, and skips it.
            return all(_was_asked_about(hits[each]) for each in hits if not each.name.lower().endswith("bytes"))
        if REFLECTION not in self.ran_on_message:
            return False
        # The full runtime reaches maps without their accessors, and skips the arms of a oneof that are not set.
        # Without a schema, any singular field could be such an arm.
        hides_arms = self._is_guessed and any(name.endswith("Case") for name in self.ran_on_message)
        labels = ("repeated",) if hides_arms else ("repeated", "singular")
        return all(_was_asked_about(hits[each]) for each in hits if each.label in labels and not each.oneof)

    def _is_copy(self, method: Method) -> bool:
        return method.name == "mergeFrom" and method.signature.startswith(f"(L{self._code.binary_name};")

    def _ran(self, field: Field, *patterns: str, on_builder: bool = True) -> bool:
        return any(hit.accessor.pattern in patterns and hit.on_builder == on_builder for hit in self._code.hits[field])


def _by_serializing(field: Field) -> Iterator[str]:
    if field.label == "repeated" and field.value_kind != "message":
        yield "get{}List"
    elif field.label == "singular" and field.value_kind == "message" and not field.oneof:
        yield "get{}"
    elif field.label == "singular" and field.value_kind == "string":
        yield "get{}Bytes"  # in the code of older compilers


def _passed_its_guard(method: Method) -> bool:
    """Returns whether `equals` or `mergeFrom` got past its early return, which alone covers one branch."""
    return method.ran and method.counts["branch"].covered != 1


def _was_asked_about(hits: set[Hit]) -> bool:
    return any(hit.accessor.operation in READS and not hit.on_builder for hit in hits)
