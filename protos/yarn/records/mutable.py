"""Records in Hadoop's own style: mutable, backed by a proto, with values cached until the next `get_proto`.

This is where stale, doubled and resurrected values come from, so the round trip edits these records too.
"""

from __future__ import annotations

from typing import Any

from gen import yarn_protos_builders as protos
from gen import yarn_service_protos_builders as service
from yarn.mapping import PROTOS, from_proto, to_proto
from yarn.records.ids import ApplicationId, ContainerId


class _ProtoBacked:
    def __init_subclass__(cls, proto: Any) -> None:
        PROTOS[cls] = proto

    def __init__(self, proto: Any = None) -> None:
        self._builder = proto.to_builder() if proto else PROTOS[type(self)].new_builder()
        self._cached: dict[str, Any] = {}

    def get_proto(self) -> Any:
        self._merge_cached()
        return self._builder.build()

    def _merge_cached(self) -> None:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ProtoBacked) and self.get_proto() == other.get_proto()


class ResourceBlacklistRequest(_ProtoBacked, proto=protos.ResourceBlacklistRequestProto):
    def get_blacklist_additions(self) -> list[str]:
        return self._cached.setdefault("additions", self._builder.get_blacklist_additions_list())

    def set_blacklist_additions(self, names: list[str] | None) -> None:
        self._cached["additions"] = list(names or ())

    def get_blacklist_removals(self) -> list[str]:
        return self._cached.setdefault("removals", self._builder.get_blacklist_removals_list())

    def set_blacklist_removals(self, names: list[str] | None) -> None:
        self._cached["removals"] = list(names or ())

    def _merge_cached(self) -> None:
        # Without the clear, a second get_proto would add every name again.
        if "additions" in self._cached:
            self._builder.clear_blacklist_additions().add_all_blacklist_additions(self._cached["additions"])
        if "removals" in self._cached:
            self._builder.clear_blacklist_removals().add_all_blacklist_removals(self._cached["removals"])


class KillApplicationRequest(_ProtoBacked, proto=service.KillApplicationRequestProto):
    def get_application_id(self) -> ApplicationId | None:
        if "id" not in self._cached and self._builder.has_application_id():
            self._cached["id"] = from_proto(ApplicationId, self._builder.get_application_id())
        return self._cached.get("id")

    def set_application_id(self, application_id: ApplicationId | None) -> None:
        self._cached["id"] = application_id

    def get_diagnostics(self) -> str | None:
        return self._builder.get_diagnostics() if self._builder.has_diagnostics() else None

    def set_diagnostics(self, diagnostics: str | None) -> None:
        if diagnostics is None:
            self._builder.clear_diagnostics()
        else:
            self._builder.set_diagnostics(diagnostics)

    def _merge_cached(self) -> None:
        if self._cached.get("id") is not None:
            self._builder.set_application_id(to_proto(self._cached["id"]))
        elif "id" in self._cached:
            self._builder.clear_application_id()


class StopContainersRequest(_ProtoBacked, proto=service.StopContainersRequestProto):
    def get_container_id(self) -> list[ContainerId]:
        if "ids" not in self._cached:
            self._cached["ids"] = [from_proto(ContainerId, each) for each in self._builder.get_container_id_list()]
        return self._cached["ids"]

    def set_container_id(self, ids: list[ContainerId] | None) -> None:
        self._cached["ids"] = list(ids or ())

    def _merge_cached(self) -> None:
        if "ids" in self._cached:
            self._builder.clear_container_id().add_all_container_id(map(to_proto, self._cached["ids"]))
