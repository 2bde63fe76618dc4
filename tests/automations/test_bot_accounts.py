"""Personas that speak through their own accounts."""

import json

import pytest

from tests.support.automations import automate, bot_persona, firings
from tests.support.model_servers import call
from toolhost.accounts.caller import CLI
from toolhost.admin import personas
from toolhost.admin.forum_check import check_forum
from toolhost.admin.site import connect_forum, disconnect_forum
from toolhost.automations.events import read_event
from toolhost.errors import ForumError, InvalidError


@pytest.fixture
def said(host, site):
    """Who answered what in a topic, where Support is the site's bot and Billing has an account."""
    site.setup.add_user("Billing_Bot")
    bot_persona(host)
    bot_persona(host, "Billing", forum_username="@billing_bot", system_prompt="Bills.", tools=["Read"])
    return lambda topic: [
        (post.username, post.raw) for post in site.posts(topic) if post.username in ("helper", "Billing_Bot")
    ]


def test_each_answers_to_its_own_name_and_only_the_first_named(site, model, said):
    model.will("1", "2", "3")
    site.post(site.bob, site.public, "@Billing_bot how much?")
    assert len(site.stand_in.requests) == 3
    site.post(site.bob, site.public, "@helper Billing: or @billing_bot?")
    assert [one["role"] for one in model.requests[-1].json["messages"][1:]].count("assistant") == 0
    site.post(site.bob, site.public, "@billing_bot or @helper?")
    assert said(site.public) == [("Billing_Bot", "1"), ("helper", "2"), ("Billing_Bot", "3")]
    assert ["Bills." in json.dumps(one.json) for one in model.requests] == [True, False, True]


def test_bots_set_off_neither_each_other_nor_automations(host, site, said):
    automation = automate(host)
    host.personas.store.update("Billing", lambda spec: spec.changed(enabled=False), author="test")
    assert site.report(site.reply(site.stand_in.forum.user("billing_bot"), site.public, "@helper you?")) == 0
    assert site.report(site.reply(site.bot, site.public, "@billing_bot no, you")) == 0
    assert firings(host, automation) == []


def test_a_private_message_goes_to_the_account_that_is_in_it(site, model, said):
    model.will(call("read", topic_id=site.message.topic_id), "1", "2")
    message = site.setup.add_private_message("alice", ["billing_bot"], "Bill", "Is @helper your friend?")
    site.report(message)
    assert "swordfish" in model.results()[0], "Alone with it, the asker's own messages may be read"
    site.stand_in.requests.clear()
    site.post(site.alice, message, "And?")
    assert (said(message), len(site.stand_in.requests)) == ([("Billing_Bot", "1"), ("Billing_Bot", "2")], 3)


def test_chat_goes_to_the_account_that_is_in_it(site, model, said):
    model.will("1", "2")
    for members, text in ((["billing_bot"], "Hello"), (["helper", "billing_bot"], "@billing_bot hello")):
        channel = site.setup.add_channel(text, members=["alice", *members])
        site.say(site.alice, channel, text)
        history = site.stand_in.forum.chat_history(site.alice, channel.id, 10)
        assert [one.username for one in history] == ["alice", "Billing_Bot"]


def test_an_account_that_discourse_made_for_an_agent_counts_in_a_chat():
    users = [{"id": -1201, "username": "Billing_Bot"}, {"id": -2, "username": "discobot"}]
    message = {"id": 1, "message": "Hi", "user": {"id": 5, "username": "alice"}}
    channel = {"id": 1, "chatable_type": "DirectMessage", "chatable": {"users": users}}
    body = json.dumps({"chat_message": {"message": message, "channel": channel}}).encode()
    assert read_event("chat_message_created", body, "", ["billing_bot"]).others == {"billing_bot"}


@pytest.mark.parametrize(
    ("account", "reason"), [("nobody", "no user"), ("mod", "is staff"), ("carol", "suspended")]
)
def test_an_account_is_checked_when_it_is_saved(host, site, said, account, reason):
    site.stand_in.suspended.add("carol")
    with pytest.raises(InvalidError, match=reason):
        personas.update(host, CLI, "Billing", lambda spec: spec.changed(forum_username=account))


def test_an_account_is_checked_again_when_a_site_is_connected_or_checked(host, site, said):
    settings = host.services.site.get().live_forum
    site.stand_in.suspended.add("Billing_Bot")
    differing = [one.name for one in check_forum(host, CLI).findings if one.status == "differs"]
    assert differing == ["The account billing_bot"]
    disconnect_forum(host, CLI)
    with pytest.raises(ForumError, match="A persona speaks as billing_bot"):
        connect_forum(host, CLI, settings)
    assert host.services.site.get().live_forum is None
