"""A program does the same with and without tracing, on both runtimes."""

import pytest

from support import PYTEST, PYTHON

RUNTIMES = ["upb", "python"]
PLUS = """
import proto
from google.protobuf import struct_pb2, timestamp_pb2
__protobuf__ = proto.module(package="plus", manifest={"Box", "Label"})
class Label(proto.Message):
    text = proto.Field(proto.STRING, number=1)
class Box(proto.Message):
    type_ = proto.Field(proto.STRING, number=1)
    label = proto.Field(proto.MESSAGE, number=2, message=Label)
    labels = proto.RepeatedField(proto.MESSAGE, number=3, message=Label)
    sizes = proto.RepeatedField(proto.INT32, number=4)
    by_side = proto.MapField(proto.STRING, proto.MESSAGE, number=5, message=Label)
    extra = proto.Field(proto.MESSAGE, number=6, message=struct_pb2.Struct)
    packed = proto.Field(proto.MESSAGE, number=7, message=timestamp_pb2.Timestamp)
"""
PROGRAM = """
import collections.abc, copy, pickle, random, warnings
from google.protobuf import json_format, text_format
from shop_pb2 import *
from plus import Box, Label
rng = random.Random(7)
EDITS = [
    'm.id = rng.choice(["a", 1, None])', 'm.card = "c"', 'm.invoice.zip', 'm.invoice.zip = "1"', 'm.ClearField("invoice")',
    'm.ClearField("payment")', 'm.ClearField("nope")', 'm.address', 'm.address.SetInParent()', 'm.ClearField("address")', 'm.Clear()',
    'm.items.add(sku="s")', 'm.items[0].quantity += 1', 'm.items.pop()', 'm.items.sort(key=lambda item: item.quantity)', 'm.tags[1:]',
    'm.tags.extend(other.tags)', 'm.tags.insert(0, "t")', 'm.tags.remove("t")', 'm.tags == ["t"]', 'm.tags = []', 'hash(m.tags)',
    'm.fees["k"]', 'm.fees.update(a=1)', 'm.fees.pop("a")', 'm.fees.get("z", 3)', 'sorted(m.depots.items())[:1]', 'm.depots["d"]',
    'm.depots["d"] = Address()', 'del m.depots["d"]', 'm.HasField("id")', '"discount" in m', 'm.nope', 'm.history.append(PAID)',
    'other.CopyFrom(m)', 'm.MergeFrom(other)', 'm.MergeFromString(other.SerializeToString())', 'm.ParseFromString(b"\\\\xff")',
    'other = Order(tags=m.tags, fees=m.fees, items=m.items, address=m.address)', 'Order(nope=1)', 'Order(1)', 'm.created.FromSeconds(1)',
    'pickle.dumps(m.address)', 'm = copy.deepcopy(m)', 'type(m.tags).__name__', 'Order.FromString("text")',
    'json_format.ParseDict({"tags": ["j"]}, m) is m', 'text_format.MergeLines(iter(["gift: true"]), m) is m', 'm.ListFields()[:0]',
    'list(reversed(m.fees))', 'list(reversed(m.depots))', 'list(reversed(m.tags))', 'm.tags * 2', 'm.tags + m.tags', 'len("%s" % m.fees)',
    'isinstance(m.fees, collections.abc.Sequence)', 'm.tags.pop(9)', 'm.cents = True', 'Order(cents=True)', 'm.history.append(True)',
    '[name for name in dir(m) + dir(Order) if name[0] != "_"]', 'm.tags.extend(each for each in "ab")', 'm.tags[0:1] = iter("x")',
    'Order(items=({"sku": each} for each in "ab"))', 'pickle.loads(pickle.dumps(Order.FromString))(b"")', 'm.tags and copy.deepcopy(m.tags)',
    'b.type = "t"', 'b.type_', 'b.label = rng.choice([None, {"text": "a"}, Label(text="b"), 3])', 'b.label.text = "c"', 'del b.label',
    'b.labels.append({"text": "d"})', 'b.labels[0] = Label()', 'b.labels.pop()', 'b.labels[:1]', 'b.sizes.extend([1, 2])', 'b.sizes += [3]',
    'b.sizes.clear()', 'b.by_side["top"] = {"text": "e"}', 'b.by_side["top"].text', 'b.by_side.pop("top")', 'b.extra = {"a": [1]}', 'b.extra["b"] = 2',
    'b.packed', 'b.packed = "2020-01-01T00:00:00Z"', 'bool(b)', '"label" in b', '"nope" in b', 'b.nope', 'b = Box(b, type_="u")', 'Box(3)',
    'b = Box.deserialize(Box.serialize(b))', 'Box({"nope": 1}, ignore_unknown_fields=True)', 'b = pickle.loads(pickle.dumps(b))', 'b = copy.deepcopy(b)',
]
def perform(edit):
    exec(compile(edit, "edit", "single"), globals())
m, other, b = Order(), Order(), Box()
for _ in range(1500):
    edit = rng.choice(EDITS)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        try:
            perform(edit)
        except Exception as error:
            print(type(error).__name__, str(error).partition(" at 0x")[0])
    __builtins__._ = None
    print(edit, [(each.filename, each.lineno, str(each.message)) for each in caught])
    print(m.SerializeToString(deterministic=True), Box.pb(b).SerializeToString(deterministic=True))
    if rng.random() < 0.02:
        m, other, b = Order(), Order(), Box()
raise SystemExit(3)
"""


def on(runtime):
    return {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": runtime, "PYTHONHASHSEED": "0"}


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_random_edits_give_the_same_results_errors_and_warnings(project, runtime):
    project.with_pb2().write("plus.py", PLUS)
    project.write("script.py", PROGRAM)
    how = {"status": 3, "env": on(runtime)}
    plain, traced = project.shell(PYTHON, "script.py", **how), project.run(PYTHON, "script.py", **how)
    assert traced.stdout.splitlines() == plain.stdout.splitlines()
    assert "Could not record" not in traced.stderr
    assert {"Order.depots", "Box.by_side"} <= project.fields("written")


def test_nothing_keeps_a_message_or_a_class_alive(project):
    output = project.with_pb2().run_script(
        """
        import gc, sys, weakref
        from google.protobuf import descriptor_pool, message_factory
        import shop_pb2

        order = shop_pb2.Order(items=[{"sku": "a"}])
        held = [order.address, order.items, order.items[0], order.depots["d"], object()]
        print(len({sys.getrefcount(each) for each in held}))

        def made_at_run_time():
            pool = descriptor_pool.DescriptorPool()
            pool.AddSerializedFile(b'\\n\\x07a.proto"\\x0e\\n\\x01A\\x12\\t\\n\\x01b\\x18\\x01 \\x01(\\x05')
            cls = message_factory.GetMessageClass(pool.FindMessageTypeByName("A"))
            print(cls(b=7).b)
            return weakref.ref(cls)

        cls = made_at_run_time()
        gc.collect()
        print(cls())
        """
    )
    assert output.stdout.split() == ["1", "7", "None"]


def test_a_dead_objects_address_credits_nothing_to_its_field(project):
    project.with_pb2().run_script(
        """
        import copy
        from google.protobuf import descriptor_pb2
        from shop_pb2 import Address, Order

        for _ in range(50):
            for make in (Address, lambda: Address.FromString(b""), lambda: copy.deepcopy(Address())):
                order = Order()
                order.address.street
                make().zip = "1"
            len(order.tags)
            descriptor_pb2.FileDescriptorProto().dependency.append("a")
        """
    )
    assert project.fields("written") == {"Address.zip"}


def test_a_long_way_to_a_write_is_no_read_although_its_first_steps_have_died(project):
    project.with_pb2('syntax = "proto3"; message M { M a = 1; M b = 2; M c = 3; int32 x = 4; }').run_script(
        "from shop_pb2 import M\nm = M()\nfor _ in range(9):\n    m.a.b.c.x = 1\n    m.a.b.CopyFrom(M(x=1))\n"
    )
    assert (project.fields("read"), len(project.fields("written"))) == (set(), 4)


def test_a_hook_that_fails_is_a_warning_of_the_run_and_nothing_to_the_program(project):
    result = project.with_pb2().run_script(
        """
        import shop_pb2
        from protocov.collectors.probe.fields import traced_fields
        traced_fields.TracedField.note = None
        order = shop_pb2.Order(id="a")
        order.tags.append(order.id)
        order.address.zip = order.tags[0]
        print(order.address.zip, order.HasField("address"))
        """
    )
    assert result.stdout == "a True\n"
    assert "Could not record some uses of fields (TypeError" in result.stderr


def test_a_class_without_a_schema_file_works_and_is_named_as_unmeasured(project):
    result = project.with_pb2().run_script(
        """
        from google.protobuf import descriptor, descriptor_pb2, message_factory
        import shop_pb2
        car = descriptor_pb2.DescriptorProto(name="Car", field=[{"name": "year", "number": 1, "type": 3, "label": 1}])
        print(message_factory.GetMessageClass(descriptor.MakeDescriptor(car))(year=1).year)
        """,
        env=on("python"),
    )
    assert (result.stdout, "Could not record the fields of messages from MakeDescriptor" in result.stderr) == (
        "1\n",
        True,
    )


def test_a_failure_is_shown_at_the_users_line(project):
    project.with_pb2().write("test_it.py", "import shop_pb2\ndef test_it():\n    shop_pb2.Order().tags.append(1)\n")
    output = project.run(*PYTEST, status=1).stdout
    assert ("test_it.py:3: TypeError" in output, "probe" in output) == (True, False)
