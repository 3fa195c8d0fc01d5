"""Identifiers and Priority, with Hadoop's text forms and orderings. An unset number counts as zero in both."""

from __future__ import annotations

from functools import total_ordering
from typing import Any, Self

from gen import yarn_protos_builders as protos
from yarn.mapping import record

_SEQUENCE_BITS = 40


@total_ordering
class _Ordered:
    def sort_key(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def __lt__(self, other: Self) -> bool:
        return self.sort_key() < other.sort_key() if type(other) is type(self) else NotImplemented


@record(protos.ApplicationIdProto)
class ApplicationId(_Ordered):
    id: int | None = None
    cluster_timestamp: int | None = None

    def sort_key(self) -> tuple[int, int]:
        return self.cluster_timestamp or 0, self.id or 0

    def __str__(self) -> str:
        return "application_{}_{:04}".format(*self.sort_key())


@record(protos.ApplicationAttemptIdProto)
class ApplicationAttemptId(_Ordered):
    application_id: ApplicationId | None = None
    attempt_id: int | None = None

    def sort_key(self) -> tuple[int, int, int]:
        return *(self.application_id or ApplicationId()).sort_key(), self.attempt_id or 0

    def __str__(self) -> str:
        return "appattempt_{}_{:04}_{:06}".format(*self.sort_key())


@record(protos.ContainerIdProto)
class ContainerId(_Ordered):
    """The proto's `app_id` is never written: the attempt id holds it."""

    app_attempt_id: ApplicationAttemptId | None = None
    id: int | None = None

    def sort_key(self) -> tuple[int, int, int, int]:
        return *(self.app_attempt_id or ApplicationAttemptId()).sort_key(), self.id or 0

    def __str__(self) -> str:
        timestamp, application, attempt, number = self.sort_key()
        epoch, sequence = divmod(number, 2**_SEQUENCE_BITS)
        prefix = f"e{epoch:02}_" if epoch > 0 else ""
        return f"container_{prefix}{timestamp}_{application:04}_{attempt:02}_{sequence:06}"


@record(protos.ReservationIdProto)
class ReservationId(_Ordered):
    id: int | None = None
    cluster_timestamp: int | None = None

    def sort_key(self) -> tuple[int, int]:
        return self.cluster_timestamp or 0, self.id or 0

    def __str__(self) -> str:
        return "reservation_{}_{:04}".format(*self.sort_key())


@record(protos.NodeIdProto)
class NodeId(_Ordered):
    host: str | None = None
    port: int | None = None

    def sort_key(self) -> tuple[str, int]:
        return self.host or "", self.port or 0

    def __str__(self) -> str:
        return "{}:{}".format(*self.sort_key())


@record(protos.PriorityProto)
class Priority(_Ordered):
    """Larger numbers sort first."""

    priority: int | None = None

    def sort_key(self) -> tuple[int]:
        return (-(self.priority or 0),)
