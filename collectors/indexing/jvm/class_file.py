"""Reads the parts of a class file that tell what its methods call, by chapter 4 of the JVM specification.

The parsers on PyPI build an object for each constant, which is many times too slow for a large jar.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

NEWEST_JAVA = 27
# What reading past the end of a damaged file, or following an index that leads astray, raises.
DAMAGE = (IndexError, KeyError, ValueError, struct.error)
PUBLIC, STATIC, BRIDGE, ABSTRACT, SYNTHETIC = 0x1, 0x8, 0x40, 0x400, 0x1000
_FIRST_MAJOR = 44  # less this, a major version is the number of its Java
_TEXT, _CLASS, _STRING = 1, 7, 8
_WIDE_CONSTANTS = (5, 6)  # a long and a double take two places in the pool
_CONSTANT_SIZES = {
    3: 5,
    4: 5,
    5: 9,
    6: 9,
    7: 3,
    8: 3,
    9: 5,
    10: 5,
    11: 5,
    12: 5,
    15: 4,
    16: 3,
    17: 5,
    18: 5,
    19: 3,
    20: 3,
}
_METHOD_HANDLE = 15
_TABLE_SWITCH, _LOOKUP_SWITCH, _WIDE, _INCREMENT = 170, 171, 196, 132
_OPERAND_BYTES = {
    1: (16, 18, *range(21, 26), *range(54, 59), 169, 188),
    2: (17, 19, 20, _INCREMENT, *range(153, 169), *range(178, 185), 187, 189, 192, 193, 198, 199),
    3: (197,),
    4: (185, 186, 200, 201),
}
_SIZES = [1 + sum(size for size, codes in _OPERAND_BYTES.items() if code in codes) for code in range(202)]


class Unreadable(Exception):
    """A class file cannot be read. The text completes a sentence that begins with the file's name."""


class Reference(NamedTuple):
    owner: str
    name: str
    descriptor: str


class Member(NamedTuple):
    """Describes a field or a method."""

    flags: int
    name: str
    descriptor: str
    attributes: dict[str, bytes]


class Bytecode(NamedTuple):
    instructions: bytes
    lines: dict[int, int]  # by the offset at which each begins
    variables: list[tuple[int, int, str]]  # the offset from which each is set, its slot and its name


class ClassFile:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(b"\xca\xfe\xba\xbe"):
            raise Unreadable("is not a class file")
        major, count = struct.unpack_from(">HH", data, 6)
        if major - _FIRST_MAJOR > NEWEST_JAVA:
            raise Unreadable(f"is for Java {major - _FIRST_MAJOR}, and this protocov reads up to Java {NEWEST_JAVA}")
        self._data = data
        self._texts: dict[int, str] = {}
        self._offsets = offsets = [len(data)] * count  # an index that stands for nothing leads past the end
        at = 10
        places = iter(range(1, count))
        for place in places:
            offsets[place] = at
            if (tag := data[at]) == _TEXT:
                at += 3 + data[at + 1] * 256 + data[at + 2]
            else:
                at += _CONSTANT_SIZES[tag]
                if tag in _WIDE_CONSTANTS:
                    next(places, None)
        self.flags, own, parent, count = struct.unpack_from(">4H", data, at)
        self.name = self.class_name(own)
        bases = (parent, *struct.unpack_from(f">{count}H", data, at + 8))
        self.bases = [self.class_name(each) for each in bases if each]
        self._fields, at = self._member_offsets(at + 8 + 2 * count)
        self._methods, self._attributes_at = self._member_offsets(at)
        if self._after_attributes(self._attributes_at) != len(data):
            raise ValueError("the attributes do not end with the file")

    @cached_property
    def fields(self) -> list[Member]:
        return list(map(self._member, self._fields))

    @cached_property
    def methods(self) -> list[Member]:
        return list(map(self._member, self._methods))

    @cached_property
    def attributes(self) -> dict[str, bytes]:
        return dict(self._attributes(self._data, self._attributes_at))

    @property
    def source_name(self) -> str:
        given = self.attributes.get("SourceFile")
        return self.text(int.from_bytes(given)) if given else ""

    def text(self, index: int) -> str:
        return self._texts.get(index) or self._texts.setdefault(index, self._decoded(index))

    def _decoded(self, index: int) -> str:
        at, data = self._offsets[index], self._data
        if data[at] != _TEXT:
            raise ValueError("a constant is not text")
        raw = data[at + 3 : at + 3 + (data[at + 1] << 8 | data[at + 2])]
        if raw.isascii():
            return raw.decode()
        # Java spells NUL in two bytes, and encodes the halves of a surrogate pair apart.
        halves = raw.replace(b"\xc0\x80", b"\0").decode(errors="surrogatepass")
        return halves.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="replace")

    def class_name(self, index: int) -> str:
        return self.text(self._index_in(index, 1))

    def class_names(self) -> Iterator[str]:
        """Yields every class that it calls, makes, extends or casts to."""
        data, end = self._data, len(self._data)
        return (self.text(data[at + 1] << 8 | data[at + 2]) for at in self._offsets if at < end and data[at] == _CLASS)

    def string(self, index: int) -> str | None:
        return self.class_name(index) if self._data[self._offsets[index]] == _STRING else None

    def reference(self, index: int) -> Reference:
        return Reference(self.class_name(self._index_in(index, 1)), *self._name_and_type(self._index_in(index, 3)))

    def handles(self, index: int) -> Iterator[Reference]:
        """Yields the methods that an `invokedynamic` turns into an object: a lambda's body, or a method reference."""
        for argument in self._bootstrap_arguments[self._index_in(index, 1)]:
            if self._data[self._offsets[argument]] == _METHOD_HANDLE:
                yield self.reference(self._index_in(argument, 2))

    @property
    def enclosing_method(self) -> Reference | None:
        """Returns the method that holds this class, if the class is anonymous or local."""
        if "EnclosingMethod" not in self.attributes:
            return None
        owner, method = struct.unpack(">HH", self.attributes["EnclosingMethod"])
        return Reference(self.class_name(owner), *(self._name_and_type(method) if method else ("<init>", "")))

    def code(self, method: Member) -> Bytecode:
        body = method.attributes.get("Code")
        if not body:
            return Bytecode(b"", {}, [])
        end = 8 + int.from_bytes(body[4:8])
        code = Bytecode(body[8:end], {}, [])
        for name, table in self._attributes(body, end + 2 + 8 * int.from_bytes(body[end : end + 2])):
            if name == "LineNumberTable":
                code.lines.update(struct.iter_unpack(">HH", table[2:]))
            elif name == "LocalVariableTable":
                rows = struct.iter_unpack(">5H", table[2:])
                code.variables.extend((start, slot, self.text(its)) for start, _, its, _, slot in rows)
        return code

    @cached_property
    def _bootstrap_arguments(self) -> list[tuple[int, ...]]:
        table, at, found = self.attributes["BootstrapMethods"], 2, []
        while at < len(table):
            count = int.from_bytes(table[at + 2 : at + 4])
            found.append(struct.unpack_from(f">{count}H", table, at + 4))
            at += 4 + 2 * count
        return found

    def _index_in(self, index: int, offset: int) -> int:
        at = self._offsets[index] + offset
        return self._data[at] << 8 | self._data[at + 1]

    def _name_and_type(self, index: int) -> tuple[str, str]:
        return self.text(self._index_in(index, 1)), self.text(self._index_in(index, 3))

    def _member_offsets(self, at: int) -> tuple[list[int], int]:
        offsets, (count,) = [], struct.unpack_from(">H", self._data, at)
        at += 2
        for _ in range(count):
            offsets.append(at)
            at = self._after_attributes(at + 6)
        return offsets, at

    def _after_attributes(self, at: int) -> int:
        data = self._data
        count = data[at] << 8 | data[at + 1]
        at += 2
        for _ in range(count):
            at += 6 + (data[at + 2] << 24 | data[at + 3] << 16 | data[at + 4] << 8 | data[at + 5])
        return at

    def _member(self, at: int) -> Member:
        flags, name, descriptor = struct.unpack_from(">3H", self._data, at)
        return Member(flags, self.text(name), self.text(descriptor), dict(self._attributes(self._data, at + 6)))

    def _attributes(self, data: bytes, at: int) -> Iterator[tuple[str, bytes]]:
        (count,) = struct.unpack_from(">H", data, at)
        at += 2
        for _ in range(count):
            name, size = struct.unpack_from(">HI", data, at)
            yield self.text(name), data[at + 6 : at + 6 + size]
            at += 6 + size


def instructions(code: bytes) -> Iterator[tuple[int, int, int]]:
    """Yields each instruction's offset and opcode, and its first two bytes of operands as a number."""
    at = 0
    while at < len(code):
        opcode = code[at]
        size = _SIZES[opcode]
        if size > 1:
            yield at, opcode, code[at + 1] if size == 2 else code[at + 1] << 8 | code[at + 2]
        elif opcode == _WIDE:
            size = 6 if code[at + 1] == _INCREMENT else 4
            yield at, code[at + 1], code[at + 2] << 8 | code[at + 3]
        else:
            if opcode in (_TABLE_SWITCH, _LOOKUP_SWITCH):
                size = _switch_size(code, at)
            yield at, opcode, 0
        at += size


def _switch_size(code: bytes, at: int) -> int:
    padded = 4 - at % 4
    if code[at] == _TABLE_SWITCH:
        low, high = struct.unpack_from(">ii", code, at + padded + 4)
        return padded + 12 + 4 * max(high - low + 1, 0)
    count: int = struct.unpack_from(">I", code, at + padded + 4)[0]
    return padded + 8 + 8 * count
