"""The audit calls only matched pairs, and one that misbehaves costs only its own verdict.

Every attempt here is aimed at a listener or a file that the test itself has made.
"""

import socket

import duckdb
import pytest

from protocov.analytics.store.reader import read_run
from protocov.collectors.audit import supervisor
from support import Project

CONVERTER = """
import dataclasses, os, pathlib, shutil, socket, sqlite3, subprocess, sys, tempfile, threading, time
from contextlib import suppress
import shop_pb2

@dataclasses.dataclass
class Item:
    sku: str
    quantity: int

def to_proto(item: Item) -> shop_pb2.Item:
    {action}
    return _to_proto(item)

def _to_proto(item{hint}){result}:
    return shop_pb2.Item(sku=item.sku, quantity=item.quantity)

def from_proto(message: shop_pb2.Item) -> Item:
    return Item(message.sku, message.quantity)
"""
CONNECT = "socket.socket().connect(('127.0.0.1', PORT))"
REFUSED = "tried to reach 127.0.0.1:PORT (to allow that, pass --allow-network 127.0.0.1:PORT)"
SKIPPED = {
    "connects": (CONNECT, REFUSED),
    "hides_it": (f"with suppress(Exception): {CONNECT}", REFUSED),
    "in_a_thread": (f"t = threading.Thread(target=lambda: {CONNECT}); t.start(); t.join()", REFUSED),
    "keeps_trying": (
        "while socket.socket().connect_ex(('127.0.0.1', PORT)): time.sleep(0.1)",
        f"{REFUSED}, and did not",
    ),
    "exits": ("sys.exit(0)", "exits the process"),
    "crashes": ("os._exit(3)", "ended the process (status 3)"),
    "aborts": ("os.abort()", "crashed (Abort"),
    "hangs": ("time.sleep(600)", "did not return within 3 seconds"),
}
ALLOWED = {
    "a_writes": "open('made', 'w'); pathlib.Path('kept').write_text(''); shutil.rmtree('folder', ignore_errors=True)",
    "b_reads_after_it": "assert open('kept').read() == open('folder/inside').read() and not os.path.exists('made')",
    "stores": "sqlite3.connect('made').execute('create table if not exists t(a)')",
    "starts": "subprocess.run(['touch', 'made'])",
    "scratch": "with tempfile.TemporaryDirectory() as folder: pathlib.Path(folder, 'a').write_text('')",
    "talks": "print('[\"end\"]', flush=True)",
    "imports_late": "import wild.stubborn",
    "z_runs_beside_a_chatty_thread": "time.sleep(0.005)",
}


def write_converter(project, name, action="pass", is_inner_annotated=False):
    hints = {"hint": ": Item", "result": " -> shop_pb2.Item"} if is_inner_annotated else {"hint": "", "result": ""}
    text = CONVERTER.format(action=action, **hints)
    project.write(f"wild/{name}.py", text if is_inner_annotated else text.replace("_to_proto(", "_made("))


@pytest.fixture(scope="module")
def wild(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("wild")).with_pb2()
    project.write("kept", "precious")
    project.write("folder/inside", "precious")
    project.write("wild/__init__.py", "")
    project.write("wild/__main__.py", "import os; os._exit(9)")
    project.write("wild/a_script.py", "import shop_pb2, os; os.remove('kept')")
    project.write("wild/b_module.py", "import shop_pb2; open('kept')")
    project.write("wild/deadly_import.py", "import shop_pb2, os, time; time.sleep(0.1); os._exit(4)")
    write_converter(project, "wrapper", "sys.exit(0)", is_inner_annotated=True)
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.MonkeyPatch.context() as patch:
        project.port = str(listener.getsockname()[1])
        attempt = f"socket.socket().connect_ex(('127.0.0.1', {project.port}))"
        project.write("wild/stubborn.py", f"import socket; {attempt}")
        project.write("wild/bad_import.py", f"import shop_pb2, socket; assert not {attempt}")
        chatter = f"def chat():\n    while {attempt}: time.sleep(0.01)\nthreading.Thread(target=chat).start()"
        project.write("wild/chatty.py", f"import shop_pb2, socket, threading, time\n{chatter}")
        for name, action in {**ALLOWED, **{name: action for name, (action, _) in SKIPPED.items()}}.items():
            write_converter(project, name, action.replace("PORT", project.port))
        patch.setattr(supervisor, "_SECONDS_TO_ANSWER", 3)
        project.result = project.cli("audit", "--package", "wild", "-o", "wild.protocov")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    project.verdicts = {each.to_proto: each for each in read_run(project.path / "wild.protocov").verdicts}
    return project


@pytest.mark.parametrize("name", SKIPPED)
def test_it_is_skipped_and_listed_with_the_reason(wild, name):
    verdict = wild.verdicts[f"wild.{name}:to_proto"]
    assert verdict.status == "skipped"
    assert (
        f"wild.{name}:to_proto and from_proto: it {SKIPPED[name][1]}".replace("PORT", wild.port) in wild.result.stdout
    )


def test_a_run_of_round_trips_alone_gets_advice_that_can_be_followed(wild):
    assert "Use --format json" in wild.error("report", "wild.protocov", "--format", "jacoco")
    assert "Record one with `protocov run" in wild.error("check", "wild.protocov", "--min", "field=1")


def test_nothing_was_changed_and_the_others_are_audited(wild):
    assert not (wild.path / "made").exists()
    assert not list(wild.path.rglob("__pycache__"))
    assert (wild.path / "kept").read_text() == (wild.path / "folder" / "inside").read_text() == "precious"
    assert [wild.verdicts[f"wild.{name}:to_proto"].status for name in ALLOWED] == ["passed"] * len(ALLOWED)


def test_the_function_behind_a_skipped_wrapper_is_tried(wild):
    assert [wild.verdicts[f"wild.wrapper:{name}"].status for name in ("to_proto", "_to_proto")] == ["skipped", "passed"]


def test_imports_are_isolated_too(wild):
    warnings = wild.result.stderr
    assert f"wild.bad_import (it {REFUSED})".replace("PORT", wild.port) in warnings
    assert "b_module" not in warnings
    assert "wild.deadly_import (it ended the process (status 4))" in warnings
    assert "__main__" not in warnings
    assert "stubborn" not in warnings


def test_listing_calls_nothing_and_functions_that_act_are_no_pair(project):
    project.with_pb2()
    write_converter(project, "convert", "os._exit(3)")
    project.write(
        "wild/service.py",
        """
        import shop_pb2
        class Place: ...
        def delete_place(address: shop_pb2.Address) -> Place: ...
        def send_place(place: Place) -> shop_pb2.Address: ...
        def lonely_to_proto(place: Place) -> shop_pb2.Order: ...
        """,
    )
    project.write("wild/tokens.py", "import shop_pb2\ndef lookup(claims: dict) -> shop_pb2.Address: ...")
    project.write("wild/views.py", "import shop_pb2\ndef summary(address: shop_pb2.Address) -> dict: ...")
    assert project.cli("audit", "--list").stdout.splitlines() == [
        "shop.Item <-> Item",
        "  wild.convert:to_proto",
        "  wild.convert:from_proto",
        "1 pair of converters. None was called.",
    ]
    assert "nothing was audited" in project.error("audit")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((), "No pair of converters"),
        (("--package", "nowhere.at_all"), "has no such package"),
        (("--package", "src/shop"), "a name that `import` takes"),
        (("--python", "missing/python"), "no such program"),
        (("--list", "--write-tests", "t.py"), "--list calls nothing"),
    ],
)
def test_a_wrong_call_is_one_clear_error(project, arguments, expected):
    assert expected in project.error("audit", *arguments)


@pytest.mark.parametrize("options", [(), ("--list",)], ids=str)
def test_a_script_that_resets_a_database_through_c_has_no_effect(project, options):
    write_converter(project.with_pb2(), "convert")
    project.write("seed.py", "import duckdb, shop_pb2\nduckdb.connect('dev.db').execute('delete from items')")
    duckdb.connect(project.path / "dev.db").execute("create table items as select 1").close()
    assert "warning" not in project.cli("audit", *options).stderr
    assert duckdb.connect(project.path / "dev.db").execute("from items").fetchall() == [(1,)]
