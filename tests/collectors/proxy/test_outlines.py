"""The truth is the protobuf runtime's own view of the same message."""

import random

import pytest
from google.protobuf.message import DecodeError

from protocov.codegen.descriptors import is_map, is_repeated
from protocov.codegen.schema import load_schema
from protocov.collectors.proxy.outlines import FieldSeen, Outlines, ValueSeen
from support import FIXTURES


def sightings(schema, message, data):
    found = Outlines(schema.files.values()).sightings(message, data)
    return {each for each in found if isinstance(each, FieldSeen | ValueSeen)}


def set_in(message):
    for field, value in message.ListFields():
        yield FieldSeen(message.DESCRIPTOR.full_name, field.name)
        for element in value.values() if is_map(field) else value if is_repeated(field) else [value]:
            if field.enum_type:
                yield ValueSeen(field.enum_type.full_name, element)
            elif field.message_type:
                yield from set_in(element)


def random_part(pick, depth=3):
    options = {"name": "é", "sizes": [pick.randrange(4)]}
    options |= {"parent": random_part(pick, depth - 1)} if depth and pick.random() < 0.5 else {"maker": ""}
    return {name: value for name, value in options.items() if pick.random() < 0.3}


def test_random_messages(depot):
    for seed in range(200):
        pick = random.Random(seed)
        job = depot.types.Job(
            size=pick.randrange(4),
            rank=pick.choice([None, 0, -1]),
            parts=[random_part(pick) for _ in range(pick.randrange(4))],
            spares={str(key): depot.types.Part(**random_part(pick)) for key in range(pick.randrange(3))},
        )
        found = sightings(depot.schema, "depot.Job", job.SerializeToString())
        assert {each for each in found if not each[0].endswith("Entry")} == set(set_in(job)), seed


def test_what_an_any_holds_counts_if_the_schema_has_its_type(depot):
    job = depot.types.Job()
    job.extra.Pack(depot.types.Label(text="a"))
    assert FieldSeen("depot.Label", "text") in sightings(depot.schema, "depot.Job", job.SerializeToString())
    job.extra.type_url = "example.com/other.Label"
    assert FieldSeen("depot.Label", "text") not in sightings(depot.schema, "depot.Job", job.SerializeToString())


@pytest.mark.parametrize(
    "text",
    [
        'syntax = "proto2"; message M { required int32 id = 9; repeated group Row = 1 { optional E e = 2; } }',
        'edition = "2023"; message M { repeated Row row = 1 [features.message_encoding = DELIMITED]; message Row { E e = 2; } }',
    ],
)
def test_groups(project, text):
    schema = load_schema([str(project.write("m.proto", text + " enum E { A = 0; B = 1; }"))])
    found = sightings(schema, "M", b"\x0b\x10\x00\x0c\x0b\x10\x01\x0c")
    assert found == {("M", "row"), ("M.Row", "e"), ("E", 0), ("E", 1)}


def test_every_kind_of_schema_has_outlines():
    schema = load_schema([str(FIXTURES / "schemas" / "kinds"), str(FIXTURES / "shop.proto")])
    outlines = Outlines(schema.files.values())
    for message in (each for file in schema.files.values() for each in file.all_messages()):
        assert outlines.sightings(message.full_name, b"") == {(message.full_name,)}


def test_bytes_that_are_no_message(depot):
    with pytest.raises(DecodeError):
        sightings(depot.schema, "depot.Job", b"\x22\x05\x0a")
