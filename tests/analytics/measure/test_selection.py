"""Exclusions."""

import pytest

from support import PARCEL, Project


def test_exclusions_apply_in_every_view_and_are_listed(project, runs):
    before = project.report(runs / "python")
    project.write(
        "protocov.toml",
        """
        exclude_deprecated = true
        exclude = [
            {message = "*.Item", reason = "internal"},
            {field = "note", reason = "free text"},
            {operation = "clear", reason = "trivial"},
            {enum_value = "*_UNSPECIFIED", reason = "never sent"},
        ]
        """,
    )
    after = project.report(runs / "python")
    kept = [
        m
        for m in before["methods"]
        if m["message"] != "shop.Item" and m["field"] not in ("note", "voucher") and m["operation"] != "clear"
    ]
    assert after["methods"] == kept
    assert after["totals"]["line"]["missed"] == sum(each["counters"]["line"]["missed"] for each in kept)
    assert (after["totals"]["field"], after["totals"]["enum_value"]) == (
        {"missed": 17, "covered": 2},
        {"missed": 2, "covered": 1},
    )
    for command in (
        ["report"],
        ["report", "--format", "markdown"],
        ["report", "--format", "html"],
        ["gaps"],
        ["check"],
        ["diff", runs / "python"],
    ):
        assert "free text" in project.cli(*command, runs / "python").stdout


CONVERTERS = """
    from shop_pb2 import Item

    class Codec:
        def encode(self):
            return Item(sku="a", quantity=1)

    def log(item):
        return item.sku
"""


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    home = Project(tmp_path_factory.mktemp("sites")).with_pb2()
    home.write("app/convert.py", CONVERTERS)
    home.run_script("from app.convert import *; log(Codec().encode())", options=["-o", "run", "--source", "app"])
    return home


@pytest.mark.parametrize(
    ("exclusion", "sites", "methods"),
    [
        ('function = "log"', ["quantity", "sku"], ["encode"]),
        ('function = "app.convert:Codec.encode"', ["sku"], ["log"]),
        ('function = "encode", field = "quantity"', ["sku", "sku"], ["encode", "log"]),
        ('file = "app/*.py", function = "lo?"', ["quantity", "sku"], ["encode"]),
        ("file = '.\\app\\'", [], []),
    ],
)
def test_a_file_or_function_is_excluded_with_its_sites(converted, exclusion, sites, methods):
    converted.write("settings.toml", f'exclude = [{{{exclusion}, reason = "why"}}]')
    report = converted.report("run", "--config", "settings.toml")
    assert sorted(each["field"] for each in report["sites"]) == sites
    assert [each["name"] for each in report["methods"]] == methods


@pytest.mark.parametrize("command", ["report", "gaps", "check"])
def test_an_exclusion_that_matches_nothing_gets_a_warning(converted, command):
    converted.write("settings.toml", 'exclude = [{message = "Item", reason = "a"}, {field = "note", reason = "b"}]')
    warnings = [
        each
        for each in converted.cli(command, "run", "--config", "settings.toml").stderr.splitlines()
        if "warning" in each
    ]
    assert len(warnings) == 1 and "message Item matches nothing" in warnings[0]


def test_recording_prints_the_figures_that_every_view_shows(project):
    project.with_pb2().write("protocov.toml", 'exclude = [{message = "*.Order", reason = "later"}]')
    assert "16.6%  1 of 6" in project.run_script("import shop_pb2; shop_pb2.Item(sku='a')").stderr
    assert project.report()["totals"]["field"] == {"missed": 5, "covered": 1}
    project.write("protocov.toml", 'exclude = [{operation = "get", reason = "trivial"}]')
    printed = project.cli("import", PARCEL / "a.xml").stderr
    line = project.report()["totals"]["line"]
    assert f"{line['covered']:,} of {sum(line.values()):,}" in printed and sum(line.values()) < 3140
