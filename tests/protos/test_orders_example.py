"""The second example has the three faults that its README names, and no other."""

import pytest

from protocov.codegen.model import File
from protocov.codegen.pb2_source import embedded_file
from protocov.codegen.schema import load_schema
from support import ROOT

EXAMPLE = ROOT / "protos" / "orders"
pytestmark = pytest.mark.xdist_group("demo")


def test_the_demo_finds_the_three_faults(orders):
    report = orders.report()
    lost = {each["field"] for trip in report["roundtrip"] for each in trip["findings"] if each["severity"] == "loss"}
    assert lost == {"gift_note"} and report["run"]["label"] == "Orders, mutated and audited"
    assert [(each["function"], each["field"]) for each in report["sites"] if not each["asserted"]] == [
        ("to_proto", "coupon")
    ]
    assert [each["method"] for each in report["rpcs"] if not each["called"]] == ["CancelOrder"]
    orders.cli("check", status=1)


def test_the_manual_shows_its_real_output(orders):
    shown = (ROOT / "docs" / "services.md").read_text().split("```text\n")[1].split("```")[0]
    assert shown in orders.cli("report").stdout


def test_the_classes_are_those_of_the_schema():
    def declared(file):
        return (
            [
                (each.full_name, [(one.name, one.number, one.declared_type) for one in each.fields])
                for each in file.messages
            ],
            file.rpcs,
            [each.values for each in file.enums],
        )

    [compiled] = load_schema([str(EXAMPLE)]).named_files()
    assert declared(File(embedded_file(EXAMPLE / "shop" / "orders_pb2.py"))) == declared(compiled)


def test_it_is_not_copied_over_the_other_example(project):
    project.write("earlier/.protocov-demo", "")
    assert "not an earlier demo of this example" in project.error("demo", "--example", "orders", "earlier")
