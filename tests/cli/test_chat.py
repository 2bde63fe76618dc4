import json

import pytest

from tests.support.endings import NOTICES, ending_in
from tests.support.model_servers import call, model
from tests.support.personas import store_body, store_persona
from tests.support.scripts import cli

pytestmark = pytest.mark.slow

__all__ = ["model"]


def test_json_holds_the_text_and_the_runs_also_on_failure(host, model):
    store_body(host, "ping", "return 'pong'")
    store_persona(host, tools=["ping"])
    model.will(call("ping"), "Pong!", call("ping"))
    good, bad = (cli("chat", "Helper", "-m", "Ping", "--json") for _ in range(2))
    reply, failure = json.loads(good.stdout), json.loads(bad.stdout)
    assert (good.returncode, reply["text"], reply["tool_executions"][0]["output"]) == (0, "Pong!", "pong")
    assert (bad.returncode, failure["error"]["kind"], len(failure["tool_executions"])) == (1, "model", 1)


def test_one_message_names_its_conversation_apart_from_the_answer(host, model):
    store_persona(host)
    model.will("Hello")
    said = cli("chat", "Helper", "-m", "Hi")
    assert said.stdout == "Hello\n"
    assert "Saved the test Hi" in cli("persona", "tests", "keep", said.stderr.split()[-1]).stdout


def test_a_session_remembers_shows_tools_and_asks_for_approval(host, model):
    store_body(host, "wipe", "return 'wiped'", requires_approval=True)
    store_persona(host, tools=["wipe"])
    model.will(call("wipe"), "Done \x1b[2J", call("wipe"), "Left alone")
    session = cli("chat", "Helper", stdin="Wipe\ny\n\nAgain\nn\n/exit\n")
    assert (session.returncode, session.stdout) == (0, "Done \\u001b[2J\nLeft alone\n")
    assert "Run wipe with {}?" in session.stderr and "[wipe] Processing..." in session.stderr
    assert model.results()[0] == "wiped" and "declined" in model.results()[1]


def test_an_answer_that_is_not_whole_says_so_and_can_be_asked_for_again(host, model):
    store_persona(host)
    model.will(*map(ending_in, NOTICES), "Whole.")
    session = cli("chat", "Helper", stdin="Go\n" + "/retry\n" * 5)
    assert session.stdout == "Half a\nHalf a\nI cannot help.\nWhole.\n"
    assert all(notice in session.stderr for notice in NOTICES.values())
    assert "no unfinished answer" in session.stderr
