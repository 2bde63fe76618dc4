"""Progress, cancellation and the Origin check, in plain HTTP."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import ECHO, new_key
from tests.support.oauth_client import ACCEPT
from tests.support.scripts import store
from tests.support.waiting import wait_until
from toolhost.errors import InvalidError
from toolhost.settings import Settings
from toolhost.web.app import create_app
from toolhost.web.mcp.access import is_allowed_origin

STEPS = """function invoke() {
  chain.streamCustomRaw("One"); chain.streamCustomRaw("x".repeat(2000) + "Two"); return "Done"
}"""


@pytest.fixture
def post(app, host):
    key = new_key(host).key

    def send(method, headers=None, to=app, url="/mcp", **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        if not method.startswith("notifications/"):
            message["id"] = 1
        headers = ACCEPT | {"Authorization": f"Bearer {key}"} | (headers or {})
        return to.test_client().post(url, json=message, headers=headers)

    return send


def messages_of(stream):
    return [json.loads(line[6:]) for line in stream.text.splitlines() if line.startswith("data: ")]


def test_progress_comes_before_the_result_and_only_if_asked_for(host, post):
    store(host, STEPS)
    *steps, last = messages_of(post("tools/call", name="probe", _meta={"progressToken": 0}))
    assert [step["params"] for step in steps] == [
        {"progressToken": 0, "progress": 1, "message": "One"},
        {"progressToken": 0, "progress": 2, "message": "x" * 997 + "Two"},
    ]
    assert post("tools/call", name="probe").json == last
    assert (
        post("tools/call", {"Accept": "application/json"}, name="probe", _meta={"progressToken": 0}).json
        == last
    )


def test_a_cancellation_at_any_node_ends_that_clients_call_and_no_other(host, post, web_server):
    url = web_server.on("/begun", "")
    store(host, f"function invoke() {{ http.get('{url}'); sleep(25000) }}")
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    first, second = (
        {"Mcp-Session-Id": post("initialize", **hello).headers["Mcp-Session-Id"]} for _ in range(2)
    )
    other_node, other_key = create_app(host), {"Authorization": f"Bearer {new_key(host).key}"}

    post("notifications/cancelled", second, requestId=1)
    with ThreadPoolExecutor(2) as threads:
        calls = [threads.submit(post, "tools/call", session, name="probe") for session in (second, first)]
        wait_until(lambda: len(web_server.requests) == 2)
        post("notifications/cancelled", second | other_key, requestId=1)
        post("notifications/cancelled", second, requestId=2)
        assert post("notifications/cancelled", first, to=other_node, requestId=1).status_code == 202
        assert messages_of(calls[1].result())[0]["result"]["isError"] and not calls[0].done()
        post("notifications/cancelled", second, requestId=1)
    assert [run.error_kind for run in host.history.search().items] == ["stopped"] * 2


@pytest.mark.parametrize(
    ("origin", "is_allowed"),
    [
        ("https://tools.example", True),
        ("https://app.example", True),
        ("http://localhost:6274", True),
        ("chrome-extension://abcdef", True),
        ("http://tools.example", False),
        ("https://tools.example:8443", False),
        ("https://tools.example.other.example", False),
        ("http://localhost.other.example", False),
        ("null", False),
    ],
)
def test_which_origins_are_allowed(origin, is_allowed):
    assert is_allowed_origin(origin, ["https://tools.example/toolhost", "https://App.example/"]) == is_allowed
    assert is_allowed_origin(origin, ["*"])


def test_a_page_of_another_origin_runs_nothing_until_it_is_listed(host, post):
    store(host, ECHO)
    page = {"Origin": "http://app.example", "Host": "app.example"}
    refused = post("tools/call", page, name="probe")
    assert refused.status_code == 403 and "TOOLHOST_MCP_ORIGINS" in refused.text
    assert host.history.search().items == []
    host.settings.mcp_origins = ("http://app.example",)
    assert post("tools/call", page, name="probe").status_code == 200
    with pytest.raises(InvalidError, match="must be origins"):
        Settings.load(mcp_origins="app.example")


def test_cancelling_run_code_ends_the_tools_that_it_called(host, post, web_server):
    store(host, f"function invoke() {{ http.get('{web_server.on('/begun', '')}'); sleep(25000) }}")
    code = {"code": "await tools.probe({})"}
    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(post, "tools/call", url="/mcp?mode=code", name="run_code", arguments=code)
        wait_until(lambda: web_server.requests)
        post("notifications/cancelled", requestId=1)
        assert messages_of(call.result())[0]["result"]["isError"]
    wait_until(lambda: [run.error_kind for run in host.history.search().items] == ["stopped"] * 2)
