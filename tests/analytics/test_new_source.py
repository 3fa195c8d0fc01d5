"""A source that no view has heard of, with a counter of its own and other facts, passes through all of them."""

import json
import xml.etree.ElementTree as ET

import pytest

from protocov.analytics import load_frames
from protocov.analytics.model.code import Class, Method, SourceFile
from protocov.analytics.model.counter import Counter, Counts
from protocov.analytics.model.flow import Hits
from protocov.analytics.model.items import EnumValue, Field, Message, SchemaFile
from protocov.analytics.model.packed import pack
from protocov.analytics.model.run import Run, RunInfo
from protocov.analytics.model.scope import Scope
from protocov.analytics.model.sources import Source
from protocov.analytics.store.writer import write_run
from stored_runs import failures, gaps

GO = Source("go", "Go", "go", ("statement", "method"), frozenset({"read", "parsed"}), merges_exactly=False)


def record(path, **statements_run):
    """Each keyword is a field whose getter has five statements."""
    file = SourceFile(GO, "shop", "shop/order.pb.go", "digest", text=pack("package shop\n"))
    owner = Class(file, "Order", message="shop.Order", generated=True)
    schema = SchemaFile(GO, "order.proto", "shop", "digest")
    message = Message(schema, "shop.Order", "Order", used=True)
    for number, (name, ran) in enumerate(statements_run.items(), 1):
        counts = Counts(statement=Counter(5 - ran, ran), method=Counter(0, 1) if ran else Counter(1, 0))
        getter = f"Get{name.title()}"
        owner.methods.append(Method(owner, getter, f"{getter}()", number, Hits(counts), "", "get", name, name))
        message.fields.append(Field(schema=schema, owner="shop.Order", name=name, number=number, type="string"))
        if ran:
            message.fields[-1].add_use("get")
    file.classes, schema.messages = [owner], [message]
    schema.enum_values = [EnumValue(schema=schema, owner="shop.Status", name="OPEN")]
    file.sum_methods()
    write_run(Run(RunInfo(["go", "test"]), Scope({"import"}), [file], [schema]), path)


@pytest.fixture
def go(project):
    record(project.path / "a", id=4, note=0)
    record(project.path / "b", id=0, note=5)
    return project


def test_report(go):
    report = go.report("a")
    assert report["totals"] == {
        "method": {"missed": 1, "covered": 1},
        "statement": {"missed": 6, "covered": 4},
        "field": {"missed": 1, "covered": 1},
        "field_read": {"missed": 1, "covered": 1},
    }
    assert [(each["written"], each["read"], each["parsed"]) for each in report["fields"]] == [
        (None, True, False),
        (None, False, False),
    ]
    table = go.cli("report", "a", "--class", "Order").stdout
    assert "Missed statements" in table and "Fields of shop.Order (Go)" in table and "Written" not in table
    assert "statement_covered" in go.cli("report", "a", "--format", "csv").stdout
    assert "proto statements: 40%" in go.cli("report", "a", "--format", "badge").stdout
    assert ET.fromstring(go.cli("report", "a", "--format", "jacoco").stdout).find("counter").get("covered") == "4"
    assert load_frames(go.path / "a")["methods"]["statement_covered"].tolist() == [4, 0]


def test_gaps(go):
    assert [(each["name"], each["problem"], each["call"]) for each in gaps(go, "a")] == [
        ("shop.Order.note", "never read", None),
        ("shop.Order", "1 method never run", None),
    ]


def test_check_goes_by_the_sources_own_counter(go):
    assert "statement covered ratio is 40.0%" in failures(go, "a", "--fail-under", "50")[0]
    go.cli("check", "a", "--min", "Statement=40")
    assert "no field_written to count" in go.error("check", "a", "--min", "field_written=0")


def test_baseline(go):
    go.cli("check", "a", "--update-baseline", "baseline.txt")
    go.cli("check", "a", "--baseline", "baseline.txt")
    found = [each.partition(" is ")[0] for each in failures(go, "b", "--baseline", "baseline.txt")]
    assert found == ["field shop.Order.id", "method shop.Order.GetId"]


def test_diff(go):
    diff = json.loads(go.cli("diff", "a", "b", "--format", "json").stdout)
    assert diff["counters"]["statement"]["after"] == {"missed": 5, "covered": 5}
    assert [each["name"] for each in diff["changes"] if each["change"] == "lost"] == [
        "shop.Order.id",
        "shop.Order.GetId",
    ]


def test_combine_and_html(go, runs):
    go.cli("combine", "a", "b", runs / "python", "-o", "all")
    assert go.report("all")["totals"]["statement"] == {"missed": 1, "covered": 9}
    for run in ("a", "all"):
        html = go.cli("report", run, "--format", "html").stdout
        assert "Missed statements" in html and "GetNote()" in html and "shop.Order.note" in html
