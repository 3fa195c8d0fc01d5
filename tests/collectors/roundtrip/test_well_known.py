from google.protobuf.any_pb2 import Any
from google.protobuf.struct_pb2 import Struct, Value

from protocov.collectors.roundtrip.values.messages import WellKnown


def test_a_map_inside_an_any_is_the_same_in_any_order():
    def packed(*entries):
        wire = b"".join(Struct(fields={key: Value(number_value=each)}).SerializeToString() for key, each in entries)
        return WellKnown(Any(type_url="type.googleapis.com/google.protobuf.Struct", value=wire))

    assert packed(("a", 1), ("b", 2)) == packed(("b", 2), ("a", 1))
    assert packed(("a", 1), ("b", 2)) != packed(("b", 1), ("a", 2))
