"""A tag gives a tool to the personas and keys that name it, so only an admin sets such a one."""

import json

import pytest

from tests.support.personas import store_body, store_persona
from toolhost.accounts.caller import CLI
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.admin import keys


@pytest.fixture
def bring(host, tmp_path):
    def bring(**fields):
        tool = {"name": "Wipe", "tool_name": "wipe", "description": "Wipes.", "summary": "Wipes"}
        path = tmp_path / "wipe.json"
        path.write_text(json.dumps({"ai_tool": tool | {"script": "function invoke() {}"} | fields}))
        (item,) = host.import_file(path, force=True).items
        return [todo.message for todo in item.todo], host.tools.get("wipe").spec.tags

    return bring


def test_a_file_does_not_join_a_persona_or_a_key(host, bring):
    store_persona(host, tool_tags=["support"])
    keys.create(host, CLI, KeySpec(name="ci", scopes=Scopes(tools=["tag:build"])))
    (for_key, for_persona), tags = bring(tags=["Support", "build", "unused"])
    assert tags == ("unused",)
    assert "the key ci" in for_key and "toolhost set wipe --tag build" in for_key
    assert "the persona Helper" in for_persona


def test_an_import_keeps_the_tags_that_an_admin_gave(host, bring):
    store_persona(host, tool_tags=["support"])
    store_body(host, "wipe", "return 1", tags=["support"])
    assert bring(tags=["support"]) == bring(description="Edited in Discourse.") == ([], ("support",))


def test_a_restore_does_not_bring_a_tag_back(host):
    tool = store_body(host, "wipe", "return 1", tags=["support"])
    host.tools.save(tool.spec.changed(tags=[], summary="New"), author="test", tool_id=tool.id)
    assert host.tools.restore(tool.id, 1, author="test").spec == tool.spec.changed(tags=[])
