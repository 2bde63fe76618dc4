"""Files and bodies, sent through the real interfaces. A refusal is an answer; a 5xx is a fault."""

import hmac
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.faults.mutations import damaged, fuzzing, mutants
from tests.support.api import ECHO
from tests.support.exports import entry_of
from tests.support.personas import store_persona
from tests.support.scripts import spec_of, store
from toolhost.automations.spec import AutomationSpec
from toolhost.forum.site import LiveForum

PARAMETERS = [
    {"name": "city", "type": "string", "description": "A city", "required": True, "enum": ["a", "b"]},
    {"name": "days", "type": "array", "item_type": "number"},
]
TOOL = entry_of(parameters=PARAMETERS, secret_contracts=[{"alias": "key"}], rag_chunk_tokens=100)
PERSONA = {
    "name": "Helper",
    "description": "Helps.",
    "system_prompt": "Help.",
    "examples": [["Hi", "Hello"]],
    "temperature": 0.5,
    "response_format": [{"key": "answer", "type": "string"}],
    "tools": [["custom-echo", {}, True], "Search"],
}
PET = {"$ref": "#/components/schemas/Pet"}
OPENAPI = {
    "openapi": "3.1.0",
    "info": {"title": "Pets"},
    "servers": [{"url": "https://{zone}.example.com/v1", "variables": {"zone": {"default": "eu"}}}],
    "security": [{"key": []}],
    "paths": {
        "/pets/{id}": {
            "parameters": [{"name": "id", "in": "path", "schema": {"type": "integer", "enum": [1, 2]}}],
            "put": {
                "operationId": "putPet",
                "summary": "Replace a pet",
                "parameters": [{"name": "tags", "in": "query", "schema": {"type": "array", "items": {}}}],
                "requestBody": {"content": {"application/json": {"schema": PET}}},
            },
        }
    },
    "components": {
        "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}},
        "schemas": {
            "Pet": {
                "required": ["name"],
                "properties": {
                    "name": {"type": ["string", "null"], "default": "Rex"},
                    "mother": {"allOf": [PET]},
                },
                "additionalProperties": {"oneOf": [{"type": "string", "format": "date-time"}, {"const": 1}]},
            }
        },
    },
}
POST = {"id": 5, "topic_id": 2, "post_number": 1, "post_type": 1, "user_id": 7, "username": "ann"}
POST |= {"raw": "@Helper hello", "category_id": 3, "topic_archetype": "regular"}
CHAT = {
    "message": {"id": 5, "message": "@Helper hello", "user": {"id": 7, "username": "ann"}},
    "channel": {"id": 2, "chatable_type": "Category", "chatable_id": 3},
}


def _bodies(document, *words):
    encoded = mutants(document, *words).map(lambda mutant: json.dumps(mutant).encode())
    return st.one_of(encoded, encoded, encoded, damaged(json.dumps(document).encode()))


def _answered(response):
    assert response.status_code < 500, response.text
    assert response.is_success or response.json()["error"]["message"]
    return response.is_success


@pytest.fixture(autouse=True)
def _show_the_exception(app):
    app.config["PROPAGATE_EXCEPTIONS"] = True


def test_an_export_file_is_imported_or_refused(admin):
    @fuzzing
    @given(
        _bodies({"ai_tool": TOOL}) | _bodies({"agent": PERSONA, "custom_tools": [TOOL]}, "custom-", "Read")
    )
    def check(body):
        _answered(admin.post("/import?force=true", content=body))

    check()
    for tool in admin.get("/tools").json()["items"]:
        assert admin.get(f"/tools/{tool['tool_name']}/export").is_success


def test_an_openapi_file_gives_tools_that_parse_or_is_refused(host, admin):
    references = [
        "#/components/schemas/Pet",
        "#/paths",
        "#/servers/0",
        "$ref",
        "object",
        "cookie",
        "http://[",
    ]

    @fuzzing
    @given(_bodies(OPENAPI, *references) | damaged(yaml.safe_dump(OPENAPI).encode()))
    def check(body):
        listing = admin.post("/openapi/operations", content=body)
        operations = listing.json()["operations"] if _answered(listing) else []
        if names := [each["tool_name"] for each in operations if not each["problem"]]:
            made = admin.post("/openapi/tools", params={"operation": names}, content=body)
            assert _answered(made) or made.json()["error"]["code"] != "syntax"
            for tool in host.tools.list().items:
                host.tools.delete(tool.id)

    check()


def test_a_signed_webhook_body_is_taken_or_refused(host, admin):
    host.services.vault.set("forum", "a long secret")
    site = LiveForum(
        url="http://127.0.0.1", api_key_secret="forum", bot_username="bot", webhook_secret="forum"
    )
    host.services.site.set_live_forum(site)
    store(host, ECHO)
    store_persona(host, allow_topic_mentions=True, allow_chat_channel_mentions=True)
    host.automations.store.save(AutomationSpec(name="Each post", tool_name="probe", trigger="post_created"))

    @fuzzing
    @given(
        st.tuples(
            st.sampled_from(["post_created", "post_edited"]), _bodies({"post": POST}, "private_message")
        )
        | st.tuples(st.just("chat_message_created"), _bodies({"chat_message": CHAT}))
    )
    def check(delivery):
        event, body = delivery
        signature = f"sha256={hmac.digest(b'a long secret', body, 'sha256').hex()}"
        headers = {"X-Discourse-Event": event, "X-Discourse-Event-Signature": signature}
        _answered(admin.post("http://127.0.0.1/webhooks/discourse", content=body, headers=headers))

    check()


REQUESTS = {
    "/tools": spec_of(ECHO, "made", parameters=PARAMETERS, limits={"cpu_ms": 100}).model_dump(mode="json"),
    "/tools/probe/run": {"params": {"city": "a", "days": [1]}, "context": {"username": "ann", "post_id": 1}},
    "/personas": {**PERSONA, "tools": [{"name": "probe", "options": {"a": 1}}], "allowed_groups": ["staff"]},
    "/keys": {
        "name": "shop",
        "scopes": {"tools": ["probe"]},
        "rate_limit": 5,
        "expires_at": "2999-01-01T00:00:00Z",
    },
    "/models": {
        "name": "m",
        "provider": "openai",
        "model_id": "m",
        "context_window": 999,
        "max_output_tokens": 9,
    },
    "/automations": {
        "name": "A",
        "tool_name": "probe",
        "trigger": "schedule",
        "cron": "0 9 * * 1",
        "time_zone": "UTC",
    },
}


def test_a_request_body_is_taken_or_refused(host, client_with):
    store(host, ECHO, parameters=PARAMETERS)
    admin = client_with(admin=True, name_user=True)

    @fuzzing
    @given(st.one_of(st.tuples(st.just(path), _bodies(body)) for path, body in REQUESTS.items()))
    def check(request):
        path, body = request
        if _answered(admin.post(path, content=body)) and not path.endswith("/run"):
            assert admin.get(path).is_success

    check()
