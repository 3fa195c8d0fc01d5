import dataclasses
import uuid

import pytest

from protocov.collectors.roundtrip.explain.severity import is_other_spelling
from protocov.collectors.roundtrip.records.snapshots import RecordTypes

ID = uuid.UUID(int=7)


@dataclasses.dataclass
class Nearest:
    vector: list[float]
    limit: int = 0


@dataclasses.dataclass
class Farthest:
    vector: list[float]


@pytest.mark.parametrize(
    ("hint", "sent", "received", "expected"),
    [
        (list[str] | str, "a", ["a"], True),
        (list[str] | str, ["a"], "a", True),
        (list[str | uuid.UUID] | None, ID, str(ID), True),
        (list[float] | Nearest, [2.5], Nearest([2.5]), True),
        (tuple[float, int] | Nearest, (2.5, 3), Nearest([2.5], 3), True),
        (list[str] | str, "a", ["b"], False),
        (list[str] | str, ["a", "b"], "a", False),
        (list[str] | str, "ab", ["a", "b"], False),
        (list[str], ["a"], "a", False),
        (uuid.UUID | None, ID, str(ID), False),
        (int | str, 7, "7", False),
        (list[float] | Nearest, Nearest([2.5], limit=3), [2.5], False),
        (Nearest | Farthest, Nearest([2.5]), Farthest([2.5]), False),
    ],
)
def test_only_the_same_content_in_an_arm_of_the_annotation_is_a_spelling(hint, sent, received, expected):
    snapshot = RecordTypes().snapshot
    assert is_other_spelling([hint], snapshot(sent), snapshot(received)) is expected
