"""A project whose syntax is too new for the Python that runs protocov."""

import json
import os
import pickle
from types import SimpleNamespace

from protocov.collectors.recording.checkout_modules import CheckoutModules
from protocov.collectors.recording.python_files import measure_handwritten
from support import require

SHIPPING = """
    import shop_pb2

    type Count = int

    def first[T](items: list[T], wanted: bool) -> T:
        try:
            if wanted:
                return items[0]
        except KeyError, IndexError:
            return shop_pb2.Item(sku=f"{"none"}")

    def never_called():
        return shop_pb2.Item(quantity=1)
"""


def test_its_lines_branches_and_sites_are_read_by_its_own_python(project):
    python = require(os.environ.get("NEWEST_PROJECT"), "the environment that NEWEST_PROJECT names")
    project.with_pb2().write("shipping.py", SHIPPING)
    project.write("script.py", "import shipping\nshipping.first([], True)\nshipping.first([1], True)")
    project.write("later.py", "import proto\ntype Name = str\nclass Later(proto.Message):\n    name: Name = ''")
    result = project.run(python, "script.py", options=["--source", "shipping.py"])
    assert "warning" not in result.stderr
    report = project.report()
    assert report["run"]["partial"] is None
    assert {(each["field"], each["ran"]) for each in report["sites"]} == {("sku", True), ("quantity", False)}

    project.shell(python, "-m", "coverage", "run", "--branch", "--include=shipping.py", "script.py")
    project.shell(python, "-m", "coverage", "json")
    theirs = json.loads((project.path / "coverage.json").read_text())["files"]["shipping.py"]["functions"]
    for method in report["methods"]:
        summary = theirs.pop(method["name"])["summary"]
        for counter, noun in (("line", "lines"), ("branch", "branches")):
            expected = {"missed": summary[f"missing_{noun}"], "covered": summary[f"covered_{noun}"]}
            assert method["counters"][counter] == expected
    assert list(theirs) == [""]


def test_no_path_is_pickled_between_the_two_since_those_of_python_3_13_fit_no_older_one(tmp_path):
    pickles = []

    def call(function, *arguments):
        result = function(*arguments)
        pickles.append(pickle.dumps((arguments, result)))
        return result

    path, python = tmp_path / "later.py", SimpleNamespace(call=call)
    path.write_text("import proto\n__protobuf__ = proto.module(package='p')\nclass Later(proto.Message): pass\n")
    assert [each.owner for each in CheckoutModules([path], [], set(), tmp_path, python).unloaded()] == ["p.Later"]
    measure_handwritten(path, path.read_bytes(), tmp_path, {}, python)
    assert [b"pathlib" in each for each in pickles] == [False, False]
