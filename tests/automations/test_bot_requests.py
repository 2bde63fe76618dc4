"""A site allows 60 requests a minute for all its keys."""

import json

import pytest

from tests.support.automations import bot_persona
from tests.support.model_servers import call
from tests.support.personas import store_body
from toolhost.db.forum import ForumRecipientRow


@pytest.fixture
def cost(site):
    """The requests since it was last asked, each as who asked and for what."""

    def taken():
        made = [(one.headers["Api-Username"], one.path) for one in site.stand_in.requests]
        site.stand_in.requests.clear()
        return made

    return taken


@pytest.mark.parametrize(
    ("groups", "earlier", "requests"),
    [
        (["everyone"], 0, 3),
        (["everyone"], 70, 4),
        (["trust_level_1"], 70, 4),
        (["team"], 0, 4),
        (["team"], 70, 5),
    ],
)
def test_a_mention(host, site, model, cost, groups, earlier, requests):
    bot_persona(host, allowed_groups=groups)
    model.will("Here.")
    for number in range(earlier):
        site.reply(site.alice, site.public, str(number))
    site.post(site.bob, site.public, "@helper why?")
    assert (site.answers(site.public), len(model.said())) == (["Here."], 40 if earlier else 2)
    assert len(cost()) == requests == host.automations.deliveries.list().items[0].requests


def test_each_read_of_a_tool_costs_one_more(host, site, model, cost):
    store_body(host, "look", "return discourse.getTopic(context.topic_id).category_name")
    bot_persona(host, tools=["Search", "Read", "look"])
    search, read = call("search", search_query="printer"), call("read", topic_id=site.public.topic_id)
    model.will(search, read, call("look"), "Here.")
    site.post(site.bob, site.public, "@helper why?")
    found, topic, category = model.results()
    assert "Printer trouble" in found and "budget" not in found and "jams" in topic and "General" in category
    assert len(cost()) == 3 + 3


def test_a_search_for_a_restricted_audience_does_not_fetch_each_hit(host, site, model, cost):
    site.setup.add_group("team", ["helper"])
    for number in range(5):
        site.reply(site.alice, site.setup.add_topic("bob", "General", f"No. {number}", "Hm"), "Toner is out.")
    bot_persona(host, tools=["Search"])
    model.will(call("search", search_query="toner"), "Here.")
    site.post(site.bob, site.restricted, "@helper why?")
    assert (len(json.loads(model.results()[0])["rows"]), len(cost())) == (5, 3 + 2)


def test_chat_is_read_as_the_bot_which_joins_once(host, site, model, cost):
    bot_persona(host)
    model.will("1", "2", "3")
    lobby = site.setup.add_channel("Lobby", category="General")
    direct = site.setup.add_channel("Us", members=["alice", "helper"])
    for channel, requests in ((lobby, 4), (lobby, 3), (direct, 3)):
        site.say(site.alice, channel, "@helper why?")
        assert [username for username, _ in cost()] == ["helper"] * requests


def test_a_private_message_to_the_bot(host, site, model, cost):
    bot_persona(host)
    model.will("1", "2")
    message = site.setup.add_private_message("alice", ["helper"], "Help", "Hello")
    site.report(message)
    assert len(cost()) == 3
    site.post(site.alice, message, "And?")
    assert (len(cost()), site.answers(message)) == (2, ["1", "2"])


def test_what_is_not_for_the_bot_costs_nothing(host, site, cost):
    bot_persona(host, allowed_groups=["staff"])
    site.post(site.mod, site.public, "Hello")
    site.post(site.alice, site.public, "@helper I am not staff")
    site.say(site.mod, site.setup.add_channel("Lobby", category="General"), "Hello")
    site.say(site.mod, site.setup.add_channel("Two", members=["mod", "bob"]), "@helper is not here")
    site.say(site.mod, site.setup.add_channel("Three", members=["mod", "bob", "helper"]), "Hello")
    assert cost() == []


def test_a_message_between_others_is_tried_once_as_the_bot_until_it_is_invited(host, site, model, cost):
    bot_persona(host)
    model.will("Here.")
    message = site.setup.add_private_message("alice", ["system"], "Note", "Hello")
    for _ in range(5):
        site.post(site.alice, message, "Hello")
    assert cost() == [("helper", f"/t/{message.topic_id}.json")]
    with site.stand_in.database.write() as session:
        session.add(ForumRecipientRow(topic_id=message.topic_id, user_id=site.bot.id))
    site.report(site.reply(site.alice, message, "-"), post_type=3, raw="", action_code="invited_user")
    site.post(site.alice, message, "Welcome")
    assert site.answers(message) == ["Here."]


def test_nothing_is_kept_from_one_answer_for_the_next(host, site, model):
    other = site.setup.add_topic("bob", "General", "Plans", "Secret soon.")
    store_body(host, "peek", f"return discourse.getTopic({other.topic_id}) !== null")
    bot_persona(host, tools=["peek"])
    model.will(call("peek"), "1", call("peek"), "2")
    site.post(site.bob, site.public, "@helper look")
    assert model.results() == ["true"]
    site.stand_in.restrict("General", "team")
    site.post(
        site.bob,
        site.setup.add_topic("bob", site.setup.add_category("Open").name, "Hi", "Hi"),
        "@helper look",
    )
    assert model.results() == ["false"]
