"""The official client and Chromium, from the URL alone."""

from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from tests.support.browser import PASSWORD
from tests.support.members import add_member
from tests.support.oauth_client import OAuthClient
from tests.support.scripts import store
from tests.support.web_server import Reply

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_connects_from_the_url_alone(host, visitor, site_url, mode):
    store(host, "function invoke() { return context.caller }", name="Who am I", summary="Names the caller")
    mia, opened, url = add_member(host), SimpleQueue(), f"{site_url}/mcp"

    async def open_url(start):
        opened.put(start)

    async def use():
        auth = BrowserAuth("Desk", open_url=open_url)
        async with (
            httpx2.AsyncClient(auth=auth, timeout=120, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            before = await auth.for_server(url).get_tokens()
            assert (await auth.for_server(url).refresh()).refresh_token != before.refresh_token
            return (await client.call_tool("probe")).structured_content

    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(anyio.run, use)
        page, start = visitor.page, opened.get(timeout=60)
        page.goto(start)
        page.get_by_label("Username").fill("mia")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in", exact=True).click()
        expect(page.get_by_role("heading", name="Allow Desk to run tools as you?")).to_be_visible()
        expect(page.get_by_role("list", name="Tools")).to_contain_text("Who am I")
        visitor.check_quality()
        page.get_by_role("button", name="Allow").click()
        page.wait_for_url("**/callback?*")
        assert result.result() == {"result": mia.reference}

    visitor.open("/account/clients")
    visitor.check_quality()
    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("You have allowed no program")).to_be_visible()
    # The client's own listener is the one other host that the browser may ask.
    listener = "/".join(start.split("/")[:3])
    visitor.problems[:] = [problem for problem in visitor.problems if listener not in problem]


def test_the_panel_lists_clients(app, mia, panel):
    OAuthClient(app).connect(mia)
    page = panel.open("/admin/mcp-clients")
    panel.check_quality()
    page.get_by_role("button", name="Revoke", exact=True).click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("Nobody has allowed a client yet")).to_be_visible()


DISCOVER = """async (url) => {
  const headers = {"Content-Type": "application/json", "MCP-Protocol-Version": "2025-11-25"}
  const refused = await fetch(url, {method: "POST", headers: {...headers, Authorization: "Bearer old"}})
  const named = refused.headers.get("WWW-Authenticate").match(/resource_metadata="(.+?)"/)[1]
  const [issuer] = (await (await fetch(named, {headers})).json()).authorization_servers
  const server = await (await fetch(`${issuer}/.well-known/oauth-authorization-server`, {headers})).json()
  const body = JSON.stringify({redirect_uris: [location.href]})
  const registered = await fetch(server.registration_endpoint, {method: "POST", headers, body})
  const token = await fetch(server.token_endpoint, {method: "POST"})
  return [refused, registered, token, await fetch(url, {method: "DELETE", headers})].map((one) => one.status)
}"""


def test_a_client_in_a_page_of_another_origin_can_read_every_answer(visitor, site_url, web_server):
    with visitor.context.browser.new_context() as context:
        page = context.new_page()
        page.goto(web_server.on("/", Reply("<p>A client", headers={"Content-Type": "text/html"})))
        assert page.evaluate(DISCOVER, f"{site_url}/mcp") == [401, 201, 400, 405]
