"""Reports that are old, edited or from a changing schema."""

import re

import pytest

from support import FIXTURES, PARCEL

REPORT = (PARCEL / "a.xml").read_text()
TILL = FIXTURES / "till"


def without_file_names(text):
    return re.sub(r' sourcefilename="[^"]*"', "", text)


def shown(project, text):
    warnings = project.cli("import", project.write("report.xml", text)).stderr
    report = project.report()
    return (
        report["totals"],
        sorted((each["class"], each["display"], each["file"]) for each in report["methods"]),
        warnings,
    )


@pytest.mark.parametrize("text", [REPORT, (PARCEL / "grouped.xml").read_text()], ids=["flat", "grouped"])
def test_classes_that_name_no_source_file_are_put_into_theirs(project, text):
    totals, methods, warnings = shown(project, without_file_names(text))
    assert (totals, methods) == shown(project, text)[:2]
    assert "differ" not in warnings


def test_a_class_need_not_be_named_like_its_file(project):
    text = (TILL / "jacoco.xml").read_text().replace("Checkout.java", "Sales.kt")
    assert shown(project, without_file_names(text))[:2] == shown(project, text)[:2]


def test_a_class_without_debug_information_stands_beside_the_files(project):
    text = re.sub(r'<sourcefile name="Checkout.java">.*?</sourcefile>', "", (TILL / "jacoco.xml").read_text())
    _, methods, warnings = shown(project, without_file_names(text))
    assert {file for _, _, file in methods} == {"till/TillProtos.java", "till/CheckoutTest.java", "till/Checkout.class"}
    assert "differ" not in warnings


def test_totals_that_differ_from_the_reports_own_are_pointed_out(project):
    text = (TILL / "jacoco.xml").read_text()
    for element in ('<class name="till/Checkout" .*?</class>', '<sourcefile name="Checkout.java">.*?</sourcefile>'):
        text = re.sub(element, "", text)
    _, _, warnings = shown(project, text)
    assert "method 21 of 85 stated, 20 of 82 summed" in warnings


def test_a_getter_that_only_equals_ran_does_not_close_a_new_field(project):
    """Before `refunded` was added, the report had none of its methods."""
    text, schema = (TILL / "jacoco.xml").read_text(), (TILL / "till.proto").read_text()
    project.write("old/till.proto", schema.replace("bool refunded = 4;", ""))
    project.write("old.xml", re.sub(r'<method name="\w+Refunded".*?</method>', "", text))
    project.cli("import", "old.xml", "--schema", "old")
    project.cli("check", "--update-baseline", "baseline.txt")
    project.cli("check", "--baseline", "baseline.txt")

    project.cli("import", TILL / "jacoco.xml", "--schema", TILL / "till.proto")
    assert project.fields("read") >= {"Receipt.refunded"}
    verdict = project.cli("check", "--baseline", "baseline.txt", status=1).output
    assert "till.Receipt.refunded" in verdict
    assert "discount" not in verdict


def till_fields(project, report):
    project.write("changed.xml", report)
    project.cli("import", "changed.xml", "--schema", TILL / "till.proto")
    return project.report()["fields"]


def test_classes_that_were_moved_to_another_package_are_still_the_schemas(project):
    report = (TILL / "jacoco.xml").read_text()
    moved = re.sub(r'(?<=["L])till(?=[/"])', "com/till", report).replace("TillProtos", "TillProto")
    assert till_fields(project, moved) == till_fields(project, report) != []


def test_a_hand_written_class_with_a_messages_name_is_not_the_message(project):
    report = (TILL / "jacoco.xml").read_text()
    counter = '<counter type="METHOD" missed="0" covered="1"/>'
    method = f'<method name="setDiscount" desc="(I)V" line="3">{counter}</method>'
    namesake = f'<class name="till/Receipt$Builder" sourcefilename="Receipt.java">{method}{counter}</class>'
    expected = till_fields(project, report)
    project.write("till.proto", (TILL / "till.proto").read_text() + "option java_multiple_files = true;")
    project.write("both.xml", report.replace("<sourcefile", namesake + "<sourcefile", 1))
    project.cli("import", "both.xml", "--schema", "till.proto")
    assert project.report()["fields"] == expected
