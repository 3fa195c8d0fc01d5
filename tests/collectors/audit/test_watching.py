"""`audit -- pytest` learns pairs, valid examples and other arguments from the tests, in a Python without protocov."""

import zlib

from environments import with_pytest

from protocov.analytics.store.reader import read_run
from support import PROTOCOV

CONVERTERS = """
import zlib
import shop_pb2

class Order:
    def __init__(self, key, cents, note=""):
        self.key, self.cents, self.note = key, cents, note

class Keys:
    def __init__(self, salt):
        self.salt = salt

    def check(self, key):
        if key != f"{zlib.crc32(self.salt):x}":
            raise ValueError
        return key

def freeze(order, keys):
    return shop_pb2.Order(id=keys.check(order.key), cents=order.cents)

def thaw(frozen, keys=None):
    return Order(keys.check(frozen.id), frozen.cents, frozen.note)

def item_to_proto(item):
    with open("calls.log", "a") as log:
        log.write("called\\n")
    return shop_pb2.Item(**item)

def item_from_proto(message):
    return {"sku": message.sku}
"""
TESTS = """
import zlib
from convert import *

def test_order():
    keys = Keys(b"pepper")
    assert thaw(freeze(Order(f"{zlib.crc32(b'pepper'):x}", 5), keys), keys).cents == 5

def test_item():
    assert item_from_proto(item_to_proto({"sku": "a"})) == {"sku": "a"}
"""


def test_the_tests_show_what_no_name_or_annotation_does(project, tmp_path):
    environment = with_pytest(tmp_path / "theirs")
    project.with_pb2().write("convert.py", CONVERTERS)
    project.write("test_convert.py", TESTS)
    project.shell(*PROTOCOV, "audit", "-o", "a.protocov", "--", environment.pytest, "-q", status=1)
    verdicts = {each.to_proto: each for each in read_run(project.path / "a.protocov").verdicts}
    (loss,) = verdicts["convert:freeze"].losses
    assert (loss.field, loss.kind, loss.path, loss.line) == ("note", "dropped", "convert.py", 17)
    assert "Keys(salt=b'***')" in loss.script
    script = loss.script.replace("b'***'", "b'pepper'").replace("***", f"{zlib.crc32(b'pepper'):x}")
    assert "note" not in project.shell(environment.python, "-c", script).stdout.split("back:")[1]

    assert [each.field for each in verdicts["convert:item_to_proto"].findings] == ["quantity"]
    assert (project.path / "calls.log").read_text() == "called\n"

    # Neither the search nor the watcher adds to what the tests covered.
    project.run(environment.pytest, "-q", options=("-o", "plain.protocov"))
    assert project.report("a.protocov")["fields"] == project.report("plain.protocov")["fields"]
