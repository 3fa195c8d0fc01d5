"""Exact limits, and the vocabulary of rules."""

import pytest

from protocov.analytics.model.counter import Counter


def with_lines(project, covered, total):
    counter = f'<counter type="LINE" missed="{total - covered}" covered="{covered}"/>'
    project.cli(
        "import",
        project.write("r.xml", f'<report><package name="p"><class name="p/C">{counter}</class></package></report>'),
    )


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


def test_a_failed_command_fails_the_gate_unless_allowed(project):
    project.with_pb2().run_script("import shop_pb2; raise SystemExit(1)", status=1)
    assert "test command failed" in project.cli("check", "--update-baseline", "b.txt", status=1).stdout
    assert not (project.path / "b.txt").exists()
    project.cli("check", "--allow-failed-tests")
