"""A long id keeps its digits on every way into and out of a script."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.api import *  # noqa: F403
from tests.support.api import ECHO, ok
from tests.support.model_servers import call
from tests.support.panel_client import signed_in_client
from tests.support.personas import store_persona
from tests.support.replays import replay_body
from tests.support.scripts import cli, output_of, run_body, store

ID = 1234567890123456789
OWNER = {"name": "owner", "type": "struct", "fields": [{"name": "id", "type": "integer"}]}
PARAMS = {"id": ID, "owner": {"id": -ID}, "more": [ID + 1]}


@pytest.fixture
def echo(host):
    fields = [{"name": "id", "type": "integer"}, OWNER, {"name": "more", "type": "json"}]
    return store(host, ECHO, parameters=fields, returns={"type": "struct", "fields": fields})


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.lists(st.integers(-(10**40), 10**40) | st.integers(2**53 - 2, 2**53 + 4) | st.just(10**21)))
def test_any_integer_passes_through_a_script_and_its_storage(host, numbers):
    body = """storage.set("ids", params.ids);
        const kept = storage.get("ids");
        const same = kept.every((id, n) => id === params.ids[n]);
        return [kept, kept.map(String), JSON.stringify(params.ids), same]"""
    compact = json.dumps(numbers, separators=(",", ":"))
    output = output_of(host, body, {"ids": numbers})
    assert repr(output) == repr([numbers, [str(number) for number in numbers], compact, True])


def test_a_large_number_that_a_script_stored_stays_a_number(host):
    assert output_of(host, "storage.set('ns', 1.7e18); return storage.get('ns') / 1e9") == 1_700_000_000


def test_stringify_keeps_its_replacers(host):
    body = """const quoted = (key, value) => (typeof value === "bigint" ? `${value}` : value);
        return [JSON.stringify(params, quoted), JSON.stringify(params, ["id"], 1)]"""
    assert output_of(host, body, {"id": ID, "b": 1}) == [f'{{"id":"{ID}","b":1}}', f'{{\n "id": {ID}\n}}']


def test_a_bigint_is_sent_recorded_and_replayed_with_its_digits(host, web_server):
    web_server.on("*", {})
    body = f"http.post('{web_server.url}', {{ body: {{ id: params.id }} }}); return params.id + 1n"
    run = run_body(host, body, {"id": ID})
    kept = host.runs.get(run.id)
    assert (web_server.requests[0].json, kept.recording.params, kept.output) == (
        {"id": ID},
        {"id": ID},
        ID + 1,
    )
    assert replay_body(host, run, body).matches
    assert not replay_body(host, run, body.replace("+ 1n", "+ 2n")).matches


@pytest.mark.slow
def test_python_rest_mcp_and_the_command_line(host, api, echo):
    assert host.run("probe", PARAMS).output == PARAMS
    assert ok(api.post("/tools/probe/run", json={"params": PARAMS}))["output"] == PARAMS
    message = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "probe", "arguments": PARAMS},
    }
    accept = {"Accept": "application/json, text/event-stream"}
    result = ok(api.post("http://127.0.0.1/mcp", json=message, headers=accept))["result"]
    assert result["structuredContent"] == json.loads(result["content"][0]["text"]) == PARAMS
    assert json.loads(cli("run", "probe", "--params", json.dumps(PARAMS)).stdout) == PARAMS


def test_a_personas_call_and_the_pages_that_show_it(host, app, model, echo):
    store_persona(host, tools=["probe"])
    model.will(call("probe", **PARAMS), "Done")
    reply = host.chat("Helper", "Go")
    assert json.loads(model.results()[0]) == PARAMS
    client = signed_in_client(app)
    for path in (
        f"runs/{reply.tool_executions[0].id}",
        f"conversations/show?conversation_id={reply.conversation_id}",
    ):
        assert str(ID + 1) in client.get(f"/admin/{path}").text
