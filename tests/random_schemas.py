"""Seeded schemas that mix every kind of field."""

import random

SCALARS = [
    "double",
    "float",
    "int32",
    "int64",
    "uint32",
    "uint64",
    "sint32",
    "sint64",
    "fixed32",
    "fixed64",
    "sfixed32",
    "sfixed64",
    "bool",
    "string",
    "bytes",
]
WELL_KNOWN = [f"google.protobuf.{name}" for name in ("Timestamp", "Duration", "Struct", "Int64Value", "Any")]
NAMES = [
    "from",
    "class",
    "value",
    "self",
    "data",
    "item",
    "item_count",
    "userIDs",
    "line2_text",
    "type",
    "key",
    "HTTPCode",
    "list",
    "build",
]


def random_schema(seed, messages=4, syntax=None):
    rng = random.Random(seed)
    syntax = syntax or ('syntax = "proto2";', 'syntax = "proto3";', 'edition = "2023";')[seed % 3]
    optional = {"proto2": ["optional "], "proto3": ["", "optional "]}.get(syntax.split('"')[1], [""])
    lines = [syntax, f"package random{seed};"]
    lines += [
        f'import "google/protobuf/{name}.proto";' for name in ("timestamp", "duration", "struct", "wrappers", "any")
    ]
    lines.append("enum Kind { NONE = 0; ONE = 1; MINUS = -4; }")
    types = [*SCALARS, *["Kind"] * 3, *WELL_KNOWN, *(f"M{at}" for at in range(messages)), *["string"] * 2]
    for at in range(messages):
        lines.append(f"message M{at} {{")
        names = rng.sample(NAMES, 9)
        for number, name in enumerate(names[:7], 1):
            shape = rng.choice(["singular", "singular", "repeated", "map"])
            kind = rng.choice(types)
            prefix = {"singular": rng.choice(optional), "repeated": "repeated "}.get(shape)
            declared = f"map<{rng.choice(SCALARS[2:-1])}, {kind}>" if shape == "map" else prefix + kind
            lines.append(f"  {declared} {name} = {number};")
        lines.append(f"  oneof choice {{ {rng.choice(types)} {names[7]} = 8; {rng.choice(types)} {names[8]} = 9; }}")
        lines.append("}")
    return "\n".join(lines)
