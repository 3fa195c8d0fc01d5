"""What counts as written, read, serialized and parsed on stock classes, and that tracing changes nothing."""

import pytest

from protocov.analytics.model.facts import READS, WRITES
from protocov.analytics.store.reader import read_run
from support import PROTOC, PYTEST, PYTHON, SHOP, Project

RUNTIMES = ["upb", "python"]
WIRE = 'b"\\x0a\\x01a\\x32\\x03\\x12\\x01z"'
# Each case is a test of its own in one measured run. w, r, s and p are the four facts; e is an enum value seen.
CASES = {
    'm.id = "a"': "w:id",
    "m.id": "r:id",
    'Order(id="a", note=None, address={"zip": "1"}, items=[{"sku": "x"}, Item(quantity=1)])': "w:id w:address w:zip w:items w:sku w:quantity",
    'm.address.zip = "1"': "w:address w:zip",
    "m.address.zip": "r:address r:zip",
    "m.address == Address()": "r:address",
    'm.address.CopyFrom(Address.FromString(b""))': "w:address",
    'm.items.add(sku="x").quantity = 1': "w:items w:sku w:quantity",
    'm.tags.extend(["a"]); m.tags[0] = "b"': "w:tags",
    "[each for each in m.items]; len(m.tags); 1 if m.history else 0": "r:items r:tags r:history",
    'm.fees["a"] = 1; m.depots["b"].zip = "1"; m.depots["b"].zip = "2"': "w:fees w:depots w:zip",
    '"a" in m.fees; dict(m.depots)': "r:fees r:depots",
    'tags = m.tags; [Order().history.append(1) for _ in range(99)]; tags.append("a")': "w:tags w:history e:OPEN",
    'm.HasField("discount")': "r:discount",
    'm.card = "1"; m.WhichOneof("payment")': "w:card r:card",
    'm.ClearField("id"); del m.tags[:]; m.fees.clear(); m.address.Clear()': "",
    "m.created.GetCurrentTime()": "w:created",
    "m.created.ToDatetime()": "r:created",
    'm.status = PAID; Order(history=["SHIPPED"])': "w:status w:history e:PAID e:SHIPPED",
    f"Order.FromString({WIRE}).SerializeToString()": "p:id p:address p:zip s:id s:address s:zip",
    f"m.ParseFromString({WIRE}); Order().CopyFrom(m); Order().MergeFrom(m); str(m); copy.deepcopy(m); pickle.loads(pickle.dumps(m))": "p:id p:address p:zip",
    f'm.note = "a"; m.MergeFromString({WIRE})': "w:note p:id p:address p:zip",
    """json_format.MessageToJson(json_format.Parse('{"tags": ["a"], "status": "OPEN", "created": "2020-01-01T00:00:00Z"}', m))""": "p:tags p:status p:created s:tags s:status s:created e:OPEN",
    """text_format.MessageToString(text_format.Parse('items { sku: "x" }', m))""": "p:items p:sku s:items s:sku",
    "mock.Mock(spec=m); mock.create_autospec(m); inspect.getmembers(m); pydoc.render_doc(m); hasattr(m, 'id')": "",
    "{name: getattr(m, name, None) for name in dir(m)}; m.note; getattr(m, 'gift')": "r:note r:gift",
    "[getattr(m, name, None) for name in dir(Order)]": "",
    "[getattr(m, name) for name in 'id tags'.split()]": "r:id r:tags",
    "match m:\n        case Order(id=''): pass": "r:id",
    "try: m.id = 1\n    except TypeError: pass": "",
}
IMPORTS = "import copy, inspect, pickle, pydoc\nfrom unittest import mock\nfrom google.protobuf import json_format, text_format\nfrom shop_pb2 import *\n"


@pytest.fixture(scope="module", params=RUNTIMES)
def facts_by_test(request, tmp_path_factory):

    project = Project(tmp_path_factory.mktemp("cases")).with_pb2()
    project.write(
        "test_cases.py",
        IMPORTS + "".join(f"def test_{at}():\n    m = Order()\n    {code}\n" for at, code in enumerate(CASES)),
    )
    project.run(*PYTEST, options=["-o", "run"], env={"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": request.param})
    (schema,) = read_run(project.path / "run").schemas
    letters = {"serialized": "s", "parsed": "p"} | dict.fromkeys(WRITES, "w") | dict.fromkeys(READS, "r")
    facts = [(f"e:{value.name}", value.tests()) for value in schema.enum_values]
    for field in (field for message in schema.messages for field in message.fields):
        facts += [
            (f"{letters[operation]}:{field.name}", tests)
            for (operation, _), tests in field.uses.items()
            if operation in letters
        ]
    return lambda at: {fact for fact, tests in facts if f"test_cases.py::test_{at}" in tests}


def test_facts(facts_by_test):
    assert {code: facts_by_test(at) for at, code in enumerate(CASES)} == {
        code: set(facts.split()) for code, facts in CASES.items()
    }


def test_application_code_is_told_from_test_code(project):
    project.with_pb2().write("app.py", "def total(order):\n    return order.cents\n")
    project.write(
        "tests/test_app.py", "import app, shop_pb2\ndef test_total():\n    assert app.total(shop_pb2.Order(cents=1))\n"
    )
    project.run(*PYTEST)
    report = project.report()
    cents = next(each for each in report["fields"] if each["field"] == "cents")
    assert (cents["written_by"], cents["read_by"], cents["tests"]) == (
        "tests",
        "application",
        ["tests/test_app.py::test_total"],
    )
    assert (report["methods"], list(report["totals"])) == (
        [],
        ["field", "field_written", "field_read", "field_populated", "enum_value", "site"],
    )


def test_messages_that_cross_a_grpc_call(project):
    project.write("shop.proto", SHOP + "service Shop { rpc Cancel(Order) returns (Refund); }")
    project.protoc("--python_out=.", "--grpc_python_out=.", "shop.proto")
    project.run_script(
        """
        from concurrent.futures import ThreadPoolExecutor
        import grpc, shop_pb2, shop_pb2_grpc

        class Shop(shop_pb2_grpc.ShopServicer):
            def Cancel(self, order, context):
                return shop_pb2.Refund(reason=order.id)

        server = grpc.server(ThreadPoolExecutor(1))
        shop_pb2_grpc.add_ShopServicer_to_server(Shop(), server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
            shop_pb2_grpc.ShopStub(channel).Cancel(shop_pb2.Order(id="a", note="passed on"), timeout=30)
        server.stop(0).wait()
        """
    )
    assert project.fields("serialized") == project.fields("parsed") == {"Order.id", "Order.note", "Refund.reason"}
    assert project.fields("read") == {"Order.id"}


@pytest.mark.newest_protobuf
def test_a_librarys_messages_count_only_without_any_of_the_projects_own(project):
    library = "from google.type import date_pb2; date_pb2.Date(year=1)\n"
    project.with_pb2().run_script(library, options=["-o", "library"])
    assert project.fields("written", "library") == {"Date.year"}
    project.run(PYTHON, "-c", library + "import shop_pb2; shop_pb2.Item(sku='x')", options=["-o", "own"])
    project.cli("combine", "library", "own", "-o", "both")
    assert project.fields("written", "own") == project.fields("written", "both") == {"Item.sku"}


@pytest.mark.newest_protobuf
@pytest.mark.parametrize(("given", "is_named"), [("year=1", False), ("year=1, month=2", True)])
def test_a_run_says_so_if_most_of_what_the_code_touches_is_a_librarys(project, given, is_named):
    app = f"import shop_pb2; from google.type import date_pb2; shop_pb2.Item(sku='x'); date_pb2.Date({given})"
    project.with_pb2().write("app.py", app)
    output = project.run_script("import app").stderr
    assert ("google.type.date_pb2. Name the modules" in output) is is_named
    project.run_script("import app", options=["--schema", "google.type.date_pb2", "--schema", "shop_pb2"])
    assert {"Date.year", "Item.sku"} <= project.fields("written")


def test_what_a_library_does_to_a_field_is_not_the_applications_doing(project, tmp_path):
    (tmp_path / "library.py").write_text("def stamp(order):\n    order.note = order.id\n")
    script = "import library, shop_pb2; library.stamp(shop_pb2.Order(id='a'))"
    project.with_pb2().run_script(script, env={"PYTHONPATH": str(tmp_path)})
    origins = {each["field"]: (each["written_by"], each["read_by"]) for each in project.report()["fields"]}
    assert (origins["id"], origins["note"][0]) == (("application", "library"), "library")


def written_by_module(run):
    return sorted(
        (schema.module_path, schema.path, [(field.name, field.fact("written")) for field in schema.messages[0].fields])
        for schema in read_run(run).schemas
    )


@pytest.mark.parametrize("second", ["int32 x = 1; int32 z = 3;", "int32 x = 1;"])
def test_schemas_with_the_same_names_in_two_processes_are_kept_apart(project, second):
    for folder, fields in (("a", "int32 x = 1;"), ("b", second)):
        project.write(f"{folder}/api.proto", f'syntax = "proto3"; package p; message M {{ {fields} }}')
        project.shell(*PROTOC, "-I.", "--python_out=.", "api.proto", cwd=folder)
    both = "python -c 'import a.api_pb2' && python -c 'import b.api_pb2; b.api_pb2.M(x=1)'"
    project.run("sh", "-c", both, options=["-o", "run"])
    assert written_by_module(project.path / "run") == [
        ("a/api_pb2.py", "a/api.proto", [("x", False)]),
        ("b/api_pb2.py", "b/api.proto", [("x", True), ("z", False)][: second.count("=")]),
    ]


def test_a_schema_that_the_application_makes_in_a_pool_of_its_own_counts_beside_its_namesake(project):
    project.with_pb2('syntax = "proto3"; message M { int32 x = 1; }').run_script(
        """
        from google.protobuf import descriptor_pb2, message_factory
        import shop_pb2
        fields = [{"name": name, "number": number, "type": 5, "label": 1} for number, name in enumerate("xy", 1)]
        file = descriptor_pb2.FileDescriptorProto(name="shop.proto", message_type=[{"name": "M", "field": fields}])
        message_factory.GetMessages([file])["M"](x=1)
        """,
        options=["-o", "run"],
    )
    assert [(path, fields) for path, _, fields in written_by_module(project.path / "run")] == [
        ("script.py", [("x", True), ("y", False)]),
        ("shop_pb2.py", [("x", False)]),
    ]


def test_proto_plus_classes_are_held_against_a_schema_by_its_names(project):
    project.write(
        "box.proto", 'syntax = "proto3"; package p; message Box { string type = 1; } message Lid { string type = 1; }'
    )
    classes = "import proto\n__protobuf__ = proto.module(package='p')\n" + "".join(
        f"class {name}(proto.Message):\n    type_ = proto.Field(9, number=1)\n" for name in ("Box", "Lid")
    )
    project.run_script(classes + "Box(type='a')", options=["--schema", "box.proto"])
    assert project.fields("written") == {"Box.type_"}
    stale = project.run_script(classes.replace("type_", "kind"), options=["--schema", "box.proto"], status=2)
    assert "lack p.Box.type" in stale.stderr


@pytest.mark.parametrize("order", [("python", "upb"), ("upb", "python")])
def test_a_program_that_imports_protobuf_anew_for_the_other_runtime_is_traced_in_both(project, order):
    project.with_pb2('syntax = "proto3"; message A { int32 x = 1; int32 y = 2; }', "a.proto")
    project.with_pb2('syntax = "proto3"; message B { int32 x = 1; int32 y = 2; }', "b.proto")
    project.run_script(
        f"""
        import importlib, os, sys
        import google.protobuf.struct_pb2
        first, modules = dict(sys.modules), []
        for runtime, name in zip({order}, ("a_pb2", "b_pb2")):
            os.environ["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = runtime
            for each in [each for each in sys.modules if each.startswith("google.protobuf")]:
                del sys.modules[each]
            sys.modules.update(first if runtime == "upb" else {{}})  # it cannot be loaded twice
            modules.append(importlib.import_module(name))
        assert type(modules[0].A) is not type(modules[1].B)
        modules[0].A(x=1)
        modules[1].B().y = 2
        """
    )
    assert project.fields("written") == {"A.x", "B.y"}


def test_schema_names_what_counts(project):
    project.with_pb2().write("other.proto", 'syntax = "proto3"; message Other { int32 a = 1; }')
    project.run_script("import shop_pb2", options=["--schema", "other.proto"])
    assert [(each["message"], each["written"]) for each in project.report()["fields"]] == [("Other", False)]


def test_classes_older_than_the_schema_are_refused(project):
    project.with_pb2().write("shop.proto", SHOP.replace("string sku = 1;", "string sku = 1; string colour = 9;"))
    assert (
        "lack shop.Item.colour"
        in project.run_script("import shop_pb2", options=["--schema", "shop.proto"], status=2).stderr
    )


def test_hooks_that_do_not_work_are_refused_rather_than_shown_as_zeros(project):
    sabotage = "from protocov.collectors.probe.stock import container_hooks; container_hooks.hook_container = lambda *_: None\n"
    result = project.with_pb2().run_script(sabotage + "import shop_pb2; print(shop_pb2.Item(sku='x').sku)", status=2)
    assert (result.stdout, "Field tracing does not work on protobuf" in result.stderr) == ("x\n", True)
    assert "Field tracing does not work" in project.error("report")
