"""A kind of finding that no view has heard of needs one module and one registration."""

import json
from types import SimpleNamespace

import pytest

from protocov.analytics.findings import kinds
from protocov.analytics.findings.finding import Entry, Finding, Heading, Kind, from_facts
from stored_runs import failures, gaps

SECRET = Kind(
    word="secret",
    noun="secret field",
    thing="field",
    heading=Heading(15, "secret", "Secrets on the wire"),
    evidence=from_facts("serialized"),
    complaint="field {name} is a secret",
    remedy="Do not send it.",
)


def find(index):
    for field in index.run.fields():
        if "password" in field.name and field.fact("serialized"):
            entry = Entry(SECRET, field.source.name, field.qualified, field.qualified)
            yield Finding(
                heading=SECRET.heading,
                source=field.source,
                name=field.qualified,
                problem="was serialized",
                list_entries=[entry].copy,
                about=field,
                place=field.place,
            )


KEY = "secret pb2 Login.password"


@pytest.fixture
def login(project, monkeypatch):
    project.with_pb2('syntax = "proto3";\nmessage Login { string password = 1; }')
    script = "import shop_pb2; login = shop_pb2.Login(password='x'); login.password\n"
    project.run_script(script, options=["-o", "old"])
    project.cli("check", "old", "--update-baseline", "before.txt")
    project.run_script(script + "login.SerializeToString()")
    monkeypatch.setattr(kinds, "MODULES", [*kinds.MODULES, SimpleNamespace(KINDS=[SECRET], find=find)])
    return project


def test_every_view_shows_it(login):
    assert [(each["kind"], each["key"]) for each in gaps(login)] == [("secret", KEY)]
    for arguments in (["gaps"], ["gaps", "--format", "markdown"], ["report", "--format", "html"]):
        assert "Secrets on the wire" in login.cli(*arguments).stdout
    (result,) = json.loads(login.cli("gaps", "--format", "sarif").stdout)["runs"][0]["results"]
    assert (result["ruleId"], result["fingerprints"]["protocov/v1"]) == ("secret", KEY)
    changes = json.loads(login.cli("diff", "old", "--format", "json").stdout)["changes"]
    assert [(each["change"], each["key"]) for each in changes] == [("lost", KEY)]


def test_a_baseline_judges_it_once_it_names_it(login):
    assert "does not judge secret fields" in login.cli("check", "--baseline", "before.txt").stdout
    login.cli("check", "old", "--update-baseline", "after.txt")
    assert failures(login, "--baseline", "after.txt") == [
        "field Login.password is a secret and not in the baseline: was serialized (shop.proto:2). Do not send it."
    ]
    assert "accepts 1 secret field" in login.cli("check", "--update-baseline", "after.txt").stdout
    login.cli("check", "--baseline", "after.txt")
