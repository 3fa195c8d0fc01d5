"""The generated classes, against the protobuf runtime."""

import copy
import enum
import math
import pickle
import random

import pytest
from google.protobuf import message_factory, timestamp_pb2
from google.protobuf.message import DecodeError
from random_schemas import random_schema

from protocov.codegen.descriptors import element_of, is_map, is_repeated
from protocov.codegen.names import FileNames
from protocov.codegen.schema import load_schema
from protocov.collectors.roundtrip.values import samples as values
from support import FIXTURES, ROOT, table


class Twins:
    """Makes each edit through the builder, and with protobuf's own operations on a `_pb2` message."""

    def __init__(self, module, names, rng):
        self.module, self.names, self.rng = module, names, rng

    def pair(self, stock_class, edits, depth=0):
        builder, stock = getattr(self.module, stock_class.DESCRIPTOR.name).new_builder(), stock_class()
        for _ in range(edits):
            self.edit(builder, stock, depth)
        return builder, stock

    def value(self, field, depth):
        if not field.message_type:
            chosen = self.rng.choice([values.ordinary(field, self.rng.randrange(3)), *values.edges(field)])
            return chosen, chosen
        stock_class = message_factory.GetMessageClass(field.message_type)
        if field.message_type.full_name.startswith("google."):
            stock = stock_class.FromString(values.ordinary(field, self.rng.randrange(9)).wire)
            return stock, stock
        builder, stock = self.pair(stock_class, 2 if depth < 2 else 0, depth + 1)
        return self.rng.choice([builder, builder.build()]), stock

    def edit(self, builder, stock, depth):
        rng, field = self.rng, self.rng.choice(list(stock.DESCRIPTOR.fields))
        stem = self.names.methods[stock.DESCRIPTOR.full_name].stems[field.name]
        ours, theirs = self.value(element_of(field), depth)
        current, is_message = getattr(stock, field.name), element_of(field).message_type

        def call(pattern, *arguments):
            assert getattr(builder, pattern.format(stem))(*arguments) is builder

        def store(key):
            current[key].CopyFrom(theirs) if is_message else current.__setitem__(key, theirs)

        roll = rng.random()
        if roll < 0.1:
            call("clear_{}") if rng.random() < 0.5 else call("clear_field", field)
            current = None  # upb clears the whole oneof if an unset arm is still held
            stock.ClearField(field.name)
        elif roll < 0.2 and depth < 2:
            other, other_stock = self.pair(type(stock), 3, depth + 1)
            call(
                *rng.choice(
                    [
                        ("merge_from", other.build()),
                        ("merge_from_bytes", other_stock.SerializeToString()),
                        ("merge_from_pb2", other_stock),
                    ]
                )
            )
            stock.MergeFrom(other_stock)
        elif roll < 0.23:
            call("clear_choice") if rng.random() < 0.5 else call("clear_oneof", "choice")
            stock.ClearField("choice")
        elif is_map(field):
            key = values.ordinary(field.message_type.fields_by_name["key"], rng.randrange(2))
            if roll < 0.4:
                call("remove_{}", key)
                if key in current:
                    del current[key]
            else:
                call(*rng.choice([("put_{}", key, ours), ("put_all_{}", {key: ours})]))
                store(key)
        elif is_repeated(field):
            index = rng.randrange(len(current)) if current else None
            if index is not None and roll < 0.35:
                call("remove_{}", index)
                del current[index]
            elif index is not None and roll < 0.5:
                call(*rng.choice([("set_{}", index, ours), ("set_repeated_field", field.name, index, ours)]))
                store(index)
            else:
                call(*rng.choice([("add_{}", ours), ("add_all_{}", iter([ours])), ("add_repeated_field", field, ours)]))
                current.append(theirs)
        elif is_message and roll < 0.5:
            call("merge_{}", ours)
            current.SetInParent()
            current.MergeFrom(theirs)
        else:
            call(*rng.choice([("set_{}", ours), ("set_field", field.name, ours)]))
            current.CopyFrom(theirs) if is_message else setattr(stock, field.name, theirs)


@pytest.mark.parametrize("seed", range(6))
def test_any_sequence_of_calls_gives_the_same_message_as_pb2(project, seed):
    name = f"twin{seed}"
    schema = project.write(f"{name}.proto", random_schema(seed))
    project.protoc("--python_out=.", schema.name)
    stock_module, module = project.imported(f"{name}_pb2"), project.load(schema)(f"{name}_builders")
    names = FileNames(load_schema([str(schema)]).named_files()[0])
    twins = Twins(module, names, random.Random(seed))
    for round_ in range(60):
        builder, stock = twins.pair(getattr(stock_module, f"M{round_ % 4}"), 25)
        built = builder.build()
        assert built.to_bytes() == stock.SerializeToString(deterministic=True)
        assert built == type(built).from_pb2(stock) == built.to_builder().build()
        assert built.get_choice_case() == stock.WhichOneof("choice")
        for field in stock.DESCRIPTOR.fields:
            stem = names.methods[stock.DESCRIPTOR.full_name].stems[field.name]
            if is_repeated(field):
                assert getattr(built, f"get_{stem}_count")() == len(getattr(stock, field.name))
            elif not field.message_type:
                ours, theirs = getattr(builder, f"get_{stem}")(), getattr(stock, field.name)
                assert ours == theirs or (math.isnan(ours) and math.isnan(theirs))
            assert hasattr(built, f"has_{stem}") == field.has_presence


def test_a_message_is_immutable_hashable_and_can_be_pickled(shop):
    builder = shop.Order.new_builder().add_tags("a").put_fees("b", 1).put_fees("a", 2).set_address(shop.Address())
    order, address = builder.build(), builder.get_address()
    builder.add_tags("b").merge_address(shop.Address.new_builder().set_zip("1"))
    order.get_tags_list().append("c")
    assert (order.get_tags_list(), order.get_address(), address) == (["a"], shop.Address(), shop.Address())
    with pytest.raises(AttributeError, match="immutable"):
        order.id = "x"
    assert {
        order,
        pickle.loads(pickle.dumps(order)),
        copy.deepcopy(order),
        shop.Order.parse_from(order.to_bytes()),
    } == {order}


@pytest.mark.parametrize(
    ("method", "arguments", "error"),
    [
        ("set_id", [None], TypeError),
        ("set_id", [b"x"], TypeError),
        ("set_cents", [True], TypeError),
        ("set_cents", [2**63], ValueError),
        ("set_status", [enum.IntEnum("Other", "A").A], TypeError),
        ("set_id_bytes", [b"\xff"], ValueError),
        ("add_all_tags", ["abc"], TypeError),
        ("add_all_tags", [["a", None]], TypeError),
        ("put_all_fees", [{"a": 1, "b": 2**40}], ValueError),
        ("put_fees", ["a", 2**40], ValueError),
        ("set_field", ["tags", ["a", 1]], TypeError),
        ("set_field", ["nope", 1], ValueError),
        ("merge_from_bytes", [b"\x12\x01x\x0a\x7f"], DecodeError),
        ("set_unknown_fields", [b"\x0a\x01x"], ValueError),
    ],
)
def test_a_refused_call_changes_nothing(shop, method, arguments, error):
    builder = shop.Order.new_builder().add_tags("kept")
    before = builder.build()
    with pytest.raises(error):
        getattr(builder, method)(*arguments)
    assert builder.build() == before


def test_well_known_types_are_the_stock_classes(shop, shop_pb2):
    order = shop.Order.new_builder().set_created(timestamp_pb2.Timestamp(seconds=5)).build()
    assert order.get_created() == timestamp_pb2.Timestamp(seconds=5)
    assert order.to_pb2(shop_pb2.Order).created.seconds == 5
    with pytest.raises(TypeError):
        order.to_pb2(shop_pb2.Item)


def test_an_open_enum_keeps_a_number_from_a_newer_schema(shop):
    status = shop.Order.new_builder().set_status(9).build().get_status()
    assert (status, status.name, pickle.loads(pickle.dumps(status))) == (9, "UNRECOGNIZED", 9)


def test_proto2_defaults_required_fields_groups_and_aliases(project):
    kinds = project.load(FIXTURES / "schemas" / "kinds")("legacy_builders")
    builder = kinds.Legacy.new_builder().add_reading(kinds.Legacy.Reading.new_builder().set_value(0.5))
    assert (builder.get_motto(), builder.get_magic(), builder.get_limit()) == ('say "hi"\n', b"\0\xff", float("inf"))
    assert (builder.get_grade(), kinds.Grade.MINIMAL) == (kinds.Grade.BELOW, kinds.Grade.LOW)
    with pytest.raises(ValueError, match="required fields: id"):
        builder.build()
    with pytest.raises(ValueError, match="7"):
        builder.set_grade(7)
    assert builder.build_partial().to_bytes() == b"\x3b\x45\x00\x00\x00\x3f\x3c"


def test_extensions_unknown_fields_and_invalid_text_survive_edits_and_merges(project):
    legacy = project.load(FIXTURES / "schemas" / "kinds")("legacy_builders").Legacy
    motto, extension, unknown = b"\x12\x01\xff", b"\xa2\x06\x02hi", b"\xf8\x7f\x07"
    parsed = legacy.parse_from(motto + extension + unknown)
    expected = b"\x0a\x01a" + motto + extension + unknown
    assert parsed.to_builder().set_id("a").build().to_bytes() == expected
    assert legacy.new_builder().set_id("a").merge_from(parsed).build().to_bytes() == expected
    assert (parsed.get_motto(), parsed.get_motto_bytes()) == ("\ufffd", b"\xff")
    replaced = parsed.to_builder().set_unknown_fields(b"\xf8\x7f\x08").merge_unknown_fields(unknown).build_partial()
    assert replaced.to_bytes() == motto + extension + b"\xf8\x7f\x08" + unknown


def test_colliding_names_get_the_documented_suffixes(project):
    names = project.load(FIXTURES / "schemas" / "names")("names_builders")
    builder = (
        names.Letter.new_builder()
        .set_from("a")
        .set_body("b")
        .set_body_bytes_8(b"c")
        .add_stamp("d")
        .set_stamp_count_10(5)
    )
    letter = (
        builder.set_descriptor_12("e")
        .set_http_status("f")
        .put_weights("g", 1)
        .set_builder(names.Letter.Builder_())
        .build()
    )
    assert (letter.get_body_bytes(), letter.get_body_bytes_8()) == (b"b", b"c")
    assert (letter.get_stamp_count(), letter.get_stamp_count_10()) == (1, 5)
    assert [member.name for member in names.Wrapping] == ["None_", "True_", "name_"]
    assert "# pragma: no cover" in names.Letter.get_note.__doc__


def test_federation_builder_has_a_counterpart_of_each_java_method(project):
    builder = project.load(ROOT / "data" / "federation.proto")("federation_builders").FederationSubClusterProto.Builder
    manual = (ROOT / "docs" / "builders.md").read_text()
    plumbing = ("buildPartial0", "BuilderParent", "internalGetFieldAccessorTable", "getDescriptorForType")
    special = {"(CodedInputStream": "merge_from_bytes", "mergeFrom(Message": "merge_from_pb2", ".Builder()": "__init__"}
    expected = set()
    for row in table(FIXTURES / "federation-expected.tsv"):
        java = row["element"]
        if not any(each in java for each in plumbing):
            snake = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in java.partition("(")[0])
            expected.add(next((name for mark, name in special.items() if mark in java), snake))
    assert len(expected) == 36
    assert expected == {
        name for name, member in vars(builder).items() if callable(member) or isinstance(member, classmethod)
    }
    assert all(each in manual for each in (*plumbing, *special.values()))
