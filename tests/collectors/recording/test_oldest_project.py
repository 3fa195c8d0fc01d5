"""A project on the oldest protobuf, pytest and coverage.py that we measure. `.ci/run` makes its environment."""

import os
import shutil

from support import SHOP, require

SUITE = """
    import subprocess, sys
    import pytest
    from google.protobuf import json_format
    from protocov.collectors.roundtrip import RoundTrip

    import convert, shop_pb2
    from gen import shop_builders

    @pytest.fixture(scope="session")
    def shared():
        return shop_pb2.Order(card="x")

    def test_fields(shared):
        order = convert.to_proto("x")
        order.items.add(sku="a")
        order.fees["tax"] = 1
        order.status = shop_pb2.PAID
        assert json_format.Parse(json_format.MessageToJson(order), shop_pb2.Order()).id == "x"

    def test_builders():
        shop_builders.Order.new_builder().set_note("x").build().to_bytes()

    def test_child():
        subprocess.run([sys.executable, "-c", "import shop_pb2; shop_pb2.Order(gift=True)"], env={}, check=True)

    def test_trip():
        RoundTrip(shop_pb2.Order, to_proto=shop_pb2.Order.FromString, from_proto=shop_pb2.Order.SerializeToString).verify()
"""


def test_it_gives_the_same_result_as_our_own_environment(project):
    oldest = require(os.environ.get("OLDEST_PYTHON"), "the environment that OLDEST_PYTHON names")
    # Debian's protoc is old enough for every runtime to load what it writes.
    protoc = require(shutil.which("protoc"), "protoc")
    project.with_builders(SHOP).shell(protoc, "--python_out=.", "shop.proto")
    project.write(
        "convert.py", "import shop_pb2\ndef to_proto(id):\n    if id:\n        return shop_pb2.Order(id=id)\n"
    )
    project.write("test_all.py", SUITE)
    reports = []
    for python in (oldest, "python"):
        result = project.run(python, "-m", "pytest", options=["--source", "convert.py"])
        assert "warning" not in result.stderr
        reports.append({key: value for key, value in project.report().items() if key != "run"})
    assert reports[0] == reports[1]
    assert project.fields("written") >= {"Order.id", "Order.items", "Order.fees", "Order.note", "Order.gift"}
