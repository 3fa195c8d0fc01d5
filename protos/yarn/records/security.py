"""Tokens, and the requests that issue, renew and cancel them."""

from __future__ import annotations

from gen import Security_builders as security
from gen import yarn_protos_builders as protos
from gen import yarn_service_protos_builders as service
from yarn.mapping import record
from yarn.records.ids import NodeId


@record(security.TokenProto)
class Token:
    identifier: bytes
    password: bytes
    kind: str
    service: str


@record(security.GetDelegationTokenRequestProto)
class GetDelegationTokenRequest:
    renewer: str


@record(security.GetDelegationTokenResponseProto)
class GetDelegationTokenResponse:
    token: Token | None = None


@record(security.RenewDelegationTokenRequestProto)
class RenewDelegationTokenRequest:
    token: Token


@record(security.RenewDelegationTokenResponseProto)
class RenewDelegationTokenResponse:
    new_expiry_time: int


@record(security.CancelDelegationTokenRequestProto)
class CancelDelegationTokenRequest:
    token: Token


@record(security.CancelDelegationTokenResponseProto)
class CancelDelegationTokenResponse:
    pass


@record(protos.CollectorInfoProto)
class CollectorInfo:
    collector_addr: str | None = None
    collector_token: Token | None = None


@record(service.NMTokenProto)
class NMToken:
    node_id: NodeId | None = None
    token: Token | None = None
