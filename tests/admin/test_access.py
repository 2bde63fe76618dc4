import json

from tests.support.personas import store_body, store_persona
from tests.support.scripts import cli, key_caller
from toolhost.accounts.caller import CLI
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.admin import keys, tools
from toolhost.admin.access import access_of


def reached(host, **scopes):
    return {tool.name: (tool.direct, tool.personas) for tool in access_of(host, key_caller(**scopes)).tools}


def test_a_key_reaches_what_the_tools_of_its_persona_call(host):
    store_body(host, "last", "return 1")
    store_body(host, "middle", "return 1", uses=["last"])
    store_body(host, "first", "return 1", uses=["middle"])
    store_body(host, "apart", "return 1")
    tools.update(host, CLI, "last", lambda spec: spec.changed(tool_name="renamed"))
    store_persona(host, tools=["first"])
    keys.create(host, CLI, KeySpec(name="Chat", scopes=Scopes(tools=())))

    listed = json.loads(cli("key", "show", "Chat", "--json").stdout)["access"]["tools"]
    assert {tool["name"]: tool["personas"] for tool in listed} == {
        name: ["Helper"] for name in ("first", "middle", "renamed")
    }


def test_a_call_that_would_be_refused_reaches_nothing(host):
    store_body(host, "behind", "return 1")
    store_body(host, "granted", "return 1", grants=["forum_admin"], uses=["behind"])
    store_body(host, "approved", "return 1", requires_approval=True)
    store_body(host, "first", "return 1", uses=["granted", "approved"], tags=["shop"])
    store_persona(host, tool_tags=["shop"])

    assert reached(host, tools=("first", "approved"), personas=()) == {
        "approved": (True, []),
        "first": (True, []),
    }
    assert reached(host, tools=("approved",)) == {"approved": (True, []), "first": (False, ["Helper"])}
    assert set(reached(host, tools=("granted",))) == {"first", "granted", "behind"}
