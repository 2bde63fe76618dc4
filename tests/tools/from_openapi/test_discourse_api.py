"""Discourse's own OpenAPI file."""

import jsonschema
import pytest

from tests.support.discourse_stand_in.fixtures import stand_in  # noqa: F401
from tests.support.needs import shared_file
from tests.support.openapi_files import make_tools
from toolhost.forum import SYSTEM_READER
from toolhost.tools.from_openapi import Api


@pytest.fixture
def data():
    return shared_file("discourse/discourse-openapi.json").read_bytes()


def test_every_operation_becomes_a_valid_tool(host, data):
    names = [one.tool_name for one in Api(data).listing().operations]
    tools = make_tools(host, data, names)
    assert len(tools) == len(names) > 80
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema())
        assert tool.secret_aliases == ("api_key", "api_username")
        assert not any(one.name.lower().startswith("api_") for one in tool.parameters)


def test_they_write_and_read_on_the_stand_in(host, data, stand_in):  # noqa: F811
    stand_in.setup.add_user("alice")
    topic = stand_in.setup.add_topic("alice", "General", "Printer trouble", "It jams.")
    host.services.vault.set("key", stand_in.api_key)
    host.services.vault.set("user", stand_in.bot_username)
    secrets = {"api_key": "key", "api_username": "user"}
    make_tools(host, data, ["create_topic_post_pm", "get_post"], base_url=stand_in.url, secrets=secrets)

    created = host.run("create_topic_post_pm", {"topic_id": topic.topic_id, "raw": "Try new paper."}).output
    assert stand_in.forum.post(SYSTEM_READER, created["id"]).username == "helper"
    assert host.run("get_post", {"id": created["id"]}).output["raw"] == "Try new paper."
