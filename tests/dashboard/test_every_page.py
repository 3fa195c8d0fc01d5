"""Follows every link, in runs of sources that no page has heard of."""

import json

import pytest
from dashboard_support import HOSTILE, Dashboard, audited_run, built_run, go_run, tapped_run, traced_run

MENUS = {
    audited_run: "Overview, Gaps, Explore, Converters, Schema, Messages, Services, Source, Round trips, Tests, History",
    built_run: "Overview, Gaps, Explore, Schema, Messages, Code, Source, Round trips, Tests, History",
    tapped_run: "Overview, Gaps, Explore, Schema, Messages, Services, History",
    go_run: "Overview, Gaps, Explore, Schema, Messages, Code, History",
}


@pytest.mark.parametrize("make", MENUS)
def test_every_link_leads_to_a_page_where_users_text_stays_text(project, make):
    run = make()
    run.info.label = None
    run.info.command.append(HOSTILE)
    pages = Dashboard(project, run).crawl()
    assert ", ".join(pages["/overview"].menu) == MENUS[make]
    for address, page in pages.items():
        assert page.title != "Nothing to show" or address.startswith("/roundtrips"), (address, page.text)
        assert "<img" not in page.html + page.header + json.dumps(page.figures), address
        assert "`" not in page.text and "<code" not in page.text, address


def test_messages_are_counted_by_what_their_source_can_know(project):
    dashboard = Dashboard(project, traced_run(), tapped_run())
    assert dashboard.open("/messages?run=traced").rows("tfoot")[0][1:3] == ["3 of 8", "62%"]
    assert dashboard.open("/messages?run=tapped").rows("tfoot")[0][1:3] == ["7 of 8", "12%"]
    assert "Written" not in dashboard.open("/messages?run=tapped").text


def test_code_is_counted_in_its_sources_own_counter(project):
    page = Dashboard(project, go_run()).open("/code/shop/Order")
    assert page.rows("thead")[0][:3] == ["Element", "Missed blocks", "Cov."]
    assert [row[:3] for row in page.rows()] == [["SetNote()", "4 of 4", "0%"], ["SetId()", "1 of 4", "75%"]]
