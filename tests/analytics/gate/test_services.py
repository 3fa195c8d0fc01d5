"""RPCs in rules, exclusions, the baseline, gaps, diffs, combined runs and exports."""

import json

import pytest

from protocov.analytics import load_frames
from stored_runs import failures, gaps
from support import FIXTURES, SHOP, Project

SERVICE = "service Shop { rpc Place(Order) returns (Order); rpc Find(Order) returns (Order); rpc Cancel(Order) returns (Refund); %s }"
SCRIPT = """
import shop_pb2, shop_pb2_grpc

class Shop(shop_pb2_grpc.ShopServicer):
    def Place(self, order, context):
        return order
    def Find(self, order, context):
        raise KeyError(order)
    def Cancel(self, order, context):
        return shop_pb2.Refund()

for name in %r:
    try:
        getattr(Shop(), name)(shop_pb2.Order(), None)
    except KeyError:
        pass
"""
pytestmark = pytest.mark.xdist_group("services")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("services"))
    for name, more, called in (
        ("old", "", ["Place", "Find"]),
        ("shard", "", ["Cancel"]),
        ("new", "rpc Track(Order) returns (Order);", ["Place"]),
    ):
        project.write("shop.proto", SHOP + SERVICE % more)
        project.protoc("--python_out=.", "--grpc_python_out=.", "shop.proto")
        project.run_script(SCRIPT % called, options=["-o", name], env={"PYTHONDONTWRITEBYTECODE": "1"})
    return project


def test_counters_gaps_and_frames(home):
    totals = home.report("old")["totals"]
    assert (totals["rpc"], totals["rpc_error"]) == ({"missed": 1, "covered": 2}, {"missed": 2, "covered": 1})
    assert [(each["name"], each["problem"]) for each in gaps(home, "old") if "rpc" in each["kind"]] == [
        ("shop.Shop.Cancel", "never called"),
        ("shop.Shop.Place", "no test sees it fail"),
    ]
    rpcs = load_frames(home.path / "old")["rpcs"]
    assert list(zip(rpcs["method"], rpcs["handled"], strict=True)) == [
        ("Place", True),
        ("Find", True),
        ("Cancel", False),
    ]


def test_a_rule_on_services_and_an_exclusion_of_an_rpc(home):
    rule = 'rules = [{element = "service", includes = "shop.*", counter = "rpc", minimum = "100%"}]\n'
    home.write("rule.toml", rule)
    assert failures(home, "old", "--config", "rule.toml") == [
        "service shop.Shop: rpc covered ratio is 66.6% (2 of 3), minimum 100%; call 1 more RPC"
    ]
    for exclusion in ('rpc = "/shop.Shop/Cancel"', 'service = "*.Shop", rpc = "Can*"'):
        home.write("rule.toml", rule + f'exclude = [{{{exclusion}, reason = "retired"}}]')
        home.cli("check", "old", "--config", "rule.toml")


def test_a_new_rpc_with_no_test_fails_the_baseline(home):
    home.cli("check", "old", "--update-baseline", "b.txt")
    found = [each.partition(" and ")[0] for each in failures(home, "new", "--baseline", "b.txt")]
    assert found == ["RPC shop.Shop.Find is untested", "RPC shop.Shop.Track is untested"]


def test_diff_and_combine(home):
    changes = json.loads(home.cli("diff", "old", "new", "--format", "json").stdout)["changes"]
    assert [(each["change"], each["name"], each["detail"]) for each in changes if each["kind"] == "rpc"] == [
        ("added", "shop.Shop.Track", ""),
        ("lost", "shop.Shop.Find", "never called"),
    ]
    home.cli("combine", "old", "shard", "-o", "both")
    assert home.report("both")["totals"]["rpc"] == {"missed": 0, "covered": 3}


def test_a_run_that_cannot_know_rpcs_has_none_to_count(home):
    older = FIXTURES / "format-1" / "stock.protocov"
    assert "rpc" not in home.report(older)["totals"]
    assert "has no rpc to count" in home.error("check", older, "--min", "rpc=0")
    changes = json.loads(home.cli("diff", older, "old", "--format", "json").stdout)["changes"]
    assert {each["change"] for each in changes if each["kind"] == "rpc"} == {"measured"}
    assert not [each for each in failures(home, "old", "--baseline", older) if "RPC" in each]
