import json
import os
import subprocess
import sys

import pytest

from tests.support.model_servers import call
from tests.support.personas import store_body
from toolhost import Persona


def outputs(host, model, calls, tools=("Search", "Read", "Time"), **context):
    model.will(calls, "Done")
    reply = host.chat(Persona(system_prompt="Help.", tools=tools), "Go", context=context)
    return [run.error.message if run.error else run.output for run in reply.tool_executions]


def test_read_sees_what_the_asker_and_the_audience_see(host, model, built_in):
    read = call("read", topic_id=built_in.message.topic_id)
    assert outputs(host, model, read, username="alice")[0]["posts"][0]["raw"] == "It is swordfish."
    for context in ({"username": "carol"}, {}, {"username": "alice", "post_id": built_in.public.id}):
        assert outputs(host, model, read, **context) == ["Topic not found"]


def test_search_is_the_askers_and_takes_discourses_options(host, model, built_in):
    def titles(tool="Search", **context):
        (found,) = outputs(host, model, call("search", search_query="printer"), [tool], **context)
        return sorted(row["title"] for row in found["rows"])

    assert titles(username="alice") == ["Printer budget", "Printer trouble"]
    assert titles(username="carol") == ["Printer trouble"]
    narrowed = {"name": "Search", "options": {"base_query": "tags:paper", "max_results": "5"}}
    assert titles(narrowed, username="alice") == ["Printer trouble"]


def test_time_knows_the_zones(host, model):
    tokyo, nowhere = outputs(
        host, model, [call("time", timezone="asia/tokyo"), call("time", timezone="../x")]
    )
    assert tokyo["time"].endswith("+09:00") and "Unknown time zone" in nowhere


def test_a_stored_tool_takes_the_place_of_a_built_in_one_of_its_name(host, model):
    store_body(host, "time", "return 'Mine'")
    assert outputs(host, model, call("time"), ["Time", "time"]) == ["Mine"]


@pytest.mark.slow
def test_a_package_adds_a_built_in_tool(host, model, tmp_path):
    (tmp_path / "dice.py").write_text(
        'from toolhost import tool\n@tool\ndef roll():\n    "Rolls."\n    return 4'
    )
    (info := tmp_path / "dice-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: dice\nVersion: 1")
    (info / "entry_points.txt").write_text("[toolhost.tools]\nDice = dice:roll\nBroken = dice:missing")
    model.will(call("roll"), "Four")
    program = """import json, toolhost
with toolhost.Toolhost() as host:
    host.chat(toolhost.Persona(system_prompt="Play.", tools=["Dice"]), "Roll")
    print(json.dumps({one.name: one.description for one in host.personas.toolbox.builtins()}))"""
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    listed = json.loads(printed)
    assert (model.results(), listed["Dice"], "cannot be loaded" in listed["Broken"]) == (
        ["4"],
        "Rolls.",
        True,
    )
