"""The gate passes only on evidence: what a run did not look at is unknown."""

import glob
import json
import os
import shutil
import subprocess
import sys

import pytest

from small_projects import commit_all
from stored_runs import as_if_mutated, failures
from support import PROTOCOV, PYTEST, QUICK, require

ITEM = """
    from dataclasses import dataclass
    import shop_pb2
    @dataclass
    class Item: sku: str; width: int; colour: str; size: str
    def to_proto(item: Item) -> shop_pb2.Item: return shop_pb2.Item(%s)
    def from_proto(message: shop_pb2.Item) -> Item: return Item(message.sku, message.width, message.colour, message.size)
"""
WHOLE = "sku=item.sku, width=item.width, colour=item.colour, size=item.size"
ITEM_SCHEMA = "message Item { string sku = 1; int32 width = 2; string colour = 3; string size = 4; }"
ITEM_TEST = """
    import convert
    def test_item():
        item = convert.Item("a", 1, "b", "c")
        assert convert.from_proto(convert.to_proto(item)) == item
"""


def schema(project, declarations):
    return project.with_pb2(f'syntax = "proto3"; package shop; {declarations}')


def record(project, *options, command=PYTEST, **how):
    return project.run(*command, options=options, env=QUICK, **how)


def accept(project, *options):
    record(project, *options)
    project.cli("check", "--update-baseline", "b.txt")
    project.write("protocov.toml", 'baseline = "b.txt"')


@pytest.mark.parametrize(
    ("declared", "fixture", "read"),
    [
        ("message M { Inner inner = 1; %s } message Inner { int32 a = 1; }", "inner={'a': 1}, %s", "m.unit"),
        ("message M { Inner inner = 1; } message Inner { int32 a = 1; %s }", "inner={'a': 1, %s}", "m.inner.unit"),
        (
            "message M { Inner inner = 1; map<string, Row> rows = 2; } message Inner { int32 a = 1; } message Row { int32 b = 1; %s }",
            "inner={'a': 1}, rows={'k': {'b': 1, %s}}",
            "m.rows['k'].unit",
        ),
    ],
    ids=["top", "nested", "map value"],
)
def test_a_field_that_only_a_fixture_sets_fails_at_the_decoder(project, declared, fixture, read):
    decoder = "def decode(m): return [m.inner.a, " + "m.rows['k'].b, " * ("rows" in declared) + "%s]"
    test = "import app, shop_pb2\ndef test_it(): assert app.decode(shop_pb2.M(%s))[0] == 1"
    schema(project, declared % "").write("app.py", decoder % "")
    project.write("test_app.py", test % (fixture % ""))
    accept(project)
    schema(project, declared % "string unit = 9;")
    project.write("test_app.py", test % (fixture % ("unit='kW'" if read == "m.unit" else "'unit': 'kW'")))
    record(project)
    (failure,) = failures(project)
    assert ".unit is left out" in failure and "decode" in failure and "(app.py:1)" in failure
    project.write("app.py", decoder % read)
    record(project)
    project.cli("check")


def test_an_arm_that_the_decoder_only_sees_through_which_oneof_is_left_out(project):
    decoder = "def decode(m):\n    arm = m.WhichOneof('pay')\n    return m.card if arm == 'card' else %s"
    test = "import app, shop_pb2\ndef test_it():\n    for sent in ({'card': 'c'}, %s): app.decode(shop_pb2.M(**sent))"
    schema(project, "message M { oneof pay { string card = 1; } }").write("app.py", decoder % None)
    project.write("test_app.py", test % "")
    accept(project)
    schema(project, "message M { oneof pay { string card = 1; bool cash = 2; } }")
    project.write("test_app.py", test % "{'cash': True}")
    record(project)
    assert ["shop.M.cash is left out" in each for each in failures(project)] == [True]
    project.write("app.py", decoder % "arm == 'cash'")
    record(project)
    project.cli("check")


def test_under_mutate_a_builders_field_that_only_a_fixture_sets_fails_too(project):
    test = "import app\nfrom gen.shop_builders import M\ndef test_it(): assert app.decode(M.new_builder().set_a(1)%s.build()) == 1"
    project.with_builders('syntax = "proto3"; message M { int32 a = 1; }').write("test_app.py", test % "")
    project.write("app.py", "def decode(m): return m.get_a()")
    accept(project, "--mutate")
    project.with_builders('syntax = "proto3"; message M { int32 a = 1; int32 b = 2; }')
    project.write("test_app.py", test % ".set_b(2)")
    record(project, "--mutate")
    assert ["M.b is left out" in each and "decode" in each for each in failures(project)] == [True]


@pytest.mark.parametrize(
    ("holder", "sent"),
    [("State state", "1"), ("repeated State state", "[1]"), ("map<string, State> state", "{'k': 1}")],
)
def test_a_new_enum_value_fails_also_beside_one_that_is_accepted(project, holder, sent):
    declared = f"enum State {{ STATE_UNSPECIFIED = 0; OPEN = 1; SHUT = 2; %s }} message Door {{ {holder} = 1; }}"
    schema(project, declared % "").write("test_app.py", f"import shop_pb2\ndef test_it(): shop_pb2.Door(state={sent})")
    accept(project)
    schema(project, declared % "JAMMED = 3;")
    record(project)
    (failure,) = failures(project)
    assert failure.startswith("enum value shop.State.JAMMED is untested") and "SHUT" not in failure


def test_a_new_schema_fails_with_or_without_classes_and_improves_without_failing(project):
    schema(project, "message Order { string id = 1; }")
    project.write("tests/test_app.py", "import shop_pb2\ndef test_it(): assert shop_pb2.Order(id='1').id")
    project.write("pytest.ini", "[pytest]\npythonpath = .")
    accept(project)
    refund = 'syntax = "proto3"; package shop; message Refund { string id = 1; %s }'
    project.write("refund.proto", refund % "")
    for _ in ("only the .proto file", "its classes too"):
        record(project, cwd="tests")
        assert ["shop.Refund is never loaded" in each for each in failures(project)] == [True]
        project.protoc("--python_out=.", "refund.proto")
    assert not (project.path / "tests" / ".protocov").exists()
    project.cli("check", "--update-baseline", "b.txt")
    project.write("tests/test_refund.py", "import refund_pb2")
    record(project)
    project.cli("check")
    (project.path / "tests/test_refund.py").unlink()
    project.write("refund.proto", refund % "int64 cents = 2;")
    project.protoc("--python_out=.", "refund.proto")
    record(project)
    assert ["shop.Refund.cents is never loaded" in each for each in failures(project)] == [True]


def test_a_field_that_was_added_without_generating_the_classes_fails(project):
    schema(project, "message Order { string id = 1; }").write(
        "test_app.py", "import shop_pb2\ndef test_it(): shop_pb2.Order(id='1')"
    )
    project.write("go/other.proto", 'syntax = "proto3"; message Other { int32 a = 1; }')
    accept(project)
    project.write("go/other.proto", 'syntax = "proto3"; message Other { int32 a = 1; int32 b = 2; }')
    project.write(
        "shop.proto", 'syntax = "proto3"; package shop; message Order {\n string id = 1;\n string note = 2; }'
    )
    record(project)
    assert ["shop.Order.note is never loaded" in each and "(shop.proto:3)" in each for each in failures(project)] == [
        True
    ]


@pytest.mark.parametrize("worse", ["", "sku=item.sku, colour=1 / 0"], ids=["loses all", "raises"])
def test_a_pair_that_breaks_altogether_fails_as_one_lost_field_does(project, worse):
    schema(project, ITEM_SCHEMA).write("convert.py", ITEM % WHOLE)
    project.shell(*PROTOCOV, "audit", "-o", "good")
    project.cli("check", "good", "--update-baseline", "b.txt")
    project.write("convert.py", ITEM % worse)
    project.shell(*PROTOCOV, "audit", status=2)
    (failure,) = failures(project, "--baseline", "b.txt")
    assert "shop.Item through convert:to_proto" in failure and "(convert.py:5)" in failure
    assert "an empty gate never passes" in project.error("check")
    assert "Lost coverage" in project.cli("diff", "good").stdout


def test_a_pair_that_breaks_on_a_misspelt_field_fails_as_a_loss_at_its_line(project):
    schema(project, ITEM_SCHEMA).write("convert.py", ITEM % WHOLE)
    project.shell(*PROTOCOV, "audit", "-o", "good")
    project.cli("check", "good", "--update-baseline", "b.txt")
    project.write("convert.py", ITEM % "sku=item.sku, color=item.colour")
    project.shell(*PROTOCOV, "audit", status=1)
    (failure,) = failures(project, "--baseline", "b.txt")
    assert 'has no "color" field' in failure and "(convert.py:5)" in failure


def test_a_converter_that_was_not_searched_is_unknown_and_a_deleted_one_is_gone(project):
    schema(project, ITEM_SCHEMA + "message Tag { string text = 1; }").write("convert.py", ITEM % WHOLE)
    tags = """
        from dataclasses import dataclass
        import shop_pb2
        @dataclass
        class Tag: text: str
        def to_proto(tag: Tag) -> shop_pb2.Tag: return shop_pb2.Tag(text=tag.text)
        def from_proto(message: shop_pb2.Tag) -> Tag: return Tag(message.text)
    """
    project.write("tags.py", tags)
    project.shell(*PROTOCOV, "audit")
    project.cli("check", "--update-baseline", "b.txt")
    project.shell(*PROTOCOV, "audit", "--package", "convert")
    assert "did not look at tags" in project.error("check", "--baseline", "b.txt")
    project.write("tags.py", tags + "    import no_such_module\n")
    project.shell(*PROTOCOV, "audit")
    assert "could not read tags" in project.error("check", "--baseline", "b.txt")
    assert project.report()["run"]["partial"] == "could not read tags"
    (project.path / "tags.py").unlink()
    project.shell(*PROTOCOV, "audit")
    project.cli("check", "--baseline", "b.txt")


def test_a_pipeline_in_steps_checks_each_with_only(project):
    schema(project, ITEM_SCHEMA).write("convert.py", ITEM % WHOLE)
    project.write("test_app.py", ITEM_TEST + "    def test_once():\n        open('count', 'a').write('.')\n")
    record(project, "--audit", "-o", "both")
    assert (project.path / "count").read_text() == "."
    assert project.report("both")["run"] | {"kinds": ["run", "audit"], "partial": None} == project.report("both")["run"]
    project.cli("check", "both", "--update-baseline", "b.txt")
    project.write("protocov.toml", 'baseline = "b.txt"\nmin = {field = 50}')
    schema(project, ITEM_SCHEMA.replace("}", "string coupon = 5; }"))
    record(project, "-o", "tests")
    project.shell(*PROTOCOV, "audit", "-o", "audit")
    assert "`protocov run -- COMMAND`" in project.error("check", "audit", "--warn-only")
    assert "`protocov run --audit -- COMMAND`" in project.error("check", "tests")
    assert "holds only run" in project.error("check", "tests", "--only", "audit")
    assert "the baseline on audit only" in project.cli("check", "audit", "--only", "audit").stdout
    assert ["shop.Item.coupon" in each for each in failures(project, "tests", "--only", "RUN")] == [True, True]
    before = (project.path / "b.txt").read_text()
    project.cli("check", "audit", "--only", "audit", "--update-baseline", "b.txt")
    assert (project.path / "b.txt").read_text() == before
    for format_ in ("json", "markdown", "sarif"):
        assert "can show" in project.cli("check", "audit", "--format", format_, status=2).stdout


def test_code_or_messages_that_a_narrower_run_left_out_are_unknown(project):
    schema(project, ITEM_SCHEMA).write("app/convert.py", ITEM % WHOLE)
    project.write("app/other.py", "def f(): return 1")
    project.write("tag.proto", 'syntax = "proto3"; message Tag { string text = 1; }')
    project.protoc("--python_out=.", "tag.proto")
    project.write("test_app.py", "import tag_pb2\n" + "from app import convert\ndef test_it(): convert.Item")
    record(project, "--source", "app", "-o", "whole")
    project.cli("check", "whole", "--update-baseline", "b.txt")
    for options, missing in (
        (["--source", "app/convert.py"], "app/other.py"),
        (["--source", "app", "--schema", "shop.proto"], "Tag"),
    ):
        record(project, *options)
        assert f"did not look at {missing}," in project.error("check", "--baseline", "b.txt")
        changes = json.loads(project.cli("diff", "whole", "--format", "json").stdout)["changes"]
        assert {each["change"] for each in changes} == {"unmeasured"} and missing in [each["name"] for each in changes]
    record(project)
    assert "which this run did not measure" in project.error("check", "--baseline", "b.txt")
    project.write("app/new.py", "def broken(:")
    record(project, "--source", "app")
    for judged in (["--baseline", "b.txt"], ["--fail-under", "0"]):
        assert "could not read app/new.py" in project.error("check", *judged)
    project.write("protocov.toml", 'exclude = [{file = "app/new.py", reason = "a template"}]')
    project.cli("check", "--baseline", "b.txt", "--fail-under", "0")


def test_a_run_that_left_tests_out_is_partial_until_they_are_combined(project):
    schema(project, ITEM_SCHEMA).write(
        "app.py", "import shop_pb2\ndef a(): return shop_pb2.Item(sku='a')\ndef b(): return shop_pb2.Item(width=1)"
    )
    project.write("test_app.py", "import app\ndef test_aaa(): assert app.a().sku\ndef test_bbb(): app.b()")
    for name, words in {
        "whole": ["-k", "test"],
        "a": ["-k", "aaa"],
        "b": ["-k", "bbb"],
        "named": ["test_app.py::test_aaa"],
    }.items():
        record(project, "-o", name, command=(*PYTEST, *words))
        assert project.report(name)["run"]["partial"] == (None if name == "whole" else "some tests were left out")
    diff = project.cli("diff", "whole", "a").stdout
    assert (
        "No longer measured" in diff
        and "Lost coverage" not in diff
        and "Gained" not in project.cli("diff", "a", "whole").stdout
    )
    project.cli("combine", "a", "b", "-o", "both")
    assert project.report("both")["run"]["partial"] is None
    as_if_mutated(project.path / "a")
    assert "left tests out" in project.error("check", "a", "--min", "asserted=100")


def test_a_limit_holds_only_if_it_does_however_the_untried_sites_turn_out(project):
    schema(project, ITEM_SCHEMA).write("convert.py", ITEM % WHOLE)
    project.write("test_app.py", ITEM_TEST)
    record(project, "-o", "run")
    as_if_mutated(project.path / "run", unasserted=["sku"], untried=["size"])
    assert project.report("run")["run"]["partial"] == "2 sites not tried"
    for limit, status in ((50, 0), (51, 2), (75, 2), (76, 1)):
        project.cli("check", "run", "--min", f"asserted={limit}", status=status)


BUILD = "import shop_pb2\n%s\ndef build(flag):\n    item = shop_pb2.Item(\n        width=1,\n%s    )\n%s    item.sku = 'a'\n    return item\n"


def on_a_branch(project, preamble=""):
    schema(project, ITEM_SCHEMA).write("app.py", BUILD % (preamble, "", ""))
    project.write("test_app.py", "import app\ndef test_it():\n    assert app.build(True).width\n")
    project.write(".gitignore", ".protocov")
    commit_all(project)


def test_since_blames_a_new_line_that_shares_its_name_with_an_accepted_one(project):
    on_a_branch(project)
    accept(project, "--mutate")
    project.write("app.py", BUILD % ("", "", "    if flag: item.sku = 'b'\n"))
    record(project, "--mutate", "--since", "main")
    (failure,) = failures(project)
    assert "write of shop.Item.sku in build is unasserted" in failure and "(app.py:7)" in failure
    assert project.report()["run"]["partial"] == "mutated only what changed since main"
    assert [each["asserted"] for each in project.report()["sites"] if each["field"] == "width"] == [None]


def test_since_tries_the_sites_of_a_test_that_may_be_weaker_and_not_of_one_that_grew(project):
    on_a_branch(project)
    for body, tried in (
        ("assert app.build(True).width\n    assert 1", {None}),
        ("assert app.build(True).width\ndef test_more():\n    return", {None}),
        ("if app.build(True): return\n    assert app.build(True).width", {False}),
        ("app.build(True)  # assert app.build(True).width", {False}),
    ):
        project.write("test_app.py", f"import app\ndef test_it():\n    {body}\n")
        record(project, "--mutate", "--since", "main")
        assert {each["asserted"] for each in project.report()["sites"]} == tried
    assert "Add --mutate" in project.error("run", "--since", "main", "--", "true")


def test_verdicts_from_two_commits_are_not_combined(project):
    on_a_branch(project)
    record(project, "--mutate", "-o", "old")
    project.shell("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-qm", "b")
    record(project, "--mutate", "-o", "new")
    assert "The commit differs between old and new" in project.error("combine", "old", "new", "-o", "both")


def test_the_newest_run_does_not_pass_for_files_that_have_changed_since(project):
    on_a_branch(project)
    accept(project)
    (run,) = (project.path / ".protocov").iterdir()
    for name, more in (("app.py", b"extra = 1"), ("shop.proto", b"message Refund {}")):
        before = (project.path / name).read_bytes()
        project.write(name, b"\xef\xbb\xbf" + before.replace(b"\n", b"\r\n"))
        project.cli("check")
        project.write(name, before + more)
        assert f"{name} has changed since" in project.error("check")
        project.cli("check", run)
        project.write(name, before)


def test_an_empty_baseline_is_refused_and_a_skipped_limit_is_named(project):
    on_a_branch(project)
    record(project)
    project.write("b.txt", b"\n")
    assert "b.txt is empty" in project.error("check", "--baseline", "b.txt")
    output = project.cli("check", "--min", "asserted=100", "--only", "run").stdout
    assert "because of --only: the minimum on asserted" in output and "left nothing to judge" in output


def newer_python():
    """One that has the `type` statement, with protobuf."""
    found = [shutil.which(f"python3.{minor}") for minor in (14, 13, 12)] + glob.glob(
        os.path.expanduser("~/.pyenv/versions/3.1[2-9]*/bin/python")
    )
    found = [os.environ.get("NEWEST_PYTHON"), *found]
    working = (
        each
        for each in found
        if each and not subprocess.run([each, "-c", "type A = int"], capture_output=True).returncode
    )
    return require(next(working, None), "Python 3.12 or later")


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="protocov's own Python reads this syntax")
def test_since_finds_a_changed_keyword_in_syntax_that_only_the_projects_python_reads(project, tmp_path):
    import google.protobuf

    on_a_branch(project, "type Sku = str")
    project.write("app.py", BUILD % ("type Sku = str", "        colour='red',\n", ""))
    (tmp_path / "google").symlink_to(os.path.dirname(os.path.dirname(google.protobuf.__file__)))
    command = [newer_python(), "-c", "import test_app; test_app.test_it()"]
    project.run(*command, options=["--mutate", "--since", "main"], env={"PYTHONPATH": str(tmp_path)})
    sites = {each["field"]: (each["line"], each["asserted"]) for each in project.report()["sites"]}
    assert sites == {"width": (5, None), "colour": (6, False), "sku": (8, None)}
