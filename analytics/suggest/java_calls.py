"""Writes the Java calls that would close a gap, for the full and the lite runtime."""

from __future__ import annotations

from protocov.analytics.model.code import Class, Method
from protocov.analytics.model.facts import ERASURES, WRITES
from protocov.analytics.model.items import Field, Message
from protocov.analytics.model.jvm_names import parameter_types, source_name
from protocov.analytics.suggest.calls import Calls
from protocov.analytics.suggest.java_values import is_scalar, plain_writers, takes_one_value, value_of

# Public wherever protoc generates them. Parsing and writing are left out: they throw checked exceptions.
_PUBLIC = (
    *("build", "buildPartial", "clear", "clone", "toBuilder", "isInitialized", "hashCode", "getSerializedSize"),
    *("getDefaultInstanceForType", "getDescriptorForType", "getParserForType"),
)
_COLLECTIONS = {"java.lang.Iterable": "singletonList", "java.util.Map": "singletonMap"}


class JavaCalls(Calls):
    def __init__(self, message: Message, classes: list[Class]) -> None:
        super().__init__(message, classes)
        # The message's other classes are nested in it.
        self._binary_name = min((each.binary_name for each in classes), key=len, default="").removesuffix("$Builder")
        self._class = source_name(self._binary_name)
        self._builder_methods = [method for each in classes if self._is_builder(each) for method in each.methods]
        self._writers = plain_writers(message, self._builder_methods)

    def use(self) -> list[str]:
        return [] if self._writers or not self._class else [f"{self._class}.newBuilder().buildPartial();"]

    def write(self, field: Field) -> list[str]:
        return self.call(self._writers[field]) if field in self._writers else []

    def read(self, field: Field) -> list[str]:
        """Writes a read of the field on the Builder, whose getters `equals` and `toString` leave alone."""
        ending = {"singular": "", "repeated": "List", "map": "Map"}[field.label]
        getters = [
            each
            for each in self._builder_methods
            if each.field == field.name and each.operation == "get" and each.signature.startswith("()")
        ]
        # The shortest name is the plainest. A map's `getX` is deprecated, but older compilers have no `getXMap`.
        getters.sort(key=lambda each: (not each.name.endswith(ending), len(each.name)))
        return self.call(getters[0]) if getters else []

    def call(self, method: Method) -> list[str]:
        if not (self._is_builder(method.owner) or method.owner.binary_name == self._binary_name):
            return []
        if field := self.fields.get(method.field):
            return self._call_accessor(method, field) if field in self._writers else []
        if method.name == "equals":
            return [f"{self._class}.getDefaultInstance().equals({self._filled()}.buildPartial());"]
        taken = parameter_types(method.signature)
        if method.name == "mergeFrom" and len(taken) == 1 and method.operation == "merge":
            cast = "" if taken == [self._class] else f"({taken[0]}) "
            return [f"{self._class}.newBuilder().mergeFrom({cast}{self._filled()}.buildPartial());"]
        is_of_oneof = bool(method.part) and method.part not in self.fields
        if (is_of_oneof or method.name in _PUBLIC) and not taken:
            return [f"{self._receiver(method, self._filled())}.{method.name}();"]
        return []

    def take_branches(self, method: Method, source_lines: list[str]) -> list[str]:
        # A report does not say which branch was missed, and the plain call has most likely been made.
        return []

    def _call_accessor(self, method: Method, field: Field) -> list[str]:
        if method.name.startswith("getMutable") and not self._is_builder(method.owner):
            return self.write(field)  # a lite message's, which is private
        builder = f"{self._class}.newBuilder()"
        if _takes_index(method, field) or method.name.endswith("OrThrow"):
            builder += self._invocation(self._writers[field], field)
        return [f"{self._receiver(method, builder)}{self._invocation(method, field)};"]

    def _receiver(self, method: Method, builder: str) -> str:
        # A lite message's mutators are private, and its Builder calls them from methods of the same name.
        is_on_builder = self._is_builder(method.owner) or method.operation in WRITES + ERASURES
        return builder if is_on_builder else f"{builder}.buildPartial()"

    def _filled(self) -> str:
        """Writes a builder that `build` accepts."""
        required = (field for field in self.message.fields if field.required and field in self._writers)
        setters = (self._invocation(self._writers[field], field) for field in required)
        return f"{self._class}.newBuilder(){''.join(setters)}"

    def _invocation(self, method: Method, field: Field) -> str:
        return f".{method.name}({self._arguments(method, field)})"

    def _arguments(self, method: Method, field: Field) -> str:
        types = parameter_types(method.signature)
        if types and types[0] in _COLLECTIONS:
            # `addAllXValue` takes a collection of what `addXValue` takes.
            name = method.name.replace("All", "", 1)
            single = (each for each in self._builder_methods if each.name == name and takes_one_value(each, field))
            element = self._arguments(next(single, self._writers[field]), field)
            return f"java.util.Collections.{_COLLECTIONS[types[0]]}({element})"
        values = [_value(each, field) for each in types]
        if _takes_index(method, field):
            values[0] = "0"
        return ", ".join(values)

    def _is_builder(self, owner: Class) -> bool:
        return owner.binary_name == f"{self._binary_name}$Builder"


def _value(java_type: str, field: Field) -> str:
    if java_type.endswith(".Builder"):
        return f"{field.example}.toBuilder()" if field.example else f"{java_type.removesuffix('.Builder')}.newBuilder()"
    if field.example and not is_scalar(java_type):
        return field.example
    return value_of(java_type, field.value_kind)


def _takes_index(method: Method, field: Field) -> bool:
    if field.label != "repeated" or not method.signature.startswith("(I"):
        return False
    # `addX(int)` takes a number's value, but `addXBuilder(int)` an index.
    is_number_added = method.operation == "add" and method.signature.startswith("(I)") and field.value_kind != "message"
    return not is_number_added
