"""Settings as people type them."""

from fractions import Fraction

import pytest

from protocov.analytics.gate.settings import load_settings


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
