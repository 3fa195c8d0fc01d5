import pytest

from yarn import factories as make
from yarn.records.ids import ApplicationId, ReservationId

APP = make.new_application_id(1410901177871, 7)


def container(number, attempt=1, app=7, timestamp=1410901177871):
    return make.new_container_id(attempt, number, app_id=app, timestamp=timestamp)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (APP, "application_1410901177871_0007"),
        (make.new_application_id(5, 123456), "application_5_123456"),
        (make.new_application_attempt_id(APP, 2), "appattempt_1410901177871_0007_000002"),
        (container(5), "container_1410901177871_0007_01_000005"),
        (container(17 << 40 | 5), "container_e17_1410901177871_0007_01_000005"),
        (ReservationId(cluster_timestamp=9, id=3), "reservation_9_0003"),
        (make.new_node_id("node-1", 8041), "node-1:8041"),
    ],
)
def test_text_form(value, text):
    assert str(value) == text


@pytest.mark.parametrize(
    "ascending",
    [
        [make.new_application_id(1, 9), make.new_application_id(2, 1), make.new_application_id(2, 10)],
        [make.new_application_attempt_id(make.new_application_id(1, app), n) for app, n in ((1, 9), (2, 1), (2, 2))],
        [
            container(9, 9, 9, 1),
            container(9, 9, 1, 2),
            container(9, 1, 2, 2),
            container(1, 2, 2, 2),
            container(1 << 40, 2, 2, 2),
        ],
        [ReservationId(cluster_timestamp=1, id=9), ReservationId(cluster_timestamp=2, id=1)],
        [make.new_node_id("a", 9), make.new_node_id("b", 1), make.new_node_id("b", 2)],
        [make.new_priority(5), make.new_priority(1), make.new_priority(-1)],
    ],
    ids=lambda values: type(values[0]).__name__,
)
def test_order(ascending):
    assert sorted(ascending) == ascending
    assert ascending[0] <= ascending[0] < ascending[1]


def test_different_kinds_of_id_have_no_order():
    with pytest.raises(TypeError):
        sorted([ApplicationId(), ReservationId()])
