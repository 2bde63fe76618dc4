import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.replays import record, script_of
from tests.support.scripts import run_body, store


def ago(**time):
    return datetime.now(UTC) - timedelta(**time)


def listed(response):
    assert response.status_code == 200
    return re.findall(r'class="title" href="/admin/runs/(\w+)"', response.text)


@pytest.fixture
def failed(host, web_server):
    """A run that failed on a reply without `items`, of a tool that has been mended since."""
    reply = f"JSON.parse(http.get('{web_server.on('/orders', {'orders': ['<b>7</b>']})}').body)"
    tool = store(host, script_of(f"return {reply}.items[0]"), "orders")
    run = host.run("orders", source="rest")
    host.tools.save(
        tool.spec.changed(script=script_of(f"return {reply}.orders[0]")), author="ada", tool_id=tool.id
    )
    return run


def test_a_failed_run_is_found_replayed_and_kept_as_a_test(panel, host, failed, web_server):
    host.run("orders", source="rest")
    page = panel.open("/admin/runs")
    expect(page.get_by_role("img", name="Errors in the last 24 hours: 1 (50.0%)")).to_be_visible()
    page.get_by_text("Figures, as a table").click()
    panel.check_quality()

    page.get_by_label("Status").select_option("Failed")
    runs = page.get_by_role("group", name="Runs").get_by_role("link")
    expect(runs).to_have_count(1)
    runs.click()
    expect(page.locator(".run-error")).to_contain_text("Cannot read properties of undefined")

    page.get_by_role("button", name="Replay").click()
    expect(page.locator("[data-difference=error] .removed")).to_contain_text("TypeError")
    expect(page.locator("[data-difference=output] .added")).to_have_text('+"<b>7</b>"')
    assert len(web_server.requests) == 2
    panel.check_quality()

    page.get_by_role("link", name="Open this replay").click()
    page.get_by_role("button", name="Save as test").click()
    page.get_by_label("Name").fill("Reads orders")
    page.get_by_role("button", name="Save the test").click()
    expect(page.get_by_text("Saved as the test “Reads orders”. Version 2 passes it.")).to_be_visible()


def test_keeping_a_run_that_the_current_version_does_not_repeat_says_so(client, failed):
    client.post(f"/admin/runs/{failed.id}/test")
    assert "Version 2 fails it" in client.get(f"/admin/runs/{failed.id}").text


def test_the_list_is_filtered_and_paged(client, host):
    tool = store(host, script_of(""), "orders")
    old = record(host, ago(days=3), tool.id, "mcp", "returned_error")
    others = [record(host, ago(minutes=60 - number), tool.id + 1) for number in range(50)]
    for query in (
        "tool=orders",
        "source=mcp",
        "outcome=returned_error",
        f"until={ago(days=1):%Y-%m-%dT%H:%M}",
    ):
        assert listed(client.get(f"/admin/runs?{query}")) == [old]
    first = client.get("/admin/runs?tool=&outcome=&since=")
    assert listed(first) == others[::-1]
    assert listed(client.get(re.search(r'rel="next" href="([^"]+)"', first.text)[1])) == [old]


def test_part_of_a_name_offers_the_tools_that_match(client, host):
    store(host, script_of(""), "orders")
    assert 'href="/admin/runs?tool=orders"' in client.get("/admin/runs?tool=ORD").text
    assert "No tool has that name" in client.get("/admin/runs?tool=%00zzz").text


def test_empty_lists_and_bad_addresses_explain_themselves(client):
    assert "No runs yet" in client.get("/admin/runs?window=x").text
    assert "No run matches" in client.get("/admin/runs?source=cli&since=1970-01-01T00:00").text
    half_typed = client.get("/admin/runs?since=0202-01-01T00:00").text
    assert "since: the year must be from 1970 to 3999" in half_typed
    assert 'value="0202-01-01T00:00"' in half_typed
    assert "Check the filters: since" in client.get("/admin/runs?since=yesterday").text
    assert client.get("/admin/runs/%00").status_code == 404


def test_a_run_whose_tool_is_not_stored_is_shown_but_not_replayed(client, host, failed):
    host.tools.delete(host.tools.get("orders").id)
    for run in (failed, run_body(host, "return 1")):
        page = client.get(f"/admin/runs/{run.id}")
        assert (page.status_code, "Replay" in page.text) == (200, False)
        assert client.post(f"/admin/runs/{run.id}/replay").status_code == 404


def test_a_read_only_account_sees_runs_but_cannot_replay_or_keep_them(reader, failed):
    assert listed(reader.get("/admin/runs?tool=orders")) == [failed.id]
    assert "Save as test" not in reader.get(f"/admin/runs/{failed.id}").text
    for action in ("replay", "test"):
        assert reader.post(f"/admin/runs/{failed.id}/{action}").status_code == 403


def test_every_source_of_a_run_or_a_conversation_has_a_name(client):
    for path in ("/admin/runs", "/admin/conversations?source=cli"):
        page = client.get(path).text
        assert ">CLI</option>" in page
        assert "></option>" not in page
