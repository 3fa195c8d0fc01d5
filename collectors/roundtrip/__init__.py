"""Finds the fields that do not survive record -> proto -> bytes -> proto -> record. Needs only protobuf."""

from protocov.collectors.roundtrip.findings import Finding, RoundTripError, SetupError
from protocov.collectors.roundtrip.trip import RoundTrip

__all__ = ["Finding", "RoundTrip", "RoundTripError", "SetupError"]
