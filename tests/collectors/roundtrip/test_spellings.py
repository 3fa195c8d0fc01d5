import dataclasses
import uuid

import pytest
from google.protobuf.any_pb2 import Any
from google.protobuf.struct_pb2 import Struct, Value

from protocov.collectors.roundtrip.explain import is_rewrapped
from protocov.collectors.roundtrip.records.snapshots import RecordTypes
from protocov.collectors.roundtrip.values.messages import WellKnown

ID = uuid.UUID(int=7)


@dataclasses.dataclass
class Nearest:
    vector: list[float]
    limit: int = 0


@dataclasses.dataclass
class Farthest:
    vector: list[float]


def test_a_map_inside_an_any_is_the_same_in_any_order():
    def packed(*entries):
        wire = b"".join(Struct(fields={key: Value(number_value=each)}).SerializeToString() for key, each in entries)
        return WellKnown(Any(type_url="type.googleapis.com/google.protobuf.Struct", value=wire))

    assert packed(("a", 1), ("b", 2)) == packed(("b", 2), ("a", 1))
    assert packed(("a", 1), ("b", 2)) != packed(("b", 1), ("a", 2))


@pytest.mark.parametrize(
    ("sent", "received", "expected"),
    [
        ("a", ["a"], True),
        (["a"], "a", True),
        (ID, str(ID), True),
        ([2.5], Nearest([2.5]), True),
        ((2.5, 3), Nearest([2.5], 3), True),
        ("a", ["b"], False),
        (["a", "b"], "a", False),
        ("ab", ["a", "b"], False),
        (7, "7", False),
        (Nearest([2.5], limit=3), [2.5], False),
        (Nearest([2.5]), Farthest([2.5]), False),
    ],
)
def test_only_the_same_content_in_another_class_is_a_spelling(sent, received, expected):
    snapshot = RecordTypes().snapshot
    assert is_rewrapped(snapshot(sent), snapshot(received)) is expected
