"""Schemas, programs and reports of a chosen size."""

import re
from pathlib import Path

from measure import cost

METHODS_PER_MESSAGE = 100
PARCEL_REPORT = Path(__file__).parents[1] / "fixtures" / "parcel" / "a.xml"

# Each release with what its tests need, and which of them to run: a selection that needs no network.
PUBLISHED = {
    "google-api-core==2.46.2": (
        "google-auth proto-plus grpcio-status cryptography cffi pyasn1 pyasn1-modules opentelemetry-api",
        " ".join(
            f"tests/unit/test_{name}.py"
            for name in (
                "protobuf_helpers",
                "operation",
                "exceptions",
                "path_template",
                "rest_helpers",
                "datetime_helpers",
                "page_iterator",
            )
        ),
    ),
    "opentelemetry-exporter-otlp-proto-common==1.45.0": (
        " ".join(
            [
                *(f"opentelemetry-{name}==1.45.0" for name in ("api", "sdk", "proto")),
                *(f"opentelemetry-{name}==0.66b0" for name in ("semantic-conventions", "test-utils")),
            ]
        ),
        "tests",
    ),
}

MESSAGE = """
message M{0} {{
  optional string name{0} = 1; string note{0} = 2; int64 size{0} = 3; optional int32 count{0} = 4; bool flag{0} = 5;
  double ratio{0} = 6; bytes blob{0} = 7; Kind kind{0} = 8; M{0} next{0} = 9; repeated string tags{0} = 10;
  map<string, int32> fees{0} = 11;
}}"""
CLASSES = """
import importlib, pathlib, random
modules = [importlib.import_module(f"gen.{path.stem}") for path in sorted(pathlib.Path("gen").glob("*_builders.py"))]
classes = [(name[1:], getattr(module, name)) for module in modules for name in module.__all__ if name != "Kind"]
"""
DRIVERS = {
    "regular": CLASSES
    + """
for n, cls in classes:
    builder = cls.new_builder()
    for name, value in (("set_name", "a"), ("set_size", 1), ("set_kind", 1), ("add_tags", "t")):
        getattr(builder, name + n)(value)
    message = cls.parse_from(builder.build().to_bytes())
    getattr(message, "get_name" + n)(), getattr(message, "has_count" + n)()
""",
    "random": CLASSES
    + """
rng = random.Random(1)
for n, cls in classes:
    builder = cls.new_builder()
    for target in (builder, builder.build()):
        for name, member in vars(type(target)).items():
            if name[0] != "_" and hasattr(member, "__code__") and rng.random() < 0.4:
                values = [None, 1, "x", b"", True, ["x"], {"x": 1}, builder.build()]
                try:
                    member(target, *rng.choices(values, k=member.__code__.co_argcount - 1))
                except (TypeError, ValueError, IndexError):
                    pass
""",
}
BUILDER_SUITE = (
    CLASSES
    + """
import pytest

@pytest.mark.parametrize("case", range({tests}))
def test_record(case):
    n, cls = classes[case % len(classes)]
    builder = cls.new_builder()
    for name, value in (("set_name", "a"), ("set_size", case), ("set_kind", 1), ("add_tags", "t")):
        getattr(builder, name + n)(value)
    assert getattr(cls.parse_from(builder.build().to_bytes()), "get_size" + n)() == case
"""
)
# Each test converts a small order to a message and back, as a service's unit tests do.
STOCK_SUITE = """
import pytest
from shop_pb2 import Order

def to_proto(order):
    message = Order(id=order["id"], status=1, address={"zip": order["zip"]})
    for sku, quantity in order["items"]:
        message.items.add(sku=sku, quantity=quantity)
    return message

def from_proto(message):
    return {"id": message.id, "zip": message.address.zip, "items": [(each.sku, each.quantity) for each in message.items]}

@pytest.mark.parametrize("case", range({tests}))
def test_order(case):
    order = {"id": str(case), "zip": "0150", "items": [(f"sku-{at}", at) for at in range(case % 6)]}
    assert from_proto(Order.FromString(to_proto(order).SerializeToString())) == order
"""


def builders_project(folder, methods, per_file=50):
    (folder / "schema").mkdir(parents=True)
    for file in range(methods // METHODS_PER_MESSAGE // per_file):
        messages = (MESSAGE.format(file * per_file + at) for at in range(per_file))
        head = f'syntax = "proto3"; package p{file}; enum Kind {{ NONE = 0; ONE = 1; }}'
        (folder / "schema" / f"f{file}.proto").write_text(head + "".join(messages))
    for name, text in {"protocov.toml": "", **{f"{name}_calls.py": text for name, text in DRIVERS.items()}}.items():
        (folder / name).write_text(text)
    # Compiled once, so that neither side pays for it.
    cost(folder, "protocov generate schema --out gen", "python -m compileall -q gen")
    return folder


def jacoco_report(path, megabytes):
    body = re.search("<package.*</package>", PARCEL_REPORT.read_text())[0]
    with path.open("w") as file:
        file.write('<report name="large">')
        for copy in range(megabytes * 2**20 // len(body)):
            file.write(body.replace("com/example", f"com/e{copy:06}"))
        file.write("</report>")
