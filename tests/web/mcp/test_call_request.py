"""A call that skips the SDK's transport gets the answer that the SDK would give."""

import json

import pytest
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from tests.support.api import new_key
from tests.support.oauth_client import ACCEPT
from tests.support.scripts import store
from toolhost.web.mcp.call_request import CallRequest

VERSIONS = [None, *HANDSHAKE_PROTOCOL_VERSIONS, *MODERN_PROTOCOL_VERSIONS]
SCRIPT = "function invoke({ value }) { if (value === 'throw') throw new Error('Né'); return value }"
VALUES = [{"a": None, "b": ["é😀", 1.5e300]}, [], "text", None, "throw"]


def call_in(version, name="probe", **params):
    headers = {"accept": ACCEPT["Accept"], "content-type": "application/json"}
    if version:
        headers["mcp-protocol-version"] = version
    if version in MODERN_PROTOCOL_VERSIONS:
        headers |= {"mcp-method": "tools/call", "mcp-name": name}
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    return headers, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, **params}}


@pytest.fixture
def both_ways(app, host, monkeypatch):
    store(host, SCRIPT, parameters=[{"name": "value", "type": "json"}])
    key = {"Authorization": f"Bearer {new_key(host).key}"}

    def post(headers, message):
        response = app.test_client().post("/mcp", data=json.dumps(message), headers=headers | key)
        return response.status_code, response.mimetype, response.get_json(silent=True) or response.data

    def answers(headers, message):
        with monkeypatch.context() as patch:
            patch.setattr(CallRequest, "read", lambda _headers, _body: None)
            by_the_sdk = post(headers, message)
        return post(headers, message), by_the_sdk

    return answers


def test_a_well_formed_call_is_answered_alike(both_ways):
    for version in VERSIONS:
        calls = [call_in(version, arguments={"value": value}) for value in VALUES]
        for headers, message in (*calls, call_in(version), call_in(version, "missing")):
            assert CallRequest.read(headers, json.dumps(message).encode())
            ours, the_sdks = both_ways(headers, message)
            assert ours == the_sdks


def test_nothing_is_admitted_that_the_sdk_refuses(both_ways):
    header_changes = [
        {"accept": "text/event-stream"},
        {"content-type": "text/plain"},
        {"content-type": "application/json-seq"},
        {"mcp-protocol-version": "2099-01-01"},
        {"mcp-protocol-version": ""},
        {"mcp-name": "other"},
        {"mcp-method": "tools/list"},
    ]
    message_changes = [{"id": None}, {"id": True}, {"id": 1.5}, {"jsonrpc": "1.0"}, {"params": None}]
    params_changes = [{"name": 1}, {"arguments": []}, {"_meta": 1}, {"_meta": {"progressToken": []}}]
    for version in (HANDSHAKE_PROTOCOL_VERSIONS[-1], *MODERN_PROTOCOL_VERSIONS):
        headers, message = call_in(version)
        for odd in (
            *((headers | change, message) for change in header_changes),
            *((headers, message | change) for change in message_changes),
            *((headers, message | {"params": message["params"] | change}) for change in params_changes),
            (headers, [message]),
        ):
            ours, the_sdks = both_ways(*odd)
            assert ours == the_sdks, odd
