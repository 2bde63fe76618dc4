"""/openapi.json against the server that it describes. FUZZ_EXAMPLES makes the search longer."""

import os
import re
import socket
from urllib.parse import urlsplit

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.api import COUNT, new_key
from tests.support.embeddings import attach, use_endpoint
from tests.support.model_servers import call
from tests.support.personas import store_persona
from tests.support.scripts import store
from toolhost.automations.spec import AutomationSpec
from toolhost.personas.options import ChatOptions
from toolhost.web.rest import RESOURCES

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture
def schema(app):
    # It would draw the constants of whichever modules the tests before have imported.
    config = schemathesis.Config.from_dict({"analysis": {"constants": {"enabled": False}}})
    return schemathesis.openapi.from_wsgi("/openapi.json", app, config=config)


@pytest.fixture
def known(host, model, monkeypatch):
    """Values that name something, by the fields that take them, so that requests get further than 404."""
    # Without npm, no registry is asked for a name that the fuzzer made up.
    monkeypatch.setenv("PATH", "")
    refuse_other_servers(monkeypatch, urlsplit(model.base_url).port)
    tool = store(host, COUNT)
    store(host, COUNT, "careful", requires_approval=True)
    store_persona(host, "scripted", tools=["probe", "careful"])
    host.services.vault.set("scripted", "0123456789abcdef")
    host.services.admins.create("ada", "a long password")
    use_endpoint(host.services.index, model, name="v1")
    attach(host.services.index, tool.id, "a.txt", "Some text.")
    host.automations.store.save(
        AutomationSpec(name="daily", tool_name="probe", trigger="schedule", cron="0 9 * * *")
    )
    run = host.run("probe")
    host.tests.keep(tool.id, run, author="test")
    model.will(call("careful"), *["Hi"] * 100 * EXAMPLES)
    key = new_key(host, admin=True, name_user=True)
    reply = host.personas.chat("scripted", "Hello", ChatOptions(caller=key.caller))
    return {
        "key": key.key,
        "key_id": new_key(host).id,
        "tool_name": "probe",
        "run_id": run.id,
        "conversation_id": reply.conversation_id,
        "username": "ada",
        "filename": "a.txt",
        **dict.fromkeys(["name", "persona", "model"], "scripted"),
        **dict.fromkeys(["number", "test_id", "use_id", "automation_id"], 1),
        **dict.fromkeys(["member_id", "group_id", "provider_id"], 1),
    }


def refuse_other_servers(monkeypatch, port):
    """Should a made-up address get past `keep_on_loopback`, it is neither looked up nor dialled."""
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def only_loopback(host, *arguments, **more):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "The fuzzer made this name up")
        return look_up(host, *arguments, **more)

    def only_ours(self, address):
        if self.family != socket.AF_UNIX and address[:2] != ("127.0.0.1", port):
            raise ConnectionRefusedError("The fuzzer made this address up")
        connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr(socket.socket, "connect", only_ours)


def keep_on_loopback(case, server_url):
    """No address or script that the fuzzer made up is ever used."""
    body = case.body if isinstance(case.body, dict) else {}
    if "model" in case.operation.path and body:
        body["base_url"] = server_url
    for name in {"url", "issuer"} & body.keys():
        body[name] = server_url
    if isinstance(body.get("spec"), dict) and "script" in body["spec"]:
        body["spec"]["script"] = COUNT


def fuzz(operation, known, server_url):
    modes = [GenerationMode.POSITIVE]
    if [*operation.body] or [*operation.query]:
        modes.append(GenerationMode.NEGATIVE)

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(case=st.one_of(*map(operation.as_strategy, modes)), made_up=st.booleans())
    def send(case, made_up):
        for part in () if made_up else (case.path_parameters, case.body):
            if isinstance(part, dict):
                part.update({name: known[name] for name in part.keys() & known.keys()})
        keep_on_loopback(case, server_url)
        case.call_and_validate(headers={"Authorization": f"Bearer {known['key']}"}, checks=CHECKS)

    send()


@pytest.mark.timeout(180 + 10 * EXAMPLES)
@pytest.mark.parametrize("tag", [resource.title for resource in RESOURCES])
@pytest.mark.slow
def test_schemathesis_finds_no_server_error_or_mismatch(schema, known, model, tag):
    operations = [found.ok() for found in schema.include(tag=tag).get_all_operations()]
    assert operations
    for operation in sorted(operations, key=lambda operation: operation.method.upper() == "DELETE"):
        fuzz(operation, known, model.base_url)


def test_the_description_is_valid_and_has_every_operation_once(schema):
    schema.validate()
    entries = [entry for methods in schema.raw_schema["paths"].values() for entry in methods.values()]
    described = sorted(entry["operationId"] for entry in entries if "security" in entry)
    assert described == sorted({each.id for resource in RESOURCES for each in resource.operations})


def test_a_number_in_a_path_is_described_as_one(schema):
    (parameter, *_) = schema.raw_schema["paths"]["/api/v1/forum/topics/{topic_id}/posts"]["get"]["parameters"]
    assert (parameter["name"], parameter["schema"]) == ("topic_id", {"type": "integer"})


def test_the_docs_page_needs_no_script_and_no_other_host_and_its_links_lead_somewhere(app):
    client = app.test_client()
    page = client.get("/api/docs").text
    assert "/api/v1/tools/{tool_name}/run" in page and "<script" not in page
    for link in set(re.findall(r'(?:href|src)="([^"]+)"', page)):
        if link.startswith("#"):
            assert f'id="{link[1:]}"' in page
        else:
            with client.get(link) as response:
                assert re.match("/[^/]", link) and response.status_code == 200
