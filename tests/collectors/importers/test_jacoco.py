"""Imported reports, against JaCoCo's own tables and against the Java that protoc really generates."""

import collections
import re
import shutil
import xml.etree.ElementTree as ET

import pytest

from protocov.codegen.schema import load_schema
from protocov.collectors.indexing.jvm import java_names
from protocov.collectors.recording.schema_facts import describe
from protocov.collectors.sources import JAVA
from support import FIXTURES, PARCEL, ROOT, require, table

REPORT = (PARCEL / "a.xml").read_text()
CELLS = (
    "element",
    "instruction_cov",
    "branch_cov",
    "missed_cxty",
    "cxty",
    "missed_lines",
    "lines",
    "missed_methods",
    "methods",
)


def printed_tables(project, pattern):
    tables = {}
    for block in project.cli("report", "--class", pattern).stdout.split("\n\n"):
        title, header, *lines = [*block.splitlines(), ""]
        if header.startswith("Element"):
            cells = (re.split(r"  +", line) for line in lines[1:-2])
            tables[title] = [(each[0], each[2], *each[4:]) for each in cells]
    return tables


def counters(element):
    return {
        each.get("type").lower(): {side: int(each.get(side)) for side in ("missed", "covered")}
        for each in element.findall("counter")
    }


def nonzero(found):
    return {name: each for name, each in found.items() if any(each.values()) and not name.startswith("field")}


def test_federation_builder_cell_for_cell(project):
    project.cli("import", ROOT / "data" / "federation-jacoco.xml")
    (rows,) = printed_tables(project, "*FederationSubClusterProto.Builder").values()
    assert rows == [tuple(row[cell] for cell in CELLS) for row in table(FIXTURES / "federation-expected.tsv")]


def test_every_parcel_table_cell_for_cell(project):
    project.cli("import", PARCEL / "a.xml", "--schema", PARCEL)
    expected = collections.defaultdict(list)
    for row in table(PARCEL / "expected-a.tsv"):
        expected[re.sub("[/$]", ".", row["class"])].append(tuple(row[cell] for cell in CELLS))
    assert printed_tables(project, "*") == expected


@pytest.mark.parametrize("name", ["a.xml", "grouped.xml", "nodebug.xml"])
def test_totals_and_classes_equal_the_reports_own(project, name):
    project.cli("import", PARCEL / name)
    report, root = project.report(), ET.parse(PARCEL / name).getroot()
    assert nonzero(report["totals"]) == counters(root)
    ours = {f"{each['package']}.{each['class']}": nonzero(each["counters"]) for each in report["classes"]}
    assert ours == {re.sub("[/$]", ".", each.get("name")): counters(each) for each in root.iter("class") if len(each)}


def test_a_certain_fact_is_true_and_no_true_fact_is_missed(project):
    project.cli("import", PARCEL / "a.xml", "--schema", PARCEL)
    fields = {(each["message"], each["field"]): each for each in project.report()["fields"]}
    truth = table(PARCEL / "fields-a.tsv")
    assert set(fields) == {(row["message"], row["field"]) for row in truth}
    for row in truth:
        field = fields[row["message"], row["field"]]
        assert (field["serialized"], field["parsed"]) == (None, None)
        for fact in ("written", "read"):
            assert field[fact] == (row[fact] == "yes") or field[f"{fact}_by"] == "inferred", row
    assert fields["parcel.shipping.Shipment", "fees_cents"]["written_by"] == "application"


@pytest.mark.parametrize("runtime", ["com/google/protobuf", "org/shaded/pb"])
def test_without_a_schema_the_same_accessors_are_found(project, runtime):
    project.write("report.xml", REPORT.replace("com/google/protobuf", runtime))
    project.cli("import", "report.xml", "--schema", PARCEL, "-o", "declared")
    assert "inferred" in project.cli("import", "report.xml", "-o", "inferred").stderr
    declared, inferred = (
        [(m["class"], m["display"], m["field"], m["operation"]) for m in project.report(run)["methods"]]
        for run in ("declared", "inferred")
    )
    assert inferred == declared
    assert {
        ("ParcelProtos.Parcel", "getClass_()", "class", "get"),
        ("ParcelProtos.Parcel", "getItem7Count()", "item", "count"),
        ("Driver", "book()", None, None),
    } < set(declared)


AWKWARD = """
    syntax = "proto2";
    package awkward;
    message Awkward {
      optional group MyGroup = 1 { optional int32 line2text = 2; }
      optional int32 cached_size = 3; optional string serialized_size = 4; optional bool fooBAR_baz = 5;
      repeated string tag = 6; optional string tag_list = 7; optional int32 field = 8;
    }
"""


def test_every_accessor_that_protoc_generates_is_mapped(project):
    protoc = require(shutil.which("protoc"), "protoc")
    project.write("awkward/awkward.proto", AWKWARD)
    project.write(
        "enums/my_enum2s.proto",
        'syntax = "proto3"; enum E { Z = 0; } message M { map<string, E> by_name = 1; repeated E all = 2; }',
    )
    shutil.copytree(FIXTURES / "schemas", project.path, dirs_exist_ok=True)
    (project.path / "kinds" / "modern.proto").unlink()  # Debian's protoc is older than editions
    checked = 0
    for folder in [PARCEL, *(project.path / name for name in ("awkward", "enums", "names", "kinds", "layout"))]:
        schema, out = load_schema([str(folder)]), project.path / f"java-{folder.name}"
        out.mkdir()
        well_known = project.imported("grpc_tools").__path__[0] + "/_proto"
        project.shell(protoc, f"-I{folder}", f"-I{well_known}", f"--java_out={out}", *schema.named)
        documented = {
            name: found for path in out.rglob("*.java") for name, found in documented_methods(path, out).items()
        }
        for file in schema.named_files():
            for message in describe(file, JAVA, "java", None, folder).messages:
                if message.name == "post.Letter.Builder":
                    continue  # protoc's Java for it does not compile
                (name,) = {
                    prefix + message.class_name.replace(".", "$") for prefix in java_names.class_prefixes(file)
                } & documented.keys()
                methods = documented[name]
                for field in message.fields:
                    ours = dict(java_names.accessors(field, java_names.stem_of(field, {each for each, _ in methods})))
                    theirs = {each for each, number in methods if number == field.number}
                    assert theirs and theirs <= ours.keys(), (message.name, field.name)
                    checked += len(theirs)
    assert checked > 400


def documented_methods(path, root):
    """By message class: each method, with the field number that protoc's comment above it gives."""
    found, scopes, number = collections.defaultdict(set), [], None
    folder = "".join(f"{part}/" for part in path.relative_to(root).parts[:-1])
    for line in re.sub(r"(public [^\n(={;]*)\n\s*", r"\1 ", path.read_text()).splitlines():
        indent = len(line) - len(line.lstrip())
        if match := re.search(r"<code>.* = (\d+)[ ;].*</code>", line):
            number = int(match[1])
        elif match := re.match(r"\s*(?:public|private) (?:static )?(?:final )?(class|interface|enum) (\w+)", line):
            scopes = [each for each in scopes if each[0] < indent] + [(indent, match[2])]
            number = None
            found[folder + "$".join(name for _, name in scopes)] |= set()
        elif match := re.match(r"\s*(?:@[\w.]+ )?public .*?(\w+)\(", line):
            names = [name for depth, name in scopes if depth < indent]
            is_builder = names[-1:] == ["Builder"]
            if "Company" not in match[1]:
                found[folder + "$".join(names[:-1] if is_builder else names)].add((match[1], number))
            number = None
        elif line.lstrip().startswith("private"):
            number = None
    return found


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("><", ">\r\n  <").encode(),
        lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
        lambda text: re.sub(r"<!DOCTYPE[^>]*>", "", text).encode(),
        lambda text: re.sub(r'(line|nr)="(\d+)"', lambda match: f'{match[1]}="{int(match[2]) + 70000}"', text).encode(),
        lambda text: re.sub(r' line="\d+"', "", text).encode(),
    ],
    ids=["pretty", "utf-16", "no doctype", "high lines", "no lines"],
)
def test_other_spellings_of_a_report(project, rewrite):
    project.cli("import", project.write("report.xml", rewrite(REPORT)))
    assert nonzero(project.report()["totals"]) == counters(ET.fromstring(REPORT))


def test_one_class_in_two_groups_counts_twice_and_in_two_reports_once(project):
    body = re.search(r"<package.*</package>", REPORT)[0]
    project.write(
        "twice.xml", f'<report name="r"><group name="a">{body}</group><group name="b">{body}</group></report>'
    )
    project.cli("import", "twice.xml")
    once = counters(ET.fromstring(REPORT))
    assert project.report()["totals"]["method"]["covered"] == 2 * once["method"]["covered"]
    assert "lower bounds" in project.cli("import", PARCEL / "a.xml", PARCEL / "grouped.xml").stderr
    assert (nonzero(project.report()["totals"]), project.report()["run"]["lower_bounds"]) == (once, True)


def test_merged_reports_are_exact_for_methods(project):
    def report(ran):
        def counter(hit):
            return f'<counter type="METHOD" missed="{1 - hit}" covered="{hit}"/>'

        methods = "".join(f'<method name="{name}" desc="()V">{counter(int(name == ran))}</method>' for name in "abc")
        total = '<counter type="METHOD" missed="2" covered="1"/>'
        return project.write(
            f"{ran}.xml",
            f'<report name="r"><package name="p"><class name="p/C">{methods}{total}</class></package></report>',
        )

    project.cli("import", report("a"), report("b"))
    assert project.report()["totals"]["method"] == {"missed": 1, "covered": 2}


def test_a_schema_whose_classes_are_missing(project):
    assert "probably excludes" in project.cli("import", PARCEL / "a.xml", "--schema", FIXTURES / "shop.proto").stderr
    assert project.report()["fields"] == []


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (REPORT[:50_000].encode(), "is truncated"),
        (b"", "is empty"),
        (b'<?xml version="1.0"?><coverage line-rate="1"/>', "Cobertura"),
        (b"<testsuites/>", "JUnit"),
        (b"\x01\xc0\xc0\x10\x07", ".exec"),
        (b'<!DOCTYPE r [<!ENTITY a "aaaa">]><report name="&a;"/>', "declares the entity"),
        (b"<report>" + b"<group>" * 100_000, "nests deeper"),
        (b'<report name="' + b"x" * 6_000_000, "longer than the limit"),
        (b'<report><counter type="LINE" missed="-1" covered="0"/></report>', "line 1, column"),
        (b'<report name="empty"/>', "lists no class"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_get_one_line_that_says_what_they_are(project, content, expected):
    (line,) = project.error("import", project.write("input", content)).splitlines()
    assert expected in line
    assert not (project.path / ".protocov").exists()
