import pytest

from tests.support.community import built_in, community, live
from tests.support.discourse_stand_in.fixtures import stand_in
from tests.support.model_servers import call, model
from tests.support.personas import store_body, store_persona
from tests.support.scripts import key_caller, output_of, run_body
from tests.support.web_server import Reply
from toolhost import Context, Toolhost
from toolhost.forum import SYSTEM_READER
from toolhost.personas.chats import reply_of
from toolhost.personas.options import ChatOptions

__all__ = ["built_in", "community", "live", "model", "stand_in"]

RESPOND = "return discourse.getAgent('Helper').respondTo(params)"
EDITOR = {"grants": ["edit_personas"]}


def at(posted, username="alice"):
    return {"username": username, "post_id": posted.id}


@pytest.mark.parametrize("noun", ["Agent", "Persona"])
def test_a_persona_is_read_under_both_names(host, noun):
    store_persona(host, tools=["Time"], temperature=0.5)
    agent = output_of(host, f"return discourse.get{noun}('Helper')")
    assert (agent["system_prompt"], agent["temperature"], agent["tools"]) == (
        "Help.",
        0.5,
        [["Time", None, False]],
    )
    assert run_body(host, f"discourse.get{noun}('Nobody')").error.message.endswith(f"{noun} not found")


@pytest.mark.parametrize(
    ("update", "key"),
    [
        ("discourse.updateAgent('Helper', params)", "agent"),
        ("discourse.updatePersona(1, params)", "persona"),
        ("discourse.getAgent('Helper').update(params)", "agent"),
    ],
)
def test_an_update_is_a_version_and_passes_over_what_it_may_not_change(host, update, key):
    store_persona(host, description="Kept")
    changes = {"system_prompt": "New.", "description": " ", "top_p": "high", "allowed_groups": ["everyone"]}
    result = output_of(host, f"return {update}", changes, **EDITOR)
    assert (result["success"], result[key]["system_prompt"], result[key]["description"]) == (
        True,
        "New.",
        "Kept",
    )
    assert host.personas.store.get("Helper").spec.allowed_groups == ("staff",)
    assert [version.author for version in host.personas.store.versions("Helper").items] == [
        "tool probe",
        "test",
    ]


def test_an_update_needs_the_grant_and_is_only_simulated_on_the_bench(host):
    store_persona(host)
    body = "return discourse.updateAgent('Helper', {enabled: false}).agent.enabled"
    assert "edit_personas" in run_body(host, body).error.message
    assert output_of(host, body, options={"simulate_writes": True}, **EDITOR) is False
    assert host.personas.store.get("Helper").version == 1


def test_respond_to_posts_the_answer_with_details(host, model, community):
    store_body(
        host, "check", "return context.post_id", "function details() { return '<b>ok</b>' }", summary="A & B"
    )
    store_persona(host, tools=["check"], allowed_groups=["team"])
    question = community.reply(community.bob, community.public, "Which tray?")
    model.will(call("check"), "The lower one.")
    result = output_of(host, RESPOND, {"instructions": "Be brief."}, context=at(question, "bob"))
    assert model.said() == ["alice: The printer **jams**.", "bob: Which tray?"]
    assert (model.system(), model.results()) == ("Help.\nBe brief.", [str(question.id)])
    post = community.forum.post(SYSTEM_READER, result["post_id"])
    assert post.raw == "<details><summary>A &amp; B</summary><p><b>ok</b></p></details>\n\nThe lower one."
    assert (post.username, post.reply_to_post_number) == (community.forum.bot_username, 2)

    model.will("You are welcome.")
    output_of(host, RESPOND, context=at(community.reply(community.bob, community.public, "Thanks"), "bob"))
    assert model.bodies[-1]["messages"][3] == {"role": "assistant", "content": "The lower one."}


def test_whispers_stay_out_of_a_public_reply(host, model, built_in):
    store_persona(host)
    whisper = built_in.reply(built_in.mod, built_in.public, "Between us", whisper=True)
    question = built_in.reply(built_in.mod, built_in.public, "Well?")
    model.will("Public", "Quiet")
    output_of(host, RESPOND, context=at(question, "mod"), grants=["forum_admin"])
    assert "Between us" not in str(model.said())
    result = output_of(host, RESPOND, context=at(whisper, "mod"))
    assert built_in.forum.post(SYSTEM_READER, result["post_id"]).whisper


def test_respond_to_answers_in_chat(host, model, built_in):
    store_persona(host, allowed_groups=["everyone"])
    channel = built_in.forum.channel(built_in.alice, "general")
    message = built_in.chat(built_in.alice, channel.id, "Hello?")
    model.will("Hello!")
    context = {"username": "alice", "channel_id": channel.id, "message_id": message.id}
    result = output_of(host, RESPOND, context=context)
    assert built_in.forum.chat_message(built_in.alice, channel.id, result["message_id"]).message == "Hello!"


def test_respond_to_refuses_what_the_asker_may_not_do(host, model, built_in):
    store_persona(host, allowed_groups=["team"])
    refusals = {
        "No valid context for response": {"username": "alice"},
        "Post not found": at(built_in.message, "carol"),
        "Message or channel not found": {"username": "alice", "channel_id": 1, "message_id": 99},
        "carol is in no group": at(built_in.public, "carol"),
    }
    for message, context in refusals.items():
        assert message in run_body(host, RESPOND, context=context).error.message
    assert not model.requests


def test_nesting_ends_and_cannot_starve_a_pool_of_one(host, model, built_in):
    store_body(host, "again", RESPOND)
    store_persona(host, tools=["again"], allowed_groups=["everyone"])
    model.will(*[call("again")] * 3, "Third", "Second", "First")
    with Toolhost(max_workers=1) as small:
        run = small.run("again", context=at(built_in.public))
    assert "nested more than 3 deep" in model.results(3)[0]
    assert (run.output["post_number"], run.usage.output_tokens) == (4, 42)


@pytest.mark.slow
def test_nested_runs_end_by_the_deadline_of_the_run_that_asked(host, model, built_in):
    store_body(host, "slow", "sleep(3500); sleep(3500)")
    store_body(host, "next", "return 1")
    store_persona(host, tools=["slow", "next", "Time"], allowed_groups=["everyone"])
    model.will("Ready", [call("slow"), call("next"), call("time")])
    # The first request imports the provider's library, which may take seconds.
    run_body(host, "llm.generate('Ready?')")
    with Toolhost(limits={"wall_seconds": 8}) as hurried:
        run = run_body(hurried, f"sleep(1200); {RESPOND}", context=at(built_in.public))
    (conversation,) = host.personas.conversations.list().items
    uses = host.personas.conversations.get(conversation.id).entries[-1].tool_uses
    assert [one.error.kind for one in (run, *(host.runs.get(use.run_id) for use in uses))] == ["deadline"] * 4


def test_a_built_in_tool_waits_for_the_forum_only_as_long_as_the_run_that_asked(host, model, live, stand_in):
    def read_from_a_forum_that_asks_for_patience(_body):
        stand_in.next_replies.append(Reply({}, 429, {"Retry-After": "25"}))
        return call("read", topic_id=live.public.topic_id)

    store_persona(host, tools=["Read"], allowed_groups=["everyone"])
    model.will(read_from_a_forum_that_asks_for_patience, "Sorry")
    with Toolhost(limits={"wall_seconds": 20}) as hurried:
        assert run_body(hurried, RESPOND, context=at(live.public)).error is None
    assert "It asks to wait 25 s" in model.results()[0]


@pytest.mark.parametrize("pauses", [False, True])
def test_the_callers_limits_hold_for_the_persona_that_a_tool_calls_on(host, model, built_in, pauses):
    store_body(host, "delegate", RESPOND, requires_approval=pauses)
    store_body(host, "mighty", "", grants=["forum_admin"])
    store_persona(host, "Front", tools=["delegate"])
    store_persona(host, tools=["mighty", "Time"])
    model.will(call("delegate"), "Inner", "Outer")
    options = ChatOptions(
        context=Context(**at(built_in.public, "mod")), caller=key_caller(tools=["delegate"])
    )
    reply = host.personas.chat("Front", "Go", options)
    for use in reply.approvals:
        reply = reply_of(host.personas.decide(reply.conversation_id, use.id, approved=True, by="ada"))
    assert (reply.text, model.offered(1)) == ("Outer", ["time"])


@pytest.mark.parametrize(
    ("limits", "refusal"), [({"tool_calls": 1}, "at most 1 tool calls"), ({"tool_depth": 2}, "2 levels deep")]
)
def test_the_limits_of_nested_calls_hold_through_a_response(host, model, built_in, limits, refusal):
    store_body(host, "leaf", "return 1")
    store_body(host, "branch", "return await tools.leaf()", uses=["leaf"])
    store_body(host, "ask", RESPOND)
    store_body(host, "root", "return await tools.ask()", uses=["ask"])
    store_persona(host, tools=["branch"], allowed_groups=["everyone"])
    model.will(call("branch"), "Done")
    with Toolhost(limits=limits) as strict:
        assert strict.run("root", context=at(built_in.public)).error is None
    assert refusal in model.results()[0]
