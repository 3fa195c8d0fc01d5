"""What an audit needs stands in the settings, and a baseline judges only the losses that its writer looked for."""

import re

import pytest

from protocov.analytics.gate.settings import load_settings
from protocov.analytics.store.reader import read_run
from support import PYTEST, QUICK, ROOT

SCHEMA = """syntax = "proto3"; package shop;
message Item { string sku = 1; string colour = 2; optional int32 stock = 3; } message Tag { string text = 1; string lang = 2; }"""
ITEMS = """
from dataclasses import dataclass
import shop_pb2

@dataclass
class Item:
    sku: str
    colour: str
    stock: int | None

def clip(text):
    return text[:20]

def to_proto(item: Item) -> shop_pb2.Item:
    return shop_pb2.Item(sku=item.sku, stock=item.stock or None)

def from_proto(message: shop_pb2.Item) -> Item:
    return Item(message.sku, message.colour, message.stock if message.HasField("stock") else None)
"""
TAGS = """
import shop_pb2

def send_tag(tag):
    return shop_pb2.Tag(text=tag["text"])

def handle(given):
    return {"text": given.text, "lang": given.lang}
"""


@pytest.fixture
def shop(project):
    project.with_pb2(SCHEMA).write("store/__init__.py", "")
    project.write("store/items.py", ITEMS)
    project.write("store/tags.py", TAGS)
    return project


def audited(project, settings, *options, status=1):
    (project.path / "protocov.toml").unlink(missing_ok=True)
    project.write("pyproject.toml", f"[tool.protocov.audit]\n{settings}")
    result = project.cli("audit", "-o", "out", *options, status=status)
    return {each.declared for _, each in read_run(project.path / "out").losses()}, result.output


def test_packages_narrow_the_search_and_the_option_takes_their_place(shop):
    shop.write("other.py", ITEMS.replace("sku=item.sku, ", "colour=item.colour, "))
    assert audited(shop, 'packages = ["store"]')[0] == {"shop.Item.colour", "shop.Item.stock"}
    assert audited(shop, 'packages = ["store"]', "--package", "other")[0] == {"shop.Item.sku", "shop.Item.stock"}


def test_a_pair_is_added_and_another_is_skipped(shop):
    lost, output = audited(
        shop,
        """pairs = [{ to_proto = "store.tags:send_tag", from_proto = "store.tags:handle" }]
        skip = [{ function = "store.items:*", reason = "to be deleted" }, { function = "gone", reason = "old" }]""",
    )
    assert lost == {"shop.Tag.lang"}
    assert "The settings skip 1 pair." in output
    assert "audit.skip for gone matches nothing" in output


def test_tests_that_show_no_pair_are_not_asked_for_again(shop):
    shop.write("test_tags.py", "import store.tags\ndef test_it(): store.tags.send_tag({'text': 'a'})")
    error = shop.cli("audit", "--package", "store.tags", "--", *PYTEST, status=2).stderr
    assert "audit.pairs" in error and "-- pytest" not in error


def test_a_command_brings_its_own_python(shop):
    shop.write("test_items.py", "import store.items\ndef test_it(): store.items.to_proto(store.items.Item('a', '', 1))")
    assert "shop.Item.colour" in audited(shop, 'packages = ["store"]\npython = "absent/python"', "--", *PYTEST)[0]


@pytest.mark.parametrize(("options", "head"), [(["--package", "store.items"], ""), ([], "import absent")])
def test_an_entry_for_what_was_not_searched_is_not_called_stale(shop, options, head):
    shop.write("store/old.py", head + ITEMS)
    _, output = audited(shop, 'skip = [{ function = "store.old:*", reason = "old" }]', *options)
    assert "matches nothing" not in output


def test_an_accepted_loss_fails_nothing_and_keeps_its_reason(shop):
    accept = '[[tool.protocov.audit.accept]]\nfield = "{}"\nreason = "{}"\n'
    colour = accept.format("shop.Item.colour", "set by the server")
    assert audited(shop, colour + accept.format("Item.stock", "0 is unknown") + 'kind = "dropped"')[0] == {
        "shop.Item.stock"
    }
    both = colour + accept.format("Item.stock", "0 is unknown")
    assert "The settings accept 2 losses." in audited(shop, both, "--write-tests", "test_trips.py", status=0)[1]
    shop.cli("check", "out")
    assert "set by the server" in shop.cli("report", "out").stdout
    shop.shell(*PYTEST, "test_trips.py", env=QUICK)


def test_a_helper_is_accepted_for_every_field(shop):
    shop.write("store/items.py", ITEMS.replace("sku=item.sku", "sku=clip(item.sku), colour=clip(item.colour)"))
    assert audited(shop, 'accept = [{ function = "clip", reason = "the column is short" }]')[0] == {"shop.Item.stock"}


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("pakages = []", "unknown key 'pakages'"),
        ("packages = [1]", "packages must be text"),
        ('packages = ["src/store"]', "no name that `import` takes"),
        ('packages = ["absent"]', "no such package or module as absent"),
        ('python = "env/python"', "audit.python"),
        ('pairs = ["store.tags:handle"]', "pair 1 must be a table"),
        ('pairs = [{ to_proto = "store.tags:send_tag" }]', "give from_proto as a module, a colon and a name"),
        (
            'pairs = [{ to_proto = "store.tags:absent", from_proto = "store.tags:handle" }]',
            "defines no function absent",
        ),
        ('pairs = [{ to_proto = "absent:write", from_proto = "store.tags:handle" }]', "absent cannot be imported"),
        (
            'pairs = [{ to_proto = "store.items:from_proto", from_proto = "store.items:to_proto" }]',
            "cannot be a writer",
        ),
        ('pairs = [{ to_proto = "store.tags:handle", from_proto = "store.tags:handle" }]', "give message ="),
        ('skip = [{ function = "store.*" }]', "skip 1 has no reason"),
        ('skip = [{ function = "store.*", reason = "all" }]', "leaves no pair"),
        ('accept = [{ reason = "all" }]', "Give its field or function"),
        ('accept = [{ field = "a", kind = "droped", reason = "b" }]', "Did you mean"),
    ],
)
def test_a_bad_setting_is_one_clear_error(shop, settings, complaint):
    shop.write("protocov.toml", f"[audit]\n{settings}")
    assert complaint in shop.error("audit").splitlines()[-1]


def test_the_manuals_settings_are_valid(project):
    path = project.write(
        "pyproject.toml", re.search("```toml\n(.*?)```", (ROOT / "docs/audit.md").read_text(), re.S)[1]
    )
    assert [each["kind"] for each in load_settings(path).audit.accept] == ["", "changed"]


# As the first release wrote it, which saw the confusion of 0 and None as a note and paired no converters of bytes.
RELEASED_BASELINE = """\
# protocov baseline, format 2
judges audit loss
loss audit shop.Item.colour dropped through store.items:to_proto
"""
BYTES = """
import shop_pb2
def dump(tag: dict) -> bytes: return shop_pb2.Tag(text=tag["text"]).SerializeToString()
def load(data: bytes) -> dict: return {"text": (tag := shop_pb2.Tag.FromString(data)).text, "lang": tag.lang}
"""


def test_an_older_baseline_judges_only_the_losses_that_its_audit_looked_for(shop):
    shop.write("store/wire.py", BYTES)
    shop.write("known.txt", RELEASED_BASELINE)
    assert audited(shop, "")[0] == {"shop.Item.colour", "shop.Item.stock", "shop.Tag.lang"}
    assert "does not judge extended-search losses" in shop.cli("check", "out", "--baseline", "known.txt").output
    assert "3 violations" in shop.cli("check", "out", status=1).stdout

    shop.write("store/items.py", ITEMS.replace("sku=item.sku, ", ""))
    audited(shop, "")
    assert "1 violation" in shop.cli("check", "out", "--baseline", "known.txt", status=1).stdout


def test_a_new_baseline_judges_every_loss(shop):
    shop.write("store/items.py", ITEMS.replace(" or None", ""))
    audited(shop, "")
    shop.cli("check", "out", "--update-baseline", "known.txt")
    shop.write("store/items.py", ITEMS)
    audited(shop, "")
    assert "stock" in shop.cli("check", "out", "--baseline", "known.txt", status=1).stdout
    shop.cli("check", "out", "--update-baseline", "known.txt")
    shop.cli("check", "out", "--baseline", "known.txt")
