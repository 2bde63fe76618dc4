import jsonschema
import pytest
import schemathesis

from tests.support.api import ECHO, ok, refusal
from tests.support.scripts import store

DESCRIPTION = "/tool-server/openapi.json"
NUMBER = [{"name": "n", "type": "integer", "required": True, "description": "A number"}]


def test_a_client_can_call_a_tool_from_its_description_alone(host, api):
    store(host, ECHO, parameters=NUMBER)
    document = ok(api.get(DESCRIPTION))
    ((path, methods),) = document["paths"].items()
    operation = methods["post"]
    assert (operation["operationId"], operation["description"]) == ("probe", "A tool under test.")
    assert operation["requestBody"]["content"]["application/json"]["schema"]["required"] == ["n"]
    result = ok(api.post(document["servers"][0]["url"] + path, json={"n": "7"}))
    assert result == {"status": "ok", "output": {"n": 7}, "custom_raw": None, "error": None}
    assert refusal(api.post(f"/tool-server{path}", json={})) == (422, "arguments")


def test_only_the_tools_that_the_key_may_run_are_described_or_run(host, api, client_with):
    store(host, ECHO, "plain")
    store(host, ECHO, "guarded", requires_approval=True)
    host.tools.set_enabled(store(host, ECHO, "off").id, False)
    assert list(ok(api.get(DESCRIPTION))["paths"]) == ["/plain"]
    assert list(ok(client_with(tools=["guarded", "off"]).get(DESCRIPTION))["paths"]) == ["/guarded"]
    assert refusal(api.post("/tool-server/guarded")) == (404, "not_found")


def test_a_recursive_struct_and_a_long_name_give_a_valid_document(host, api):
    node = {"type": "struct", "struct": "Node"}
    structs = [{"name": "Node", "fields": [{"name": "next", **node}]}]
    script, name = "function invoke(p) { return p.head }", "t" * 80
    store(host, script, name, structs=structs, parameters=[{"name": "head", **node}], returns=node)
    document = ok(api.get(DESCRIPTION))
    schemathesis.openapi.from_dict(document).validate()
    operation, arguments = document["paths"][f"/{name}"]["post"], {"head": {"next": {"next": {}}}}
    assert len(operation["operationId"]) <= 64
    result = ok(api.post(f"/tool-server/{name}", json=arguments))
    for value, part in ((arguments, operation["requestBody"]), (result, operation["responses"]["200"])):
        schema = part["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": document["components"]})


def test_descriptions_can_be_cut_for_gpt_actions(host, api):
    store(host, ECHO, description="word " * 100)
    paths = ok(api.get(DESCRIPTION, params={"description_limit": 300}))["paths"]
    assert len(paths["/probe"]["post"]["description"]) == 300


def test_a_tool_with_no_parameters_is_described_and_called_without_a_body(host, api):
    store(host, ECHO)
    assert "requestBody" not in ok(api.get(DESCRIPTION))["paths"]["/probe"]["post"]
    assert ok(api.post("/tool-server/probe"))["output"] == {}


def test_dify_finds_a_type_for_every_argument_and_may_send_null_for_those_left_out(host, api):
    node = {"type": "struct", "struct": "Node"}
    structs = [{"name": "Node", "fields": [{"name": "next", **node}]}]
    store(host, ECHO, structs=structs, parameters=[{"name": "head", **node}, {"name": "any", "type": "json"}])
    body = ok(api.get(DESCRIPTION))["paths"]["/probe"]["post"]["requestBody"]
    head, anything = body["content"]["application/json"]["schema"]["properties"].values()
    assert (head["type"], len(anything["anyOf"])) == ("object", 1)
    assert ok(api.post("/tool-server/probe", json={"head": None, "any": [1]}))["output"] == {"any": [1]}


@pytest.mark.parametrize("path", ["/api/v1/tool-server/anything", "/v1/models", "/v1/chat/completions"])
def test_a_browser_may_call_it_with_a_key_and_not_with_cookies(app, path):
    asked = {"Origin": "http://127.0.0.1:3000", "Access-Control-Request-Headers": "authorization"}
    response = app.test_client().options(path, headers=asked)
    assert (response.status_code, response.access_control_allow_origin) == (200, "*")
    assert "authorization" in response.access_control_allow_headers
    assert not response.access_control_allow_credentials
