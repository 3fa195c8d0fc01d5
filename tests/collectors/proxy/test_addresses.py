"""The forms are those of gRPC's doc/naming.md. These tests connect to nothing."""

import pytest

from protocov.analytics.errors import InputError
from protocov.collectors.proxy.addresses import Target


@pytest.mark.parametrize(
    ("text", "uri"),
    [
        ("50051", "dns:///127.0.0.1:50051"),
        ("unix:50051", "dns:///unix:50051"),
        ("dns:///api.invalid", "dns:///api.invalid:443"),
        ("dns:api.invalid", "dns:///api.invalid:443"),
        ("dns://127.0.0.1:53/api.invalid:80", "dns://127.0.0.1:53/api.invalid:80"),
        ("dns:///[::1]:80", "dns:///[::1]:80"),
        ("passthrough:///[::1]:80", "dns:///[::1]:80"),
        ("ipv6:::1,[::1]:80", "ipv6:[::1]:443,[::1]:80"),
        ("unix:///run/Api.sock", "unix:/run/Api.sock"),
        ("unix-abstract:api", "unix-abstract:api"),
    ],
)
def test_what_grpc_is_given(text, uri):
    assert Target.parse(text).uri == uri


@pytest.mark.parametrize(
    "text",
    ["", "dns:", "dns:///", "dns://a:1", "dns:///a:b", "dns:///a:70000", "unix:", "unix://a/b", "ipv4:a:1", "xds:///a"],
)
def test_what_is_refused(text):
    with pytest.raises(InputError, match="expected HOST:PORT"):
        Target.parse(text)
