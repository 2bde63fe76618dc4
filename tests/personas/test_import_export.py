import json

import pytest

from tests.support.personas import store_body, store_persona
from toolhost import Toolhost
from toolhost.errors import ConflictError, InvalidError

TOOL = {
    "name": "Ping",
    "tool_name": "ping",
    "description": "Pings.",
    "summary": "Ping",
    "script": "function invoke() {}",
}


@pytest.fixture
def export(tmp_path):
    def write(key="agent", **fields):
        agent = {
            "name": "Helper",
            "description": "Helps.",
            "system_prompt": "Help.",
            "tools": ["custom-ping"],
        }
        path = tmp_path / "helper.json"
        path.write_text(json.dumps({key: agent | fields, "custom_tools": [{"identifier": "ping", **TOOL}]}))
        return path

    return write


@pytest.mark.parametrize("key", ["agent", "persona"])
def test_an_import_drops_what_we_lack_and_lists_what_is_left(host, export, key):
    tools = [
        ["custom-ping", None, True],
        "Google",
        ["Search", {"base_query": "#faq", "search_private": "true"}, False],
    ]
    report = host.import_file(
        export(key, tools=tools, mcp_servers=[{"name": "Jira"}], allowed_groups=["everyone"])
    )
    spec = host.personas.store.get("Helper").spec
    assert [tool.as_in_discourse() for tool in spec.tools] == [
        tools[0],
        ["Search", {"base_query": "#faq"}, False],
    ]
    assert (spec.allowed_groups, spec.allow_topic_mentions) == (("staff",), False)
    checklist = " ".join(todo.message for todo in report.items[-1].todo)
    assert all(word in checklist for word in ("Google", "search_private", "Jira", "model add", "staff only"))
    assert "toolhost persona set Helper --group GROUP --mentions" in checklist


def test_empty_rows_from_an_editor_are_passed_over(host, export):
    rows = [
        {"key": "a", "type": "string", "array_type": None, "max_items": 3},
        {},
        {"key": "", "type": "string"},
    ]
    host.import_file(
        export(examples=[["", ""], ["Q", "A"], []], response_format=rows, tools=["", None], top_p="")
    )
    spec = host.personas.store.get("Helper").spec
    assert (spec.examples, len(spec.response_format), spec.tools) == ((("Q", "A"),), 1, ())


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"tools": ["custom-ghost"]}, "Custom tool 'ghost' not found"),
        ({"system_prompt": " "}, "system_prompt"),
        ({"name": None}, "name"),
        ({"tools": "Search"}, "tools"),
        ({"tools": [["Search", 3]]}, "tools"),
        ({"examples": [["Only a question"]]}, "examples"),
        ({"toolhost": {"format": 99}}, "newer toolhost"),
    ],
)
def test_a_bad_persona_names_the_cause_and_keeps_its_tools_out(host, export, fields, cause):
    with pytest.raises(InvalidError, match=cause):
        host.import_file(export(**fields))
    assert host.tools.list().items == []


def test_a_forced_import_keeps_what_the_admin_set_here(host, export):
    host.import_file(export(temperature=0.3))
    host.personas.store.update("Helper", lambda spec: spec.changed(allowed_groups=["team"]), author="ada")
    assert host.import_file(export(temperature=0.3)).items[-1].outcome == "unchanged"
    with pytest.raises(ConflictError, match="already exists"):
        host.import_file(export(system_prompt="New."))
    host.import_file(export(system_prompt="New."), force=True)
    spec = host.personas.store.get("Helper").spec
    assert (spec.system_prompt, spec.temperature, spec.allowed_groups) == ("New.", None, ("team",))


def test_a_forced_import_may_name_one_persona_twice(host, export):
    host.import_file(export())
    report = host.import_files([export(system_prompt="New.")] * 2, force=True)
    assert [item.outcome for item in report.items if item.kind == "persona"] == ["updated", "unchanged"]


def test_an_export_comes_back_the_same_on_another_site(host, tmp_path):
    store_body(host, "ping", "return 1", returns={"type": "integer"})
    fields = {"examples": [("Q", "A")], "response_format": [{"key": "a", "type": "array"}], "max_rounds": 4}
    stored = store_persona(
        host, description="Helps.", tools=[{"name": "ping", "forced": True}, "Read"], **fields
    )
    (file := tmp_path / "out.json").write_text(json.dumps(host.export("Helper")))
    assert {item.outcome for item in host.import_file(file).items} == {"unchanged"}
    with Toolhost(tmp_path / "other", database_url=f"sqlite:///{tmp_path}/other.db") as other:
        other.import_file(file)
        assert other.personas.store.get("Helper").spec == stored.spec
        assert other.tools.get("ping").spec == host.tools.get("ping").spec
