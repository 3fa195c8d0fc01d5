"""Lines and branches, against coverage.py's own report of the same work."""

import json
import random

import pytest
from random_schemas import random_schema

from support import FIXTURES, PYTEST, PYTHON, SHOP

# Calls a random half of all methods, with arguments that are sometimes right and sometimes wrong.
DRIVER = """
    import importlib, inspect, pathlib, random
    rng = random.Random(1)
    for path in sorted(pathlib.Path("gen").rglob("*_builders.py")):
        module = importlib.import_module(".".join(path.with_suffix("").parts))
        classes = [each for each in vars(module).values() if hasattr(each, "new_builder")]
        pool = [None, 0, 1, 1.5, True, "x", b"", [], ["x"], [1, None], {}, {"x": 1}, {1: "x"}, *(each() for each in classes)]
        for cls in classes:
            builder = cls.new_builder()
            for _ in range(3):
                for target in (builder, builder.build_partial()):
                    for name, method in inspect.getmembers(target, inspect.ismethod):
                        for _ in range(8 if name[0] != "_" and name != "clear" and rng.random() < 0.3 else 0):
                            try:
                                method(*(rng.choice([*pool, builder.build_partial()]) for _ in inspect.signature(method).parameters))
                            except Exception:
                                pass
"""
HANDWRITTEN = '''
    import asyncio, contextlib, functools

    def several_lines(a,
                      b):
        total = (a +
                 b)
        if (total >
                2):
            return [each
                    for each in range(total)]

    @functools.cache
    @contextlib.contextmanager
    def decorated(flag):
        yield
        if flag:
            print("# pragma: no cover")

    def outer(items):
        def inner(item):
            if item:
                return 1
        key = lambda item: item
        for item in items:
            with contextlib.nullcontext():
                if inner(key(item)):
                    break
        else:
            return None

    def excused(flag):
        if flag:  # pragma: no branch
            flag += 1
        if not flag:  # pragma: no cover
            raise ValueError
        while True:
            match flag:
                case 1:
                    return 1
                case _:
                    flag -= 1

    def one_line(): return 1
    def one_line_called(): return 1

    def only_a_docstring():
        """Nothing to run."""

    class Box:
        @property
        def size(self):
            return 1

        @size.setter
        def size(self, value):
            if value:
                self.value = value

        async def wait(self):
            try:
                await asyncio.sleep(0)
            finally:
                self.done = True

    several_lines(1, 2), outer([0, 1]), excused(2), one_line_called(), Box().size, asyncio.run(Box().wait())
    with decorated(False):
        pass
'''


def assert_equal_to_coverage_py(project, *options):
    project.run(PYTHON, "script.py", options=options)
    project.shell(PYTHON, "-m", "coverage", "run", "--branch", "--source=.", "script.py")
    project.shell(PYTHON, "-m", "coverage", "json", "-q")
    files = json.loads((project.path / "coverage.json").read_text())["files"]
    methods = project.report()["methods"]
    ours = {(each["file"], each["line"]): (each["counters"]["line"], each["counters"]["branch"]) for each in methods}
    theirs = {
        (name, function["start_line"]): tuple(
            {"missed": function["summary"][f"missing_{noun}"], "covered": function["summary"][f"covered_{noun}"]}
            for noun in ("lines", "branches")
        )
        for name in {each["file"] for each in methods}
        for key, function in files[name]["functions"].items()
        if key
    }
    assert ours == theirs
    assert 0 < sum(line["covered"] > 0 for line, _ in ours.values()) < len(ours)
    return methods


@pytest.mark.parametrize("change", ["none", "reformatted", "edited", "crlf", "no map"])
def test_every_generated_method_equals_coverage_json(project, change):
    project.write("random.proto", random_schema(3, messages=2))
    project.cli("generate", "random.proto", *sorted((FIXTURES / "schemas").iterdir()), "--out", "gen")
    project.write("script.py", DRIVER)
    module = project.path / "gen" / "random_builders.py"
    if change == "reformatted":
        project.shell("ruff", "format", "--isolated", "--line-length=50", module)
    elif change == "edited":
        module.write_text(
            module.read_text().replace(
                "            return self\n", "            if self:\n                pass\n            return self\n", 9
            )
        )
    elif change == "crlf":
        module.write_bytes(module.read_bytes().replace(b"\n", b"\r\n"))
    elif change == "no map":
        module.with_suffix(".map.json").unlink()
    methods = assert_equal_to_coverage_py(project)
    assert all(each["message"] and each["operation"] for each in methods)
    assert any(each["file"] == "gen/random_builders.py" and each["field"] for each in methods)


def test_every_handwritten_function_equals_coverage_json(project):
    project.write("script.py", "import app")
    project.write("app.py", HANDWRITTEN)
    methods = {each["display"]: each for each in assert_equal_to_coverage_py(project, "--source", "app.py")}
    assert [methods[name]["counters"]["method"]["covered"] for name in ("one_line()", "one_line_called()")] == [0, 1]
    assert methods["only_a_docstring()"]["counters"]["method"] == {"missed": 0, "covered": 0}
    assert (methods["size(value)"]["class"], methods["outer.inner(item)"]["message"]) == ("Box", None)
    # Two decisions: the loop went one way, and the `if` both.
    assert methods["outer(items)"]["counters"]["complexity"] == {"missed": 1, "covered": 2}


def random_block(rng, depth, in_loop=False):
    """Yields statements whose way is chosen by `coin`, which may also raise."""
    for _ in range(rng.randint(1, 3)):
        head = rng.choice(["if coin():", "while coin():", "for _ in range(coin()):", "with manager():", "try:"])
        if not depth or rng.random() < 0.3:
            yield rng.choice(
                ["coin()", "coin()", "if coin(): return", *["if coin(): break", "if coin(): continue"] * in_loop]
            )
            continue
        tails = {"try:": [["except KeyError:"], ["finally:"]], "with manager():": [[]]}.get(head, [[], ["else:"]])
        for line in (head, *rng.choice(tails)):
            yield line
            may_jump = line.startswith(("while", "for")) or in_loop
            yield from (
                f"    {each}" for each in (["coin()"] if line == "finally:" else random_block(rng, depth - 1, may_jump))
            )


def test_random_functions_equal_coverage_json_and_each_test_has_its_own(project):
    rng = random.Random(25)
    functions = (f"def f{at}(coin):\n" + "".join(f"    {line}\n" for line in random_block(rng, 3)) for at in range(60))
    project.write("app.py", "from contextlib import nullcontext as manager\n" + "".join(functions))
    project.write(
        "script.py",
        """
        import contextlib, random, unittest, app
        rng = random.Random(1)

        class Calls(unittest.TestCase):
            def call(self, numbers):
                for at in [*numbers] * 2:
                    with contextlib.suppress(KeyError):
                        getattr(app, f"f{at}")(lambda: rng.random() < 0.5 if rng.random() > 0.03 else {}[0])

            def test_a(self): self.call(range(0, 40))
            def test_b(self): self.call(range(20, 59))

        unittest.main()
        """,
    )
    methods = assert_equal_to_coverage_py(project, "--source", "app.py")
    tests = {each["name"]: "".join(name[-1] for name in each["tests"]) for each in methods}
    assert [tests[f"f{at}"] for at in range(60)] == ["a"] * 20 + ["ab"] * 20 + ["b"] * 19 + [""]


def test_methods_fields_and_tests(project):
    project.with_builders().write(".coveragerc", "[run]\nomit = gen/*\n")
    project.write(
        "test_shop.py",
        """
        import pytest
        from gen.shop_builders import Order, Status

        def test_write():
            Order.parse_from(Order.new_builder().set_id("a").set_field("status", Status.PAID).clear_note().build().to_bytes())

        def test_refused():
            with pytest.raises(TypeError):
                Order.new_builder().set_note(None)
            Order.new_builder().merge_from(Order.parse_from(b"\\x42\\x01t")).build().to_builder().get_cents()
        """,
    )
    project.run(*PYTEST, "-W", "error")
    methods = {(each["class"], each["name"]): each for each in project.report()["methods"]}
    assert methods["Order.Builder", "set_id"] | {"line": 0} == {
        "source": "python",
        "package": "shop",
        "class": "Order.Builder",
        "name": "set_id",
        "display": "set_id(str)",
        "file": "gen/shop_builders.py",
        "line": 0,
        "message": "shop.Order",
        "field": "id",
        "operation": "set",
        "counters": {
            "line": {"missed": 1, "covered": 3},
            "branch": {"missed": 1, "covered": 1},
            "complexity": {"missed": 1, "covered": 1},
            "method": {"missed": 0, "covered": 1},
        },
        "tests": ["test_shop.py::test_write"],
    }
    assert methods["Order.Builder", "add_tags"]["tests"] == []
    assert project.fields("written") == {"Order.id", "Order.status"}
    assert project.fields("read") == {"Order.cents"}
    assert project.fields("serialized") == {"Order.id", "Order.status"}
    assert project.fields("parsed") == {"Order.id", "Order.status", "Order.tags"}
    assert project.seen() == {"PAID"}


def test_a_module_never_imported_is_untested_and_an_import_is_left_out(project):
    project.write("shop.proto", SHOP)
    project.write("cart.proto", 'syntax = "proto3"; import "shop.proto"; message Cart { shop.Item item = 1; }')
    project.cli("generate", "cart.proto", "--out", "gen")
    project.run_script("pass")
    report = project.report()
    assert {each["message"] for each in report["methods"]} == {"Cart"}
    assert report["totals"]["line"]["covered"] == 0 < report["totals"]["line"]["missed"]


def test_a_module_regenerated_after_it_ran_is_refused(project):
    project.with_builders().write("shop.proto", SHOP.replace("string id = 1;", "string code = 1;"))
    result = project.run_script(
        "import gen.shop_builders, os; os.system('protocov generate shop.proto --out gen')", status=2
    )
    assert "gen/shop_builders.py changed while the command ran" in result.stderr
    assert "changed while the command ran" in project.error("check")


def test_the_command_may_generate_before_it_tests(project):
    project.write("shop.proto", SHOP)
    project.write("script.py", "from gen.shop_builders import Order; Order.new_builder().set_id('a')")
    project.run("sh", "-c", "protocov generate shop.proto --out gen && python script.py")
    assert project.fields("written") == {"Order.id"}


def test_a_method_counts_when_its_module_is_reloaded_or_calls_it_on_import(project):
    project.with_builders().run_script(
        "import importlib, gen.shop_builders as shop; shop.Item().get_sku(); importlib.reload(shop)"
    )
    assert project.fields("read") == {"Item.sku"}
    module = project.path / "gen" / "shop_builders.py"
    module.write_text(module.read_text() + "\nDEFAULT = Item().get_quantity()\n")
    project.run_script("import gen.shop_builders")
    assert project.fields("read") == {"Item.quantity"}
