"""Plain JSON-RPC, as Discourse's client sends it."""

import base64
import random
import uuid
from io import BytesIO

import jsonschema
import pytest
from PIL import Image

from tests.support.api import ECHO, ok
from tests.support.scripts import output_of, store

URL = "http://127.0.0.1/mcp"
ACCEPT = {"Accept": "application/json, text/event-stream"}


def ask(client, method, headers=None, **params):
    message = {"jsonrpc": "2.0", "id": str(uuid.uuid4()), "method": method, "params": params}
    answer = ok(client.post(URL, json=message, headers=ACCEPT | (headers or {})))
    assert answer["id"] == message["id"]
    return answer.get("result") or answer


@pytest.mark.parametrize("version", ["2025-03-26", "2025-11-25"])
def test_the_offered_version_is_echoed_and_works(host, api, version):
    store(host, ECHO, parameters=[{"name": "id", "type": "string"}])
    about = {"name": "Discourse AI", "version": "1"}
    hello = ask(api, "initialize", protocolVersion=version, capabilities={}, clientInfo=about)
    assert hello["protocolVersion"] == version and "tools" in hello["capabilities"]
    headers = {"MCP-Protocol-Version": version, "Host": "tools.example.com"}
    ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert api.post(URL, json=ready, headers=ACCEPT | headers).status_code == 202
    listing = ask(api, "tools/list", headers)
    assert [tool["title"] for tool in listing["tools"]] == ["probe"] and "nextCursor" not in listing
    result = ask(api, "tools/call", headers, name="probe", arguments={"id": 1234567890123456789})
    assert result["content"] == [{"type": "text", "text": '{"id":"1234567890123456789"}'}]


def test_discovery_offers_the_newest_version(api):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "server/discover"}
    assert "2026-07-28" in ask(api, "server/discover", headers, _meta=meta)["supportedVersions"]


def test_there_is_no_stream_to_listen_to_and_garbage_is_refused(api):
    assert api.get(URL, headers=ACCEPT).status_code == 405
    garbage = api.post(URL, content=b"{", headers=ACCEPT | {"Content-Type": "application/json"})
    assert (garbage.status_code, garbage.json()["error"]["code"]) == (400, -32700)


def test_a_key_sees_and_calls_only_its_tools(host, client_with):
    store(host, ECHO, "guarded", requires_approval=True)
    narrow = client_with(tools=["guarded"])
    missing = ask(narrow, "tools/call", name="probe")["error"]
    store(host, ECHO)
    assert [tool["name"] for tool in ask(narrow, "tools/list")["tools"]] == ["guarded"]
    assert ask(narrow, "tools/call", name="probe")["error"] == missing
    assert ask(narrow, "tools/call", name="guarded")["isError"] is False


def test_a_long_name_is_listed_and_called_by_its_alias(host, api):
    store(host, ECHO, "t" * 80)
    (tool,) = ask(api, "tools/list")["tools"]
    assert len(tool["name"]) <= 64
    assert ask(api, "tools/call", name=tool["name"])["structuredContent"] == {}


NODE = {"type": "struct", "struct": "Node"}


@pytest.mark.parametrize(
    ("returns", "value", "structured"),
    [
        (NODE, "{next: {}}", {"next": {}}),
        ({"type": "array", "item_type": NODE}, "[{next: {}}]", {"result": [{"next": {}}]}),
        ({"type": "json"}, "{a: 1}", {"result": {"a": 1}}),
        (None, "{a: 1}", {"a": 1}),
        (None, "undefined", {"result": None}),
    ],
)
def test_structured_content_is_an_object_that_fits_the_schema(host, api, returns, value, structured):
    structs = [{"name": "Node", "fields": [{"name": "next", **NODE}]}]
    store(host, f"function invoke() {{ return {value} }}", returns=returns, structs=structs)
    (tool,) = ask(api, "tools/list")["tools"]
    assert ask(api, "tools/call", name="probe")["structuredContent"] == structured
    jsonschema.validate(structured, tool["outputSchema"] if returns else {"type": "object"})


def test_images_in_custom_raw_are_attached_while_they_fit_a_response(host, api):
    def uploaded_noise(seed):
        data = BytesIO()
        Image.frombytes("RGB", (800, 800), random.Random(seed).randbytes(800 * 800 * 3)).save(data, "PNG")
        params = {"data": base64.b64encode(data.getvalue()).decode()}
        return output_of(host, "return upload.create('noise.png', params.data).short_url", params)

    raw = f"![a]({uploaded_noise(1)}) ![b]({uploaded_noise(2)}) ![gone](upload://abc.png)"
    store(host, f"function invoke() {{ chain.setCustomRaw('{raw}') }}")
    content = ask(api, "tools/call", name="probe")["content"]
    assert [item["type"] for item in content] == ["text", "text", "image", "text"]
    assert content[1]["text"] == raw and "too large" in content[3]["text"]


def test_annotations_come_from_a_tools_settings(host, client_with):
    store(host, ECHO, "plain", parallel_safe=True)
    store(host, ECHO, "reads", read_only=True, grants=["forum_admin"])
    store(host, ECHO, "refunds", requires_approval=True)
    listed = ask(client_with(tools=["*", "reads", "refunds"]), "tools/list")["tools"]
    assert {tool["name"]: tool["annotations"] for tool in listed} == {
        "plain": {"readOnlyHint": False},
        "reads": {"readOnlyHint": True, "destructiveHint": False},
        "refunds": {"readOnlyHint": False, "destructiveHint": True},
    }
