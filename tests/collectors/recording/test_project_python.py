"""A project whose syntax is too new for the Python that runs protocov."""

import json
import os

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
