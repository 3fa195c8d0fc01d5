"""Runs made by hand from the model, and the dashboard's pages as text, without a browser."""

import contextlib
import csv
import html
import io
import itertools
import json
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from protocov.analytics.model.code import Class, Method, SourceFile
from protocov.analytics.model.counter import Counter, Counts
from protocov.analytics.model.flow import Flow, Hits, flow_hits
from protocov.analytics.model.items import EnumValue, Field, Message, Rpc, SchemaFile, Site
from protocov.analytics.model.packed import pack
from protocov.analytics.model.run import Run, RunInfo
from protocov.analytics.model.scope import Scope
from protocov.analytics.model.sources import Source
from protocov.analytics.model.verdicts import Difference, Ignored, Outcome, Verdict
from protocov.analytics.store.writer import write_run
from protocov.dashboard import sections
from protocov.dashboard.library import Library

HOSTILE = "<img src=x onerror=alert(1)></script>"
_FIELD_FACTS = {"written", "read", "serialized", "parsed", "seen"}
_RPC_FACTS = {"called", "handled", "failed"}
_RUN = frozenset({"run"})
# None has the name of a real source, so a page that asks for one by name fails.
TRACED = Source(
    "traced",
    "Traced",
    "python",
    facts=frozenset({*_FIELD_FACTS, *_RPC_FACTS, "populated", "asserted"}),
    recorded_by=_RUN,
)
BUILT = Source(
    "built",
    "Built",
    "python",
    ("line", "branch", "complexity", "method", "class"),
    frozenset(_FIELD_FACTS),
    recorded_by=_RUN,
)
TAPPED = Source(
    "tapped", "Tapped", "any", facts=frozenset({"serialized", "parsed", "seen", *_RPC_FACTS}), recorded_by=_RUN
)
GO = Source("go", "Go", "go", ("block", "method"), frozenset({"written"}), merges_exactly=False)

WRITER, READER, ODD = "test_a.py::test_write", "test_a.py::test_read", f"test_a.py::test_odd[a/../b//{HOSTILE}]"
PROTO = f"""\
syntax = "proto3";
package shop;
// {HOSTILE}
message Order {{
  string id = 1;
  string note = 2;
  Status status = 3;
  Item item = 4;
  string coupon = 5;
}}
message Item {{ string sku = 1; int32 count = 2; }}
message Tag {{
  Status status = 1;
}}
enum Status {{
  OPEN = 0;
  PAID = 1;
}}
service Orders {{
  rpc Place(Order) returns (Item);
  rpc Watch(Item) returns (stream Order);
}}
"""
CONVERTER = """\
def to_proto(order):
    return Order(
        id=order.id,
        note=order.note,
    )

def from_proto(message):
    return Record(message.id)
"""
_MOMENTS = itertools.count()


def info(label):
    """Each is later than the one before, within one minute."""
    moment = f"2026-01-31T09:30:00.{next(_MOMENTS):06}+00:00"
    return RunInfo(["pytest"], created=moment, recorded=moment, label=label)


def schema_of(source):
    """PROTO, with nothing tested."""
    schema = SchemaFile(source, "shop.proto", "shop", "digest", "protos/shop.proto", text=pack(PROTO))
    declared = {
        ("Order", 4): [("id", "string", 5), ("note", "string", 6), ("status", "shop.Status", 7), ("item", "shop.Item", 8), ("coupon", "string", 9)],
        ("Item", 11): [("sku", "string", 11), ("count", "int32", 11)],
        ("Tag", 12): [("status", "shop.Status", 13)],
    }  # fmt: skip
    for (name, line), fields in declared.items():
        message = Message(schema, f"shop.{name}", name, line, used=True)
        for number, (field, type_, at) in enumerate(fields, 1):
            kind = {"shop.Status": "enum", "shop.Item": "message"}.get(type_, type_)
            place = {"schema": schema, "owner": message.name, "name": field, "number": number, "line": at}
            message.fields.append(Field(**place, type=type_, value_kind=kind, type_name=type_ if "." in type_ else ""))
        schema.messages.append(message)
    for number, name in enumerate(("OPEN", "PAID")):
        schema.enum_values.append(
            EnumValue(schema=schema, owner="shop.Status", name=name, number=number, line=16 + number)
        )
    if "called" in source.facts:
        service = {"schema": schema, "owner": "shop.Orders"}
        schema.rpcs = [
            Rpc(**service, name="Place", line=20, request="shop.Order", response="shop.Item"),
            Rpc(**service, name="Watch", line=21, request="shop.Item", response="shop.Order", streams_responses=True),
        ]
    return schema


def named(run, name):
    return next(item for item in run.items() if item.qualified == name)


def add_site(field, line, function, operation, test, *facts):
    site = Site(
        schema=field.schema,
        owner=field.owner,
        name=field.name,
        line=line,
        path="shop/convert.py",
        function=function,
        operation=operation,
    )
    for use in ("reached", *facts):
        site.add_use(use, tests=[test])
    field.sites.append(site)
    field.add_use("set" if operation == "write" else "get", "application", [test])
    if "populated" in facts:
        field.add_use("populated", "application", [test])


def traced_run(label="traced"):
    """Five of eight fields are touched. `note` is written empty and unasserted, and only a shared fixture writes `sku`."""
    run = Run(info(label), Scope({"run"}), schemas=[schema_of(TRACED)], site_files={"shop/convert.py": pack(CONVERTER)})
    add_site(named(run, "shop.Order.id"), 3, "to_proto", "write", WRITER, "populated", "asserted")
    add_site(named(run, "shop.Order.id"), 8, "from_proto", "read", READER, "populated", "asserted")
    add_site(named(run, "shop.Order.note"), 4, "to_proto", "write", WRITER)
    named(run, "shop.Order.status").add_use("set", "tests", [ODD])
    named(run, "shop.Item.sku").add_use("set", "tests")
    for operation in ("set", "get", "populated"):
        named(run, "shop.Tag.status").add_use(operation, "application", [WRITER])
    named(run, "shop.Status.OPEN").add_use("seen", tests=[WRITER])
    for use in (("called", ""), ("handled", ""), ("succeeded", "OK"), ("failed", "NOT_FOUND")):
        named(run, "shop.Orders.Place").add_use(*use, tests=[READER])
    return run


def audited_run(label="audited"):
    run = traced_run(label)
    run.scope.kinds.add("audit")
    loss = Difference("note", "dropped", HOSTILE, "unset", "shop.Order.note", "{note: 'x'}", "loss", "shop/convert.py", 7, "print(1)")  # fmt: skip
    note = Difference("coupon", "dropped", "'x'", "unset", "shop.Order.coupon", severity="note")
    converters = {"to_proto": "shop.convert:to_proto", "from_proto": "shop.convert:from_proto"}
    outcomes = (Outcome("shop.Order.id", "survived"), Outcome("shop.Order.note", "lost"))
    run.verdicts = [
        Verdict("shop.Item", "Article", "passed", READER, 9, ignores=(Ignored("count", "always one"),)),
        Verdict("shop.Order", "Record", "failed", WRITER, 9, **converters, findings=(note, loss), outcomes=outcomes),
        Verdict("shop.Tag", "Label", "skipped", audited=True, reason="it needs a connection"),
    ]
    return run


def built_run(label="built", ran=("set_id", "get_id", "set_sku")):
    """Two classes of three-line methods. Those in `ran` took one of their two branches."""
    run, flow, lines = (
        Run(info(label), Scope({"run"}), schemas=[schema_of(BUILT)]),
        Flow((1, 2), ((1, 2), (1, None))),
        [],
    )
    file = SourceFile(BUILT, "shop", "gen/shop_builders.py", "digest")
    classes = {
        "Order": ["set_id(str)", "get_id()", "set_note(str)", "set_item(Item)"],
        "Item": ["set_sku(str)", "get_sku()", "clear_sku()"],
    }
    for message, displays in classes.items():
        owner = Class(file, f"{message}.Builder", message=f"shop.{message}", generated=True)
        for display in displays:
            name = display.partition("(")[0]
            operation, _, field = name.partition("_")
            hits = flow_hits(flow, 0, 0, False, ())
            if name in ran:
                hits = flow_hits(flow, 0b11, 0b01, True, ((1, frozenset({WRITER, READER, ODD, "test_b.py::test_b"})),))
                named(run, f"shop.{message}.{field}").add_use(operation, tests=[WRITER])
            owner.methods.append(Method(owner, name, display, len(lines) + 1, hits, "", operation, field, field))
            lines += [f"def {name}(self, value):", "    if value:", "        return self"]
        file.classes.append(owner)
    file.text = pack("\n".join(lines))
    file.sum_methods()
    run.files.append(file)
    return run


def tapped_run(label="tapped"):
    """It knows only what crossed the wire, and has no text of its schema."""
    run = Run(info(label), Scope({"run"}), schemas=[schema_of(TAPPED)])
    run.schemas[0].text, run.schemas[0].path = pack(""), ""
    for operation in ("serialized", "parsed"):
        named(run, "shop.Order.id").add_use(operation)
    named(run, "shop.Orders.Place").add_use("called")
    named(run, "shop.Orders.Place").add_use("succeeded", "OK")
    return run


def go_run(label="go"):
    """It counts blocks, and has neither lines nor source text."""
    file = SourceFile(GO, "shop", "shop.pb.go", "digest")
    owner = Class(file, "Order", message="shop.Order", generated=True)
    for name, counts in {
        "SetId": Counts(block=Counter(1, 3), method=Counter(0, 1)),
        "SetNote": Counts(block=Counter(4, 0), method=Counter(1, 0)),
    }.items():
        owner.methods.append(Method(owner, name, f"{name}()", 0, Hits(counts), "", "set", name[3:].lower()))
    file.classes.append(owner)
    file.sum_methods()
    run = Run(info(label), Scope({"run"}), [file], [schema_of(GO)])
    named(run, "shop.Order.id").add_use("set")
    return run


def text_of(markup):
    inline = re.sub(r"</?(a|b|span|code|i|em)\b[^>]*>", "", str(markup))
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inline)).split())


class Shown:
    """One page. Its `text` and `links` leave the header out."""

    def __init__(self, address, answer):
        self.address = address
        parts, self.page, self.followed = answer.drawing["parts"], answer.page, answer.followed
        self.header, self.figures, self.runs = str(parts["menu"]), answer.page.figures, answer.runs.options
        self.html = str(parts["top"] + parts["main"] + parts["side"])
        self.title = text_of(re.search("<h1.*</h1>", self.html)[0])
        self.text = text_of(self.html)
        self.links = [(text_of(label), html.unescape(link)) for link, label in _LINK.findall(self.html)]
        self.menu = [text_of(label) for _, label in _LINK.findall(self.header.partition("<nav")[2].partition("</nav>")[0])]  # fmt: skip

    def link(self, label):
        return next(link for text, link in self.links if text == label)

    def rows(self, part="tbody"):
        """The text of each cell."""
        body = "".join(re.findall(rf"<{part}>(.*?)</{part}>", self.html, re.S))
        return [[text_of(cell) for cell in re.split(r"<t[dh]\b[^>]*>", row)[1:]] for row in body.split("<tr")[1:]]

    def gutter(self):
        return {int(line): state for line, state in re.findall(r"<tr id=L(\d+) class=(\w+)>", self.html)}

    def marks(self):
        """The sign and the words of each search result, by its name."""
        results = re.findall(
            r"<li data-name.*?>(.?)</span> <a[^>]*>(.*?)</a> <small><b>.*?</b>(.*?)</small>", self.html
        )
        return {html.unescape(name): f"{sign} {text_of(words)}" for sign, name, words in results}

    def downloaded(self):
        return list(csv.DictReader(io.StringIO(self.page.download.text())))

    def names(self):
        return [row[0] for row in self.rows()]


_LINK = re.compile(r'<a\b[^>]*?href="([^"]*)"[^>]*>(.*?)</a>', re.S)


def _points_links(figure, address):
    links = re.findall(r'"([/?][^"]+)"', json.dumps(figure["data"]))
    return [address + link if link.startswith("?") else link for link in links]


class Dashboard:
    """What `serve` would show of a project's folder of runs."""

    def __init__(self, project, *runs):
        self.project, self.folder = project, project.path / "runs"
        self.folder.mkdir(exist_ok=True)
        self.add(*runs)
        self.library = Library([self.folder], project.path / "protocov.toml")

    def add(self, *runs):
        for run in runs:
            write_run(run, self.folder / f"{run.info.label}.protocov")

    def open(self, address):
        with contextlib.chdir(self.project.path):
            return Shown(address, sections.show(self.library, address))

    def click(self, page, link):
        """Follows the link of a chart's point, as assets/pages.js does."""
        if not link.startswith("?"):
            return self.open(link)
        here = urlsplit(page.address)
        return self.open(f"{here.path}?{urlencode(dict(parse_qsl(here.query) + parse_qsl(link[1:], True)))}")

    def crawl(self):
        """Every page that links lead to, by its address."""
        pending = [f"/{section}" for section in ("overview", "search?q=o")]
        pages = {}
        while pending:
            address = pending.pop()
            if address not in pages:
                page = pages[address] = self.open(address)
                links = [html.unescape(link) for link, _ in _LINK.findall(page.header + page.html)]
                links += (
                    [link for each in page.figures for link in _points_links(each, address)]
                    if "?" not in address
                    else []
                )
                pending += [link for link in links if not re.search("sort=", link)]
        return pages
