import subprocess
import sys
import threading
from datetime import timedelta

import pytest

from tests.support.model_servers import call, chunk, sse
from tests.support.personas import store_body, store_persona
from tests.support.waiting import wait_until
from tests.support.web_server import Reply
from toolhost.accounts.caller import PYTHON
from toolhost.errors import ConflictError
from toolhost.personas import journal
from toolhost.personas.chats import reply_of
from toolhost.personas.events import TurnError
from toolhost.personas.options import ChatOptions

JOB = ChatOptions("forum", conversation="post-7", once=True, caller=PYTHON)


@pytest.fixture
def charges(host, web_server):
    store_body(host, "charge", f"return http.post('{web_server.on('/charge', 'Charged')}').body")
    store_persona(host, tools=["charge"])
    return web_server.requests


def read_until(events, kind):
    return next(event for event in events if event.type == kind)


def test_a_provider_error_loses_nothing_and_the_turn_can_go_on(host, model, charges):
    model.will(call("charge"), sse([chunk(content="It is ch")]), "It is charged.")
    failed = list(host.stream("Helper", "Go"))[-1]
    assert (failed.type, failed.code, failed.reply.text) == ("error", "model", "It is ch")
    stored = host.personas.conversations.get(failed.reply.conversation_id)
    assert (stored.status, stored.entries[1].tool_uses[0].result) == ("error", "Charged")
    assert stored.entries[2].interrupted
    assert host.services.error_log.list().items[0].source == "provider"
    assert (reply_of(host.personas.resume(stored.id)).text, len(charges)) == ("It is charged.", 1)


def test_chat_raises_with_the_reply_so_far(host, model, charges):
    model.will(call("charge"), Reply("Gone", 404))
    with pytest.raises(TurnError, match="HTTP 404: Gone") as failure:
        host.chat("Helper", "Go")
    assert failure.value.reply.tool_executions[0].output == "Charged"


@pytest.mark.parametrize("kind", ["started", "text", "tool_started", "tool_finished"])
def test_a_client_may_leave_at_any_point(host, either_model, charges, kind):
    either_model.will(
        *[["One moment.", call("charge"), call("charge")]] * (kind != "started"), "Hello again."
    )
    events = host.stream("Helper", "Go", conversation="c")
    read_until(events, kind)
    events.close()
    assert host.personas.conversations.get("c").status == "interrupted"
    assert host.chat("Helper", "Back", conversation="c").text == "Hello again."
    assert either_model.results().count("Charged") == len(charges) == (kind == "tool_finished")
    assert kind == "started" or either_model.said()[1].startswith("One m")


def test_a_second_turn_is_refused_until_the_first_is_dropped(host, model, charges):
    unread = host.stream("Helper", "One", conversation="c")
    with pytest.raises(ConflictError, match="still answering"):
        host.chat("Helper", "Two", conversation="c")
    del unread
    model.will("Hi")
    host.chat("Helper", "Three", conversation="c")
    assert model.said() == ["One", "Three"]


def test_a_slow_turn_keeps_its_lease_and_a_dead_one_loses_it(host, model, charges, monkeypatch):
    monkeypatch.setattr(journal, "LEASE", timedelta(seconds=0.8))
    conversations = host.personas.conversations
    slow = host.stream("Helper", "Go", conversation="slow")
    monkeypatch.setattr(journal.Journal, "keep_lease", lambda _self, on_lost: None)
    dead = host.stream("Helper", "Go", conversation="dead")
    wait_until(lambda: conversations.get("dead").status == "interrupted")
    wait_until(lambda: conversations.get("slow").status == "running")
    model.will("Hi")
    host.chat("Helper", "Again", conversation="dead")
    assert list(dead)[-1].code == "conflict"
    assert conversations.get("dead").status == "done"
    slow.close()


def test_a_finished_job_gives_its_reply_again(host, model, charges):
    model.will(call("charge"), "Done")
    first, second = (host.personas.chat("Helper", "Go", JOB) for _ in range(2))
    assert first.model_dump() == second.model_dump()
    assert (len(model.requests), len(charges)) == (2, 1)


@pytest.mark.slow
def test_a_killed_job_goes_on_and_repeats_no_call(host, model, charges, web_server):
    release = threading.Event()
    web_server.on("/charge", lambda _request: str(len(charges) != 2 or release.wait(60)))
    model.will([call("charge") for _ in range(3)], "Done")
    program = """from toolhost import Toolhost
from toolhost.accounts.caller import PYTHON
from toolhost.personas.options import ChatOptions
options = ChatOptions("forum", conversation="post-7", once=True, caller=PYTHON)
Toolhost().personas.chat("Helper", "Go", options)"""
    with subprocess.Popen([sys.executable, "-c", program]) as job:
        wait_until(lambda: len(charges) == 2, 90)
        job.kill()
    release.set()
    assert host.personas.chat("Helper", "Go", JOB).text == "Done"
    first, second, third = model.results()
    assert (first, "interrupted" in second, third, len(charges)) == ("True", True, "True", 3)
