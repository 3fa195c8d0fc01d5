"""What the static report holds. How it behaves in a browser is in test_browser.py."""

import base64
import html
import json
import re
import zlib
from urllib.parse import unquote

import pytest
from dashboard_support import Dashboard, audited_run, built_run, go_run, tapped_run, text_of

from protocov.analytics.model.lines import pack_lines
from protocov.analytics.model.packed import pack


def stored_pages(project, *options):
    report = project.cli("report", "runs", "--format", "html", *options).stdout
    pages = {}
    for path, packed, text in re.findall(r'data-path="(/[^"]*)" data-line="\d+"( data-packed)?>(.*?)</script>', report):
        drawing = json.loads(zlib.decompress(base64.b64decode(text)) if packed else text)
        pages.setdefault(html.unescape(path), "".join(drawing["parts"].values()))
    return pages


@pytest.mark.parametrize("make", [audited_run, built_run, tapped_run, go_run])
def test_it_has_the_apps_pages_and_every_link_leads_to_one(project, make):
    served = {unquote(re.split("[?#]", address)[0]) for address in Dashboard(project, make()).crawl()}
    pages = stored_pages(project)
    assert set(pages) - {"/unknown"} == {
        path for path in served if not path.startswith(("/tests", "/history", "/compare"))
    }
    for markup in pages.values():
        for link in re.findall(r'href="([^"]*)"(?! data-tests)', markup):
            assert unquote(re.split("[?#]", html.unescape(link))[1]) in pages, link


def test_a_narrowed_report_says_so_and_gives_no_verdict(project):
    Dashboard(project, built_run(ran=("set_sku", "get_sku", "clear_sku")))
    project.write("protocov.toml", 'fail_under = "80%"')
    assert "Gate failed" in text_of(stored_pages(project)["/overview"])
    narrowed = stored_pages(project, "--class", "Item.Builder")
    assert "Gate " not in text_of(narrowed["/overview"])
    assert all("narrowed to the classes that match Item.Builder" in text_of(each) for each in narrowed.values())


def test_a_narrowed_reports_source_opens_on_its_own_class(project):
    run = built_run()
    (file,) = run.files
    lines = file.text.lines()
    file.text = pack("\n".join([*lines[:12], *["pass"] * 3000, *lines[12:], *["pass"] * 3000]))
    for method in file.classes[1].methods:
        method.line += 3000
    file.line_table = pack_lines([(2, 1, 0, 0, 0)])  # as a JaCoCo report has, of the other class too
    Dashboard(project, run)
    source = stored_pages(project, "--class", "Item.Builder")["/source/gen/shop_builders.py"]
    assert "2,993 lines that this report is not about" in text_of(source)
    assert "set_sku" in source and "set_id" not in source and source.count("<tr") < 60
