"""The gate: exact limits, the vocabulary of rules, settings as people type them, exclusions and baselines."""

import shutil
from fractions import Fraction

import pytest

from protocov.analytics.gate.settings import load_settings
from protocov.analytics.model.counter import Counter
from support import PARCEL, SHOP, Project

TOUCH = {
    "with_pb2": "import shop_pb2\ndef touch(name, value): shop_pb2.Order(**{name: value})\n",
    "with_builders": "from gen.shop_builders import Order\ndef touch(name, value): getattr(Order.new_builder(), 'set_' + name)(value)\n",
}
GROWN = SHOP.replace("  double weight = 17;", "  double weight = 17;\n  string coupon = 18;")


def with_lines(project, covered, total):
    counter = f'<counter type="LINE" missed="{total - covered}" covered="{covered}"/>'
    project.cli(
        "import",
        project.write("r.xml", f'<report><package name="p"><class name="p/C">{counter}</class></package></report>'),
    )


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    home = Project(tmp_path_factory.mktemp("runs")).with_builders()
    home.run_script(TOUCH["with_builders"] + "touch('id', 'a'); touch('status', 1)", options=["-o", "python"])
    shutil.rmtree(home.path / "gen")
    home.with_pb2().run_script(TOUCH["with_pb2"] + "touch('id', 'a'); touch('status', 1)", options=["-o", "pb2"])
    home.cli("import", PARCEL / "a.xml", "--schema", PARCEL, "-o", "java")
    return home.path


@pytest.mark.parametrize(
    ("covered", "total", "limit", "failure"),
    [
        (19, 20, "95", ""),
        (29, 100, "29%", ""),
        (949, 1000, "95", "is 94.9% (949 of 1,000), minimum 95%; cover 1 more line"),
        (7996, 10000, "80 %", "is 79.9% (7,996 of 10,000), minimum 80%; cover 4 more lines"),
        (2, 3, "66,67", "is 66.6% (2 of 3), minimum 66.67%; cover 1 more line"),
    ],
)
def test_limits_are_inclusive_and_exact(project, covered, total, limit, failure):
    with_lines(project, covered, total)
    assert failure in project.cli("check", "--fail-under", limit, status=int(bool(failure))).stdout


def test_a_maximum_is_never_shown_as_met(project):
    with_lines(project, 7996, 10000)
    project.write("protocov.toml", '[[rules]]\nvalue = "MISSEDRATIO"\nmaximum = 0.2')
    assert "is 20.1% (2,004 of 10,000), maximum 20%; cover 4 more lines" in project.cli("check", status=1).stdout
    assert project.cli("check", "--warn-only").stdout.startswith("WARN")


def test_numbers_never_flatter():
    assert [Counter(1, 9999).percent(1), Counter(1, 9999).percent(), Counter().percent()] == ["99.9%", "99%", "n/a"]


@pytest.mark.parametrize(
    ("run", "rule", "expected"),
    [
        (
            "python",
            'element="class", includes=["*.Builder"], excludes="*.Order.*", counter="method", minimum="1%"',
            ["shop.Address.Builder", "shop.Item.Builder", "shop.Refund.Builder"],
        ),
        (
            "python",
            'element="method", includes=["*.Order.Builder.set_?d", "*.Order.Builder.set_note(str)"], minimum=0.5',
            ["shop.Order.Builder.set_note(str)"],
        ),
        ("python", 'element="sourcefile", counter="field", value="missedcount", maximum=20', ["gen/shop_builders.py"]),
        ("python", 'element="message", includes="*.Order", counter="enum_value", minimum="26%"', ["shop.Order"]),
        (
            "pb2",
            'element="message", counter="field_written", value="coveredcount", minimum=1',
            ["shop.Address", "shop.Item", "shop.Refund"],
        ),
        ("pb2", 'element="class", counter="field", value="totalcount", maximum=2', ["shop.Order"]),
        (
            "pb2",
            'element="package", limits=[{counter="field_read", minimum="1%"}, {counter="enum_value", minimum=25}]',
            ["shop"],
        ),
        (
            "java",
            'element="METHOD", includes=["*.Driver.*(java.lang.String[])", "*.Driver.receipt(*)"], counter="INSTRUCTION", minimum=1.0',
            ["com.example.parcel.app.Driver.receipt(Shipment)"],
        ),
        (
            "java",
            'element="sourcefile", includes="com/*/Refund.java", counter="class", value="missedcount", maximum=0',
            ["com/example/parcel/shipping/Refund.java"],
        ),
        ("java", 'element="method", includes="*.Driver.book()", counter="branch", minimum="100%"', []),
    ],
)
def test_rules_name_every_element_that_breaks_them(project, runs, run, rule, expected):
    project.write("protocov.toml", f"rules = [{{{rule}}}]")
    lines = project.cli("check", runs / run, status=int(bool(expected))).stdout.splitlines()
    assert sorted(line.split(" ", 2)[2].partition(": ")[0] for line in lines if line.startswith("FAIL")) == expected


@pytest.mark.parametrize("limit", ["80", "80.0", '"80%"', '" 80 % "', "0.8", '"0,8"', "8e-1"])
def test_settings_as_people_type_them(project, limit):
    text = f'\ufeff[tool.protocov]\r\nFail-Under = {limit}\r\n[[tool.protocov.rules]]\r\nvalue = "COVEREDRATIO"\r\nminimum = {limit}\r\n'
    settings = load_settings(project.write("pyproject.toml", text.encode()))
    assert settings.fail_under == settings.rules[0].minimum == Fraction(4, 5)


@pytest.mark.parametrize(
    ("settings", "arguments", "expected"),
    [
        ("fail_unter = 80", [], "Did you mean 'fail_under'"),
        ("fail_under = 1", [], "could mean 1% or 100%"),
        ("fail_under = 80%", [], "not valid TOML"),
        ("fail_under = 101", [], "above 100%"),
        ("", ["--fail-under", "0.8"], "could mean 0.8% or 80%"),
        ("", ["--min", "feild=80"], "Did you mean 'field'"),
        ("", ["--min", "line=80"], "this run has no line"),
        ("", ["--baseline", "nowhere"], "no such baseline"),
        ("[[rules]]\ncounter = 'field'", [], "sets no limit"),
        (
            "[[rules]]\nelement = 'message'\ncounter = 'field'\nincludes = ['Order']\nminimum = 0",
            [],
            "matches no message",
        ),
        ("[[exclude]]\nmessage = '*'", [], "has no reason"),
        ("[[exclude]]\nmessage = '*'\nreason = 'all'", [], "an empty gate never passes"),
    ],
)
def test_a_wrong_setting_is_an_error_that_helps(project, runs, settings, arguments, expected):
    project.write("protocov.toml", settings)
    assert expected in project.error("check", runs / "pb2", *arguments)


def test_options_win_and_fields_stand_in_for_lines(project, runs):
    project.write("protocov.toml", "fail_under = 90\nmin = {field_written = 90}")
    assert project.cli("check", runs / "pb2", status=1).stdout.count("FAIL bundle: field") == 2
    project.cli("check", runs / "pb2", "--fail-under", "8", "--min", "field_written=8")


def test_a_failed_command_fails_the_gate_unless_allowed(project):
    project.with_pb2().run_script("import shop_pb2; raise SystemExit(1)", status=1)
    assert "test command failed" in project.cli("check", "--update-baseline", "b.txt", status=1).stdout
    assert not (project.path / "b.txt").exists()
    project.cli("check", "--allow-failed-tests")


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


@pytest.mark.parametrize("kind", TOUCH)
def test_a_new_field_fails_the_gate_until_it_is_tested(project, kind):
    script = TOUCH[kind] + "touch('id', 'a')\n"
    getattr(project, kind)().run_script(script, options=["-o", "old"])
    project.cli("check", "old", "--update-baseline", "baseline.txt")
    lines = (project.path / "baseline.txt").read_text().splitlines()[3:]
    assert lines == sorted(lines)
    project.cli("check", "old", "--baseline", "baseline.txt")

    getattr(project, kind)("// Moved down.\n" + GROWN).run_script(script)
    summary = project.path / "summary.md"
    github = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_WORKSPACE": str(project.path.parent),
    }
    for baseline in ("baseline.txt", "old"):
        failure, headline, annotation = project.cli(
            "check", "--baseline", baseline, status=1, env=github
        ).stdout.splitlines()
        assert (
            failure.startswith("FAIL field shop.Order.coupon is untested") and headline == "Gate failed: 1 violation."
        )
        assert annotation.startswith(
            f"::error file=project/shop.proto,line={GROWN.splitlines().index('  string coupon = 18;') + 2},"
        )
    assert "shop.Order.coupon" in summary.read_text()

    project.run_script(script + "touch('coupon', 'x'); touch('note', 'x')")
    assert "could be tightened" in project.cli("check", "--baseline", "baseline.txt").stdout
    strict = project.cli(
        "check", "--baseline", "baseline.txt", "--strict-new-methods", status=int(kind == "with_builders")
    )
    assert ("Builder.clear_coupon" in strict.stdout) == (kind == "with_builders")


def test_a_method_of_a_fully_tested_field_cannot_slip_back(project):
    project.with_builders('syntax = "proto3"; message M { int32 a = 1; }')
    script = "from gen.shop_builders import M\nM().get_a(), M.new_builder().set_a(1).get_a()\n"
    project.run_script(script + "M.new_builder().clear_a()")
    project.cli("check", "--update-baseline", "baseline.txt")
    project.write(
        "baseline.txt", b"\xef\xbb\xbf" + (project.path / "baseline.txt").read_bytes().replace(b"\n", b" \r\n")
    )
    project.with_builders('syntax = "proto3"; message M { int32 a = 1; } message New { int32 b = 1; int32 c = 2; }')
    project.run_script(script)
    failures = project.cli("check", "--baseline", "baseline.txt", status=1).stdout.splitlines()[:-1]
    assert [line.partition(" is ")[0] for line in failures] == ["FAIL message New", "FAIL method M.Builder.clear_a"]


def test_a_java_baseline_accepts_its_own_run_and_no_other_file_is_overwritten(project, runs):
    project.cli("check", runs / "java", "--update-baseline", "baseline.txt")
    project.cli("check", runs / "java", "--baseline", "baseline.txt", "--strict-new-methods")
    project.write("notes.txt", "mine")
    assert "left alone" in project.error("check", runs / "java", "--update-baseline", "notes.txt")
    project.write("baseline.txt", "<<<<<<< HEAD\n")
    assert "baseline.txt:1: an unresolved merge conflict" in project.error(
        "check", runs / "java", "--baseline", "baseline.txt"
    )
