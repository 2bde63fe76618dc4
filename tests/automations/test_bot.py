import json

import pytest

from tests.support.automations import EVERYWHERE, bot_persona
from tests.support.model_servers import call
from tests.support.personas import store_body
from toolhost.forum import SYSTEM


def context_seen(host, model):
    store_body(host, "where", "const { messages, ...rest } = context; return rest")
    bot_persona(host, tools=["where"])
    model.will(call("where"), "Here.")
    return lambda: json.loads(model.results()[0])


def test_a_mention_is_answered_with_the_topic_as_history_and_the_post_as_context(host, site, model):
    seen = context_seen(host, model)
    asked = site.post(site.bob, site.public, "@helper why?")
    answer = site.posts(site.public)[-1]
    assert (answer.username, answer.raw, answer.reply_to_post_number) == ("helper", "Here.", 2)
    assert model.said(0) == ["alice: The printer **jams**.", "bob: @helper why?"]
    expected = {"username": "bob", "user_id": site.bob.id, "post_id": asked.id, "topic_id": asked.topic_id}
    assert seen().items() >= (expected | {"private_message": False, "feature_name": "bot"}).items()


def test_a_private_message_needs_no_mention(host, site, model):
    seen = context_seen(host, model)
    message = site.setup.add_private_message("alice", ["helper"], "Help", "I am locked out.")
    site.report(message)
    assert site.answers(message) == ["Here."]
    assert (seen()["private_message"], seen()["username"]) == (True, "alice")


def test_a_group_message_needs_a_mention_and_the_bot_among_its_members(host, site, model):
    bot_persona(host)
    model.will("Yes?")
    group = site.setup.add_private_message("alice", ["helper", "bob"], "Plans", "Hello all.")
    site.report(group)
    site.post(site.alice, site.message, "@helper are you here?")
    assert not model.requests
    site.post(site.bob, group, "@helper hello")
    assert (site.answers(group), site.answers(site.message)) == (["Yes?"], [])


def test_a_direct_chat_is_answered(host, site, model):
    seen = context_seen(host, model)
    channel = site.setup.add_channel("Direct", members=["alice", "helper"])
    message = site.say(site.alice, channel, "hello")
    assert site.chat_answers(channel) == ["Here."]
    assert (seen()["message_id"], seen()["channel_id"], seen()["post_id"]) == (message.id, channel.id, None)


def test_a_channel_needs_a_mention_and_a_thread_gets_its_answer_in_it(host, site, model):
    bot_persona(host)
    model.will("Yes.", "No.", "In the thread.")
    channel = site.setup.add_channel("Lobby", category="General")
    root = site.say(site.alice, channel, "nothing for the bot")
    site.say(site.alice, channel, "@helper one?")
    site.say(site.alice, channel, "@helper two?")
    assert site.chat_answers(channel) == ["Yes.", "No."]
    site.say(site.bob, channel, "@helper three?", thread_id=root.id)
    assert site.chat_answers(channel, root.id) == ["In the thread."]


@pytest.mark.parametrize("switch", EVERYWHERE)
def test_each_switch_opens_one_kind_of_place(host, site, model, switch):
    bot_persona(host, **{name: name == switch for name in EVERYWHERE})
    model.will("Yes.")
    site.post(site.alice, site.public, "@helper allow_topic_mentions")
    site.report(site.setup.add_private_message("alice", ["helper"], "Help", "allow_personal_messages"))
    site.say(
        site.alice, site.setup.add_channel("Lobby", category="General"), "@helper allow_chat_channel_mentions"
    )
    site.say(
        site.alice,
        site.setup.add_channel("Direct", members=["alice", "helper"]),
        "allow_chat_direct_messages",
    )
    assert len(model.requests) == 1 and model.said()[-1].endswith(switch)


def test_only_the_personas_groups_are_answered(host, site, model, errors):
    bot_persona(host, allowed_groups=["team"])
    model.will("Hello, Bob.")
    site.post(site.carol, site.public, "@helper Support: hello")
    site.post(site.bob, site.public, "@helper hello")
    assert (site.answers(site.public), len(model.requests), errors()) == (["Hello, Bob."], 1, [])


def test_the_oldest_persona_answers_until_a_user_names_another(host, site, model):
    for name, groups in (("Staff", ["staff"]), ("Support", ["everyone"]), ("Billing", ["everyone"])):
        bot_persona(host, name, system_prompt=name, allowed_groups=groups)
    model.will(*"12345")
    site.post(site.alice, site.public, "@helper hello")
    site.post(site.alice, site.public, "@helper billing: what do I owe?")
    site.post(site.alice, site.public, "@helper and why?")
    site.post(site.bob, site.public, "@helper Staff: hello")
    site.post(site.mod, site.public, "@helper hello")
    assert [model.system(n) for n in range(5)] == ["Support", "Billing", "Billing", "Support", "Staff"]


def test_it_never_answers_itself_the_system_or_a_sites_bot(host, site, model):
    bot_persona(host)
    assert site.report(site.reply(site.bot, site.public, "@helper hello")) == 0
    assert site.report(site.reply(SYSTEM, site.public, "@helper hello")) == 0
    assert site.report(site.reply(site.bob, site.public, "@helper hi"), user_id=-1200, username="gpt") == 0


def test_a_mention_that_a_tool_posts_in_the_askers_name_is_not_answered(host, site, model):
    store_body(host, "echo", "discourse.createPost({topic_id: context.topic_id, raw: '@helper  again '})")
    bot_persona(host, tools=["echo"])
    model.will(call("echo"), "Done.")
    site.post(site.alice, site.public, "@helper go")
    echoed = site.posts(site.public)[-2]
    assert (echoed.username, site.report(echoed, raw="@helper again")) == ("alice", 0)


def test_edits_quotes_and_mentions_that_are_gone_are_not_answered(host, site, model):
    bot_persona(host)
    assert site.report(site.reply(site.bob, site.public, "@helper hello"), "post_edited") == 0
    assert site.report(site.reply(site.bob, site.public, "> @helper hello")) == 0
    assert site.report(site.reply(site.bob, site.public, "Never mind."), raw="@helper hello") == 1
    assert not model.requests


def test_a_whisper_is_answered_with_a_whisper(host, site, model):
    bot_persona(host)
    model.will("Psst.")
    site.post(site.mod, site.public, "@helper between us", whisper=True)
    answer = site.posts(site.public)[-1]
    assert (answer.raw, answer.username, answer.whisper) == ("Psst.", "helper", True)


class TestWhatAReplyDrawsOn:
    @pytest.fixture
    def peek(self, host, site, model):
        def store(**fields):
            ids = [site.public.id, site.restricted.id, site.message.id]
            store_body(host, "peek", f"return {ids}.map((id) => discourse.getPost(id) !== null)", **fields)
            bot_persona(host, tools=["peek"])
            model.will(call("peek"), "Done.")
            return lambda: json.loads(model.results()[0])

        return store

    def test_in_a_public_topic_only_what_is_public(self, site, model, peek):
        seen = peek()
        site.reply(site.root, site.public, "A staff secret.", whisper=True)
        site.post(site.root, site.public, "@helper look")
        assert seen() == [True, False, False]
        assert "staff secret" not in json.dumps(model.bodies)

    def test_alone_with_the_bot_all_that_the_asker_sees(self, site, peek):
        seen = peek()
        site.report(site.setup.add_private_message("alice", ["helper"], "Help", "Look."))
        assert seen() == [True, True, True]

    def test_everything_once_an_admin_has_granted_forum_admin(self, site, peek):
        seen = peek(grants=["forum_admin"])
        site.post(site.carol, site.public, "@helper look")
        assert seen() == [True, True, True]
