"""JVM names as JaCoCo shows them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

_PARAMETER = re.compile(r"(\[*)(?:L([^;]*);|(.))")
_PRIMITIVES = {
    "Z": "boolean",
    "B": "byte",
    "C": "char",
    "S": "short",
    "I": "int",
    "J": "long",
    "F": "float",
    "D": "double",
}


def class_title(binary_name: str) -> str:
    """Names a class as JaCoCo does, but an anonymous one keeps its number, since the XML lacks its supertype."""
    return binary_name.rpartition("/")[2].replace("$", ".")


def method_title(binary_class: str, name: str, descriptor: str, qualified: bool = False) -> str:
    if name == "<clinit>":
        return "static {...}"
    if name == "<init>":
        _, dollar, last = binary_class.rpartition("$")
        if dollar and last.isdigit():
            return "{...}"
        name = class_title(binary_class)
    return f"{name}({_parameters(descriptor, qualified)})"


def source_name(binary_name: str) -> str:
    """Returns a class's full name, as Java source spells it."""
    return binary_name.replace("/", ".").replace("$", ".")


def parameter_types(descriptor: str) -> list[str]:
    """Returns the full names of a method's parameter types."""
    return _types(descriptor, source_name)


@lru_cache(maxsize=65536)
def _parameters(descriptor: str, qualified: bool) -> str:
    return ", ".join(_types(descriptor, source_name if qualified else class_title))


def _types(descriptor: str, class_name: Callable[[str], str]) -> list[str]:
    types = []
    for dimensions, binary_name, primitive in _PARAMETER.findall(descriptor[1:].partition(")")[0]):
        element = _PRIMITIVES.get(primitive, primitive) if primitive else class_name(binary_name)
        types.append(element + "[]" * len(dimensions))
    return types
