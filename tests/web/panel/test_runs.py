import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.model_servers import call
from tests.support.replays import record, script_of
from tests.support.scripts import run_body, store
from tests.web.panel.persona_page import model, store_persona
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes

__all__ = ["model"]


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
    assert "Since: the year must be from 1970 to 3999" in half_typed
    assert 'value="0202-01-01T00:00"' in half_typed
    assert (
        "Check the filters. Since: must be a date and time." in client.get("/admin/runs?since=yesterday").text
    )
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


def test_the_counts_and_charts_follow_the_filters(panel, host):
    for hours, source, outcome in [(1, "rest", "ok")] * 4 + [(2, "mcp", "error"), (3, "rest", "error")]:
        record(host, ago(hours=hours), source=source, outcome=outcome)
    record(host, ago(days=3), source="mcp")
    record(host, ago(hours=1), source="bench")
    host.statistics.catch_up()
    page = panel.open("/admin/runs")
    rows, figures = page.get_by_role("group", name="Runs").get_by_role("link"), page.locator("figcaption b")

    def shows(count, errors):
        expect(rows).to_have_count(count)
        expect(figures).to_contain_text([f"{count} run", errors])

    expect(page.locator(".run-charts")).to_contain_text("Left out: 1 run from the bench")
    page.get_by_label("Status").select_option("Failed")
    shows(2, "2 (100.0%)")
    page.get_by_label("Source").select_option("mcp")
    shows(1, "1 (100.0%)")
    page.get_by_label("Status").select_option("Any")
    shows(2, "1 (50.0%)")
    page.get_by_label("Since").fill(f"{ago(days=2):%Y-%m-%dT%H:%M}")
    shows(1, "1 (100.0%)")
    page.get_by_label("Since").clear()
    page.get_by_label("Until").fill(f"{ago(days=1):%Y-%m-%dT%H:%M}")
    shows(1, "none")
    page.get_by_label("Source").select_option("cli")
    expect(page.get_by_text("No run matches")).to_be_visible()
    expect(figures).to_have_count(0)


def test_the_figures_hold_every_run_up_to_now(panel, host):
    host.statistics.catch_up()
    for _ in range(210):
        record(host, ago(seconds=1))
    expect(panel.open("/admin/runs").locator("figcaption b").first).to_have_text("210 runs")


def test_a_hook_is_marked_and_not_counted_and_a_run_links_to_its_conversation_and_key(panel, host, model):
    script = "function invoke() { throw new Error('No'); }\nfunction customSystemMessage() { return 'Hi.'; }"
    store(host, script)
    store_persona(host, tools=[{"name": "probe", "builtin": False}])
    key = host.services.keys.create(KeySpec(name="shop", scopes=Scopes()))
    model.will(call("probe"), "It failed.")
    body = {"model": "Support", "messages": [{"role": "user", "content": "Try the probe"}]}
    answer = panel.context.request.post(
        f"{panel.url}/v1/chat/completions", data=body, headers={"Authorization": f"Bearer {key.key}"}
    )
    assert answer.ok, answer.text()

    page = panel.open("/admin/runs")
    expect(page.locator("figcaption b")).to_contain_text(["1 run", "1 (100.0%)"])
    expect(page.get_by_role("row", name="Hook")).to_contain_text("OK")
    page.get_by_role("row", name="Failed").get_by_role("link", name="probe").click()
    page.get_by_role("link", name="Open the conversation").click()
    expect(page.get_by_text("It failed.")).to_be_visible()
    page.go_back()
    page.get_by_role("link", name="Key shop").click()
    expect(page).to_have_url(f"{panel.url}/admin/keys/{key.id}")
