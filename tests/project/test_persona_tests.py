import json
from xml.etree import ElementTree

import pytest

from tests.support.api import new_key
from tests.support.model_servers import call, model
from tests.support.personas import store_persona
from tests.support.projects import command, contents, tool, write
from tests.support.server import Server

__all__ = ["model"]

CASE = "personas/Maths/tests/doubles.yaml"
MATHS = {
    "personas/Maths/persona.yaml": "tools: [double]\n",
    "personas/Maths/prompt.md": "Use your tool.\n",
    CASE: """\
\ufeff# The usual question.\r
messages:\r
  - text: Twice 21?\r
must_call:\r
  - {tool: double, arguments: {n: 21}}\r
must_contain: [42]\r
replies:\r
  - {tool: double, result: 42}\r
""",
}
ONCE = ("--personas", "--times", 1, "--at-once", 1)


@pytest.fixture
def maths(folder):
    return write(folder, MATHS)


def test_a_folder_is_tested_before_it_is_pushed_and_beside_what_was(host, model, maths, tmp_path):
    model.will(call("double", n=21), "It is 42.")
    assert "1 passed, 0 failed" in command("test", maths, *ONCE)
    assert host.personas.store.all() == []

    command("push", maths, "--yes")
    settings = tool()["tools/double/tool.yaml"].replace("Doubles.", "Never use this.")
    write(maths, {"tools/double/tool.yaml": settings})
    model.will("I guess 40.", call("double", n=21), "42")
    said = command("test", maths, *ONCE, "--version", 1, "--junit", tmp_path / "junit.xml", status=1)
    assert [body["tools"][0]["function"]["description"] for body in model.bodies[2:4]] == [
        "Never use this.",
        "Doubles.",
    ]
    assert "doubles FAIL 0 of 1 ok 1 of 1 Pass rate 0% 100%" in " ".join(said.split())
    assert 'lacks "42"' in ElementTree.parse(tmp_path / "junit.xml").find(".//failure").text


def test_a_folders_tagged_tools_are_searched_for_and_called_from_code(host, model, maths):
    write(maths, tool(settings="tags: [maths]\n"))
    write(maths, {"personas/Maths/persona.yaml": "tool_tags: [maths]\ntool_mode: code\n"})
    model.will(
        call("search_tools", query="double"), call("run_code", code="return tools.double({n: 21})"), "42"
    )
    command("test", maths, *ONCE)
    assert ["double(" in model.results()[0], model.results()[1]] == [True, '{"result":42}']


def test_cases_go_both_ways_and_keep_their_comments(host, model, maths, tmp_path):
    command("push", maths, "--yes")
    before = contents(maths)[CASE]
    assert "Nothing to pull" in command("pull", maths)
    assert contents(maths)[CASE] == before

    case = json.loads(command("persona", "tests", "show", "Maths", "doubles"))
    write(tmp_path, {"case.json": json.dumps(case | {"pass_rate": 0.5})})
    command("persona", "tests", "save", "Maths", tmp_path / "case.json")
    model.will("Hello")
    command("persona", "tests", "keep", host.chat("Maths", "I am Sam").conversation_id)
    assert "Left out 1 test" in command("pull", maths)
    assert all(words in contents(maths)[CASE] for words in (b"# The usual question.", b"pass_rate: 0.5"))
    command("pull", maths, "--production-tests")
    assert "personas/Maths/tests/i-am-sam.yaml" in contents(maths)
    assert "No changes" in command("diff", maths)

    (maths / CASE).unlink()
    command("push", maths, "--yes", "--prune")
    assert "doubles" not in command("persona", "tests", "list", "Maths")
    command("persona", "tests", "delete", "Maths", "I am Sam")
    assert list(host.cases.every()) == []


def test_one_personas_folder_is_tested_alone(host, model, maths, monkeypatch):
    write(maths, {path.replace("Maths", "Other"): text for path, text in MATHS.items()})
    monkeypatch.chdir(maths / "personas")
    model.will(call("double", n=21), "It is 42.")
    said = command("test", "Maths/", *ONCE)
    assert "1 passed, 0 failed" in said and "Other" not in said


def test_a_mistake_names_its_file_and_line(host, maths):
    write(maths, {CASE: "messages: [{text: Hi}]\nmust_contains: [a]\n"})
    assert "doubles.yaml:2: unknown key `must_contains`" in command("test", maths, *ONCE, status=1)


def test_documents_that_the_site_lacks_are_refused(host, model, maths):
    write(maths, {"personas/Maths/documents/notes.md": "Twice 21 is 42."})
    assert "other documents on this site" in command("test", maths, *ONCE, status=1)


def test_stored_personas_are_compared_on_two_models(host, model, tmp_path):
    model.add_to(host.services, "other")
    store_persona(host)
    assert "no persona tests" in command("test", "--personas", status=1)
    write(tmp_path, {"greets.yaml": "messages: [{text: Hi}]\nmust_contain: [hello]\n"})
    command("persona", "tests", "save", "Helper", tmp_path / "greets.yaml")
    model.will("Hello", "Go away")
    said = command("test", "Helper", *ONCE, "--model", "scripted", "--model", "other", status=1)
    assert "FAIL  Helper: greets (version 1 on other)" in said
    assert "1 passed, 1 failed" in said


@pytest.mark.slow
def test_a_server_lends_its_models(host, model, maths, monkeypatch):
    monkeypatch.setenv("TOOLHOST_API_KEY", new_key(host, admin=True).key)
    model.will(call("double", n=21), "42")
    with Server() as server:
        assert "1 passed" in command("test", maths, *ONCE, "--server", server.url)
