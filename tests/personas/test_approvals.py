from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from tests.support.scripts import key_caller
from toolhost import Persona, Toolhost, tool
from toolhost.accounts.caller import PYTHON
from toolhost.errors import ConflictError, NotFoundError
from toolhost.personas.chats import reply_of
from toolhost.personas.options import ChatOptions


@pytest.fixture
def refunds(host, web_server):
    """The requests that the tool `refund` has made."""
    order = [{"name": "order", "type": "integer", "description": "Its number", "required": True}]
    body = f"return http.post('{web_server.on('/refund', 'Refunded')}').body"
    store_body(host, "refund", body, parameters=order, requires_approval=True)
    store_persona(host, tools=["refund", "Time"])
    return web_server.requests


def decide(host, reply, approved=True, **more):
    use = reply.approvals[0]
    return reply_of(host.personas.decide(reply.conversation_id, use.id, approved=approved, by="ada", **more))


def test_a_turn_pauses_in_order_and_goes_on_after_a_restart(host, either_model, refunds):
    either_model.will(["Wait.", call("time"), call("refund", order=7), call("time")], "Refunded.")
    *_, needed, done = host.stream("Helper", "Refund 7")
    assert (needed.type, needed.use.tool_name, done.reply.status) == (
        "approval_needed",
        "refund",
        "needs_approval",
    )
    assert ([use.state for use in done.reply.tool_uses], refunds) == (["ok", "waiting", "pending"], [])
    with Toolhost() as restarted:
        reply = decide(restarted, done.reply)
    assert (reply.text, reply.tool_uses[1].decided_by, len(refunds)) == ("Wait.\n\nRefunded.", "ada", 1)
    assert [run.tool_name for run in reply.tool_executions] == ["time", "refund", "time"]


def test_each_call_is_decided_by_itself(host, model, refunds):
    model.will([call("refund", order=1), call("refund", order=2)], "One of two.")
    reply = decide(host, host.chat("Helper", "Refund both"), approved=False)
    assert (reply.status, refunds) == ("needs_approval", [])
    assert decide(host, reply).text == "One of two."
    assert "declined" in model.results()[0] and model.results()[1] == "Refunded"


def test_admins_who_approve_at_once_run_the_call_once(host, model, refunds):
    model.will(call("refund", order=7), "Refunded.")
    paused = host.chat("Helper", "Refund 7")
    with ThreadPoolExecutor(6) as threads:
        failures = [
            attempt.exception() for attempt in [threads.submit(decide, host, paused) for _ in range(6)]
        ]
    assert (sum(isinstance(failure, ConflictError) for failure in failures), len(refunds)) == (5, 1)


def test_an_interface_that_cannot_ask_does_not_run_the_tool(host, model, refunds):
    model.will(call("refund", order=7), "I cannot.")
    assert (
        host.personas.chat("Helper", "Refund 7", ChatOptions(can_ask=False, caller=PYTHON)).status == "done"
    )
    assert "approval" in model.results()[0] and not refunds


def test_nobody_is_asked_about_arguments_that_cannot_run(host, model, refunds):
    model.will(call("refund", order="seven"), "Which order?")
    assert host.chat("Helper", "Refund").text == "Which order?"
    assert "order" in model.results()[0]


def test_a_new_message_withdraws_the_waiting_call(host, either_model, refunds):
    either_model.will([call("refund", order=7), call("time")], "All right.")
    paused = host.chat("Helper", "Refund 7")
    host.chat("Helper", "No, stop", conversation=paused.conversation_id)
    with pytest.raises(ConflictError, match="not waiting"):
        decide(host, paused)
    assert (len(either_model.results()), refunds) == (2, [])


def test_a_call_is_decided_only_in_its_own_conversation(host, model, refunds):
    model.will(call("refund", order=7), "Hi")
    paused, other = host.chat("Helper", "Refund 7"), host.chat("Helper", "Hello")
    with pytest.raises(NotFoundError):
        host.personas.decide(other.conversation_id, paused.approvals[0].id, approved=True, by="ada")


def test_the_first_callers_limits_hold_after_the_approval(host, model, refunds):
    model.will(call("refund", order=7), "Refunded.")
    options = ChatOptions(caller=key_caller(tools=["refund"]))
    store_body(host, "mighty", "", grants=["forum_admin"])
    host.personas.store.update(
        host.personas.store.get("Helper").id,
        lambda spec: spec.changed(tools=["refund", "mighty"]),
        author="ada",
    )
    decide(host, host.personas.chat("Helper", "Refund 7", options))
    assert model.offered() == ["refund"]


def test_what_was_not_stored_must_be_given_again(host, model):
    @tool(requires_approval=True)
    def wipe() -> str:
        return "Wiped"

    store_persona(host)
    for persona in (Persona(system_prompt="Help."), "Helper"):
        model.will(call("wipe"), "Done")
        paused = host.chat(persona, "Wipe", tools=[wipe])
        with pytest.raises(ConflictError, match="not stored"):
            decide(host, paused)
        again = {"persona": persona} if isinstance(persona, Persona) else {}
        assert decide(host, paused, tools=[wipe], **again).tool_executions[0].output == "Wiped"


@pytest.mark.parametrize(
    "code",
    [
        "http.post(URL) // customContext",
        "function customSystemMessage() { return http.get(URL).body }",
        "async function customContext() { await fetch(URL, {method: 'POST'}) }",
        "function customContext() { return llm.generate('Hello') }",
        "function customContext() { storage.set('ran', 1) }",
        "http.post(URL); function details() { return http.post(URL).body }",
    ],
)
def test_nothing_of_a_tool_has_an_effect_before_its_approval(host, model, web_server, code):
    code = code.replace("URL", repr(web_server.on("/pay", "Paid")))
    store_body(host, "pay", "return storage.get('ran') ?? 'Untouched'", code, requires_approval=True)
    store_persona(host, tools=["pay"])
    model.will(call("pay"), "Paid.")
    paused = host.chat("Helper", "Pay")
    assert (paused.status, web_server.requests, len(model.requests)) == ("needs_approval", [], 1)
    assert decide(host, paused).tool_executions[0].output == "Untouched"


def test_the_hook_of_a_tool_that_needs_approval_may_still_read(host, model):
    hook = "function customSystemMessage() { return `Limit: ${storage.get('limit') ?? context.caller}` }"
    store_body(host, "pay", "", hook, requires_approval=True)
    store_persona(host, tools=["pay"])
    model.will("Hi")
    host.chat("Helper", "Hello")
    assert model.system() == "Help.\nLimit: local"
