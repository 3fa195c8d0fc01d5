"""A real Maven build of several modules, in Java and Kotlin, with today's protoc and JaCoCo."""

import re
import shutil
import zipfile

import pytest
from dashboard_support import Dashboard

from protocov.analytics.store.reader import read_run
from stored_runs import failures, gaps
from support import Project, table

pytestmark = pytest.mark.xdist_group("maven")
CONVERT = "service/src/main/java/lending/Convert.java"
SOURCES = ("kinds/src/main/java/app/Calls.java", "kinds/src/main/kotlin/Dsl.kt")


@pytest.fixture(scope="module")
def report(lending):
    lending.cli("import", "-o", "run")
    return lending.report("run")


@pytest.fixture
def copy(lending, report, tmp_path):
    return Project(shutil.copytree(lending.path, tmp_path / "copy"))


@pytest.mark.parametrize("path", SOURCES)
def test_each_line_has_the_sites_that_its_comment_names(lending, report, path):
    lines = enumerate((lending.path / path).read_text().splitlines(), 1)
    expected = {(at, site) for at, line in lines for site in re.findall(r"(?:write|read) \w+\.\w+[!?]?", line)}
    signs = {True: "", False: "!", None: "?"}
    found = (each for each in report["sites"] if each["file"] == path)
    assert {
        (e["line"], f"{e['operation']} {e['message'][5:]}.{e['field']}{signs[e['ran']]}") for e in found
    } == expected


def test_a_lambda_is_credited_to_the_method_that_holds_it(report):
    functions = {(each["field"], each["function"]) for each in report["sites"] if each["operation"] == "read"}
    assert {("quantity", "Calls.referenced"), ("gift", "Calls.deferred"), ("cents", "Calls.deferred")} <= functions
    assert {("sku", "DslKt.read"), ("history", "DslKt.later")} <= functions


def test_no_fact_is_inferred_and_tests_are_told_from_the_application(report):
    fields = {each["field"]: each for each in report["fields"] if each["message"] == "shop.Order"}
    assert not any(each["inferred"] or each["name_inferred"] for each in report["fields"])
    # `equals` ran every getter, the DSL fetched the tags to add one, and the note was only cleared.
    assert [fields[name]["read_by"] for name in ("cents", "receipt", "status", "tags")] == [
        "application",
        "tests",
        None,
        None,
    ]
    assert fields["note"]["written"] is False
    assert not [each for each in report["sites"] if "Test" in each["file"]]


def test_the_example_has_the_faults_that_its_readme_names(lending, report):
    found = [
        each for each in gaps(lending, "run") if each["name"].startswith("lending.v1.") and each["kind"] != "message"
    ]
    assert [(each["name"][11:], each["function"], each["counterpart"]) for each in found] == [
        ("LoanProto.renewals", "Convert.toProto", "renewals"),
        ("LoanProto.notes", "Convert.toProto", None),
        ("LoanId.isbn", "LoanService.giveBack", None),
        ("Loans.GiveBack", None, None),
        ("LoanProto.renewals", None, None),
        ("LoanProto.notes", None, None),
    ]
    assert found[0]["sites"] == [{"file": CONVERT, "line": 7}]
    assert [(each["method"], each["called"], each["handled"]) for each in report["rpcs"]] == [
        ("Borrow", True, True),
        ("GiveBack", False, False),
    ]


def test_a_kotlin_converter_is_judged_by_the_same_rule(lending, report):
    assert ("DslKt.toProto", "gift") in [(each["function"], each["counterpart"]) for each in gaps(lending, "run")]


def test_the_tables_stay_jacocos_own(lending, report):
    ours = {(each["package"], each["class"]): each["counters"] for each in report["classes"]}
    rows = [
        row
        for module in ("kinds", "service")
        for row in table(lending.path / module / "target/site/jacoco/jacoco.csv", ",")
    ]
    named = [row for row in rows if "{" not in row["CLASS"]]
    assert len(named) > 20
    for row in named:
        for name, counter in ours[row["PACKAGE"], row["CLASS"]].items():
            if name != "class":
                assert counter == {side: int(row[f"{name}_{side}".upper()]) for side in counter}


def test_each_builder_method_lists_its_callers_whether_or_not_the_report_has_it(lending, report):
    calls = {(each["class"], each["display"]): each for each in report["calls"]}
    states = [
        calls["LoanProto.Builder", name]["called"] for name in ("setDays(int)", "addNotes(String)", "clearDays()")
    ]
    assert states == ["ran", "unreached", "never"]
    assert [
        (each["file"], each["line"]) for each in calls["Shop.Order.Builder", "putFees(String, int)"]["callers"]
    ] == [
        (SOURCES[0], 17),
        (SOURCES[1], 14),
    ]
    shown = lending.cli("report", "run", "--class", "*.LoanProto.Builder").stdout
    assert re.search(r"addNotes\(String\) +only from lines that did not run +Convert.java:13", shown)


def test_the_dashboard_leads_from_a_method_to_its_callers_and_shows_sites_beside_lines(lending, report):
    dashboard = Dashboard(lending, read_run(lending.path / "run"))
    assert f"/source/{CONVERT}" in dashboard.open("/messages/lending.v1.LoanProto").html
    assert "Calls.java:17" in dashboard.open("/code/shop/Shop.Order.Builder").html
    source = dashboard.open(f"/source/{CONVERT}").html
    assert "notes" in source and "branch" in source
    assert dashboard.open("/source").html.count("Convert.java<") == 1


def test_audit_needs_no_report_and_works_from_a_module_or_on_a_jar(copy):
    shutil.rmtree(copy.path / "service/target/site")
    assert "not written here, though lending.Loan has renewals" in copy.cli("audit").stdout
    assert {each["ran"] for each in copy.report()["sites"]} == {None}
    with zipfile.ZipFile(copy.path / "all.jar", "w") as jar:
        for top in (copy.path / module / "target/classes" for module in ("schema", "service")):
            for each in top.rglob("*.class"):
                jar.write(each, each.relative_to(top))
    assert "Convert.java:7" in copy.cli("audit", "--classes", "all.jar").stdout
    assert "Convert.java:7" in copy.shell("protocov", "audit", cwd="service").stdout


def test_a_baseline_fails_on_a_converter_that_newly_forgets_a_field(copy):
    for command in ("audit", "import"):
        copy.cli(command)
        copy.cli("check", "--update-baseline", "b.txt")
        copy.cli("check", "--baseline", "b.txt")
        lines = (copy.path / "b.txt").read_text().splitlines(keepends=True)
        copy.write("less.txt", "".join(each for each in lines if not ("forgotten" in each and "renewals" in each)))
        assert [
            "renewals in Convert.toProto is missing" in each for each in failures(copy, "--baseline", "less.txt")
        ] == [True]
    copy.cli("audit")
    assert "only `import` can show" in copy.error("check", "--baseline", "b.txt")


def test_classes_that_the_report_did_not_measure_are_named_and_pass_no_gate(copy):
    copy.cli("check", "run", "--update-baseline", "b.txt")
    copy.write(CONVERT, "// One more line.\n" * 3 + (copy.path / CONVERT).read_text())
    copy.shell("mvn", "--batch-mode", "--quiet", "--offline", "compile", "-pl", "schema,service")
    assert "Convert.class is not the class that the report measured" in copy.cli("import").stderr
    assert {each["ran"] for each in copy.report()["sites"] if each["file"] == CONVERT} == {None}
    assert copy.report()["run"]["partial"]
    copy.cli("check", "--baseline", "b.txt", status=2)


def test_a_project_without_reports_or_classes_is_told_what_to_run(project):
    assert "no Maven, Gradle or Go project" in project.error("import")
    project.write("build.gradle.kts", "")
    assert "gradle test jacocoTestReport" in project.error("import")
    assert "gradle testClasses" in project.error("audit")


def test_gradles_folders_are_found_too(lending, report, project):
    project.write("settings.gradle", "")
    moves = {
        "target/classes": "build/classes/java/main",
        "target/test-classes": "build/classes/java/test",
        "target/site/jacoco": "build/reports/jacoco/test",
        "src": "src",
    }
    for module in ("schema", "service", "kinds"):
        for old, new in moves.items():
            if (lending.path / module / old).exists():
                shutil.copytree(lending.path / module / old, project.path / module / new)
    project.cli("import")
    assert project.report()["sites"] == report["sites"]


def test_without_classes_what_kotlins_dsl_fetches_is_not_the_applications_read(lending, report):
    lending.cli("import", "kinds/target/site/jacoco/jacoco.xml", "--schema", "kinds/src/main/protobuf", "-o", "alone")
    assert {each["read_by"] for each in lending.report("alone")["fields"] if each["field"] in ("tags", "fees")} == {
        "inferred"
    }


def test_two_modules_with_one_name_for_a_class_each_keep_their_own_source_and_coverage(copy):
    shutil.copytree(copy.path / "service", copy.path / "twin", ignore=shutil.ignore_patterns("target"))
    copy.write("twin/pom.xml", (copy.path / "twin/pom.xml").read_text().replace(">service<", ">twin<"))
    copy.write("pom.xml", (copy.path / "pom.xml").read_text().replace(">kinds<", ">twin<"))
    twin = CONVERT.replace("service", "twin")
    copy.write(
        twin,
        "// The twin.\n" * 20 + (copy.path / CONVERT).read_text().replace("loan.notes()", 'java.util.List.of("n")'),
    )
    copy.shell(
        "mvn", "--batch-mode", "--quiet", "--offline", "test", "-Dmaven.test.failure.ignore", "-pl", "schema,twin"
    )
    assert "skipped" not in copy.cli("import", "-o", "both").stderr
    notes = [each for each in copy.report("both")["sites"] if (each["field"], each["operation"]) == ("notes", "write")]
    assert [(each["file"], each["line"], each["ran"]) for each in notes] == [(CONVERT, 13, False), (twin, 33, True)]
    packages = (
        (name, (copy.path / name / "target/site/jacoco/jacoco.xml").read_text()) for name in ("service", "twin")
    )
    groups = (
        f'<group name="m-{at}">{re.search("<package.*</package>", text)[0]}</group>'
        for at, (_, text) in enumerate(packages)
    )
    copy.write("grouped.xml", f'<report name="all">{"".join(groups)}</report>')
    copy.cli("import", "grouped.xml", "--source", ".", "-o", "grouped")
    for run in ("both", "grouped"):
        files = (each for each in read_run(copy.path / run).files if each.path == "lending/Convert.java")
        first_lines = {"The twin" in each.text.text(): each.classes[0].methods[0].line for each in files}
        assert first_lines == {False: 6, True: 26}


def test_a_module_without_classes_is_named_and_a_baseline_that_knows_it_refuses(copy):
    assert "Not read" not in copy.cli("audit").stderr
    copy.cli("check", "--update-baseline", "known.txt")
    shutil.rmtree(copy.path / "service/target/classes")
    shutil.rmtree(copy.path / "service/target/test-classes")
    audit = copy.cli("audit")
    assert "Not read, for lack of compiled classes: service/." in audit.stderr
    assert "Not read" not in audit.stdout
    assert f"did not look at {CONVERT}" in copy.cli("check", "--baseline", "known.txt", status=2).stderr
