"""The audit calls only matched pairs, and one that misbehaves costs only its own verdict.

Every attempt here is aimed at a listener or a file that the test itself has made.
"""

import socket

import pytest

from protocov.analytics.store.reader import read_run
from protocov.collectors.audit import supervisor
from support import Project

CONVERTER = """
import dataclasses, multiprocessing, os, pathlib, shutil, socket, sqlite3, subprocess, sys, tempfile, threading, time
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
TOUCH = "[sys.executable, '-c', 'open(\"made\", \"w\")']"
SKIPPED = {
    "connects": ("socket.socket().connect(('127.0.0.1', PORT))", "tried to use the network"),
    "writes": ("open('made', 'w')", "tried to write made"),
    "hides_it": ("with suppress(Exception): pathlib.Path('kept').write_text('')", "tried to write kept"),
    "in_a_thread": (
        "t = threading.Thread(target=os.remove, args=['kept']); t.start(); t.join()",
        "tried to delete kept",
    ),
    "renames": ("os.replace('kept', tempfile.mktemp())", "tried to rename kept"),
    "empties": ("shutil.rmtree('folder')", "tried to delete folder"),
    "stores": ("sqlite3.connect('made')", "tried to write made"),
    "starts": (f"subprocess.run({TOUCH})", "tried to start a program"),
    "forks": ("multiprocessing.Process(target=os.mkdir, args=['made']).start()", "tried to start a program"),
    "exits": ("sys.exit(0)", "exits the process"),
    "crashes": ("os._exit(3)", "ended the process (status 3)"),
    "aborts": ("os.abort()", "crashed (Abort"),
    "hangs": ("time.sleep(600)", "did not return within 3 seconds"),
}
ALLOWED = {
    "scratch": "with tempfile.TemporaryDirectory() as folder: pathlib.Path(folder, 'a').write_text('')",
    "talks": "print('[\"end\"]', flush=True); open('kept').close()",
    "imports_late": "import wild.stubborn",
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
    project.write("wild/stubborn.py", "try:\n    open('made', 'w')\nexcept OSError:\n    pass")
    project.write("wild/bad_import.py", "import shop_pb2; open('made', 'w')")
    project.write("wild/deadly_import.py", "import shop_pb2, os; os._exit(4)")
    write_converter(project, "wrapper", "open('made', 'w')", is_inner_annotated=True)
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.MonkeyPatch.context() as patch:
        for name, action in {**ALLOWED, **{name: action for name, (action, _) in SKIPPED.items()}}.items():
            write_converter(project, name, action.replace("PORT", str(listener.getsockname()[1])))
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
    assert f"wild.{name}:to_proto and from_proto: it {SKIPPED[name][1]}" in wild.result.stdout


def test_a_run_of_round_trips_alone_gets_advice_that_can_be_followed(wild):
    assert "Use --format json" in wild.error("report", "wild.protocov", "--format", "jacoco")
    assert "from `protocov run`" in wild.error("check", "wild.protocov", "--min", "field=1")


def test_nothing_was_changed_and_the_others_are_audited(wild):
    assert not (wild.path / "made").exists()
    assert not list(wild.path.rglob("__pycache__"))
    assert (wild.path / "kept").read_text() == (wild.path / "folder" / "inside").read_text() == "precious"
    assert [wild.verdicts[f"wild.{name}:to_proto"].status for name in ALLOWED] == ["passed"] * len(ALLOWED)
    assert "no sandbox" in wild.result.stderr


def test_the_function_behind_a_skipped_wrapper_is_tried(wild):
    assert [wild.verdicts[f"wild.wrapper:{name}"].status for name in ("to_proto", "_to_proto")] == ["skipped", "passed"]


def test_imports_are_guarded_too(wild):
    warnings = wild.result.stderr
    assert "wild.bad_import (Stopped: protocov stopped an attempt to write made)" in warnings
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
