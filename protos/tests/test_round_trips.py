"""A round trip for every record."""

from functools import partial

import pytest
from conventions import options_for
from hadoop_records import NAMES

import yarn.records  # noqa: F401  (registers the records)
from protocov.collectors.roundtrip import RoundTrip
from yarn.mapping import PROTOS, from_proto, to_proto
from yarn.planted_bug import resource_request_to_proto
from yarn.records.scheduling import ResourceRequest

RECORDS = {record.__name__: record for record in PROTOS}


def trip(record, to_proto=to_proto):
    return RoundTrip(PROTOS[record], to_proto, partial(from_proto, record), record=record, **options_for(record))


@pytest.mark.parametrize("name", sorted({*NAMES, *RECORDS}))
def test_round_trip(name):
    trip(RECORDS[name]).verify()


@pytest.mark.planted_bug
def test_converter_with_the_planted_bug():
    trip(ResourceRequest, resource_request_to_proto).verify()
