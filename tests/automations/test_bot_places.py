"""Where Discourse behaves otherwise than the built-in forum."""

import pytest

from tests.support.automations import automate, bot_persona, outputs
from tests.support.discourse_stand_in.webhooks import chat_delivery
from tests.support.web_server import Reply
from toolhost.accounts.caller import CLI
from toolhost.admin.site import connect_forum
from toolhost.automations import bot
from toolhost.db.forum import ForumUserRow
from toolhost.forum.site import LiveForum


@pytest.fixture
def lobby(site):
    return site.setup.add_channel("Lobby", category="General")


def writes(site):
    return [one.path for one in site.stand_in.requests if one.method == "POST"]


def test_a_mention_deep_in_a_thread_is_answered_there_with_the_threads_history(host, site, model, lobby):
    bot_persona(host)
    model.will("Here.")
    root = site.chat(site.alice, lobby.id, "0")
    for number in range(1, 70):
        site.chat(site.bob, lobby.id, str(number), thread_id=root.id)
    site.say(site.bob, lobby, "@helper why?", thread_id=root.id)
    assert (site.chat_answers(lobby, root.id), site.chat_answers(lobby)) == (["Here."], [])
    assert model.said() == [*(f"bob: {number}" for number in range(31, 70)), "bob: @helper why?"]


def test_a_reply_in_a_channel_without_threads_has_the_channels_history(host, site, model, lobby):
    site.stand_in.unthreaded_channels.add(lobby.id)
    bot_persona(host)
    model.will("Here.")
    root = site.chat(site.alice, lobby.id, "one")
    site.chat(site.carol, lobby.id, "two")
    site.say(site.bob, lobby, "@helper three", thread_id=root.id)
    assert model.said() == ["alice: one", "carol: two", "bob: @helper three"]


def test_a_question_that_many_messages_have_followed_is_still_found(host, site, model, lobby):
    bot_persona(host)
    model.will("Here.")
    for number in range(45):
        site.chat(site.alice, lobby.id, str(number))
    asked = site.chat(site.bob, lobby.id, "@helper why?")
    for number in range(60):
        site.chat(site.alice, lobby.id, f"later {number}")
    site.deliver(chat_delivery(site.stand_in, asked))
    assert model.said() == [*(f"alice: {number}" for number in range(6, 45)), "bob: @helper why?"]


def test_an_automation_can_have_a_persona_respond_in_a_thread(host, site, model, lobby):
    bot_persona(host)
    model.will("Noted.")
    automation = automate(host, "return discourse.getAgent('Support').respondTo({})", "chat_message_created")
    root = site.chat(site.alice, lobby.id, "one")
    site.say(site.bob, lobby, "two", thread_id=root.id)
    assert site.chat_answers(lobby, root.id) == ["Noted."], outputs(host, automation)


@pytest.mark.parametrize("place", ["restricted", "closed"])
def test_where_the_bot_may_not_reply_the_system_does_and_hands_over(host, site, model, errors, place):
    bot_persona(host)
    model.will("Here.")
    topic = site.restricted if place == "restricted" else site.public
    site.setup.mark_topic(site.public.topic_id, closed=True)
    site.post(site.root, topic, "@helper why?")
    assert (site.answers(topic), errors(), len(site.stand_in.requests)) == (["Here."], [], 6)


def test_the_hand_over_works_if_the_bots_name_was_typed_in_other_letters(host, site, model):
    fields = dict(host.services.site.get().live_forum) | {"bot_username": "Helper"}
    connect_forum(host, CLI, LiveForum(**fields))
    bot_persona(host)
    model.will("Here.")
    site.post(site.bob, site.restricted, "@helper why?")
    assert site.answers(site.restricted) == ["Here."]


@pytest.mark.parametrize("cause", ["cannot see the channel", "closed", "read-only"])
def test_a_channel_that_is_shut_to_the_bot_is_logged_before_the_model_is_asked(
    host, site, model, errors, cause
):
    bot_persona(host)
    channel = site.setup.add_channel("Room", category="Team Room" if "see" in cause else "General")
    if cause == "closed":
        site.stand_in.channel_statuses[channel.id] = "closed"
    if cause == "read-only":
        site.stand_in.read_only_categories.add("General")
    site.say(site.root, channel, "@helper why?")
    (error,) = errors()
    assert cause in error and not model.requests and writes(site) == []


def test_deleted_users_nearby_do_not_matter(host, site, model, lobby):
    bot_persona(host)
    model.will("1", "2", "3")
    group = site.setup.add_channel("Us", members=["alice", "carol", "helper"])
    site.chat(site.carol, lobby.id, "Spam")
    site.reply(site.carol, site.public, "Spam")
    site.stand_in.deleted_users.add("carol")
    site.say(site.alice, lobby, "@helper one")
    site.say(site.alice, group, "@helper two")
    site.post(site.alice, site.public, "@helper three")
    assert (site.chat_answers(lobby), site.chat_answers(group), site.answers(site.public)) == (
        ["1"],
        ["2"],
        ["3"],
    )
    assert (model.said(0), model.said(2)[1]) == (["alice: @helper one"], "deleted: Spam")


def test_a_long_answer_in_chat_is_split_and_a_part_is_never_sent_twice(host, site, model, lobby, monkeypatch):
    monkeypatch.setattr(bot, "RETRY_WAITS", (0,))
    bot_persona(host)
    paragraphs = [f"{number} " + "word " * 700 + "end" for number in range(3)]
    model.will("\n\n".join(paragraphs))
    server, path = site.stand_in.server, f"/chat/{lobby.id}.json"
    server.on(
        path, lambda sent: Reply("Down", 502) if writes(site).count(path) == 2 else server.routes["*"](sent)
    )
    site.say(site.alice, lobby, "@helper at length")
    assert site.chat_answers(lobby) == paragraphs


def test_a_refusal_is_not_tried_again_nor_passed_to_the_system(host, site, model, errors):
    site.stand_in.blocked_words.add("darn")
    bot_persona(host)
    model.will("darn")
    site.post(site.alice, site.public, "@helper swear")
    assert errors() == ["The answer is not on the forum. Ce mot n'est pas autorisé"]
    assert writes(site) == ["/posts.json"]


def test_the_same_answer_twice_in_a_channel_is_logged(host, site, model, errors, lobby):
    bot_persona(host)
    model.will("Yes.", "Yes.")
    site.say(site.alice, lobby, "@helper one?")
    site.say(site.alice, lobby, "@helper two?")
    assert site.chat_answers(lobby) == ["Yes."] and "identique" in errors()[0]


def test_trust_levels_match_on_a_site_in_another_language(host, site, model, lobby):
    site.stand_in.automatic_group_names = {f"trust_level_{n}": f"niveau_de_confiance_{n}" for n in range(5)}
    site.stand_in.trust_levels["bob"] = 3
    bot_persona(host, allowed_groups=["trust_level_2"])
    model.will("1", "2")
    for user in (site.alice, site.bob):
        site.post(user, site.public, "@helper hello")
        site.say(user, lobby, "@helper hello")
    assert (site.answers(site.public), site.chat_answers(lobby)) == (["1"], ["2"])
    assert model.said(1)[-1] == "bob: @helper hello"


def test_a_message_to_a_group_that_the_bot_is_in_needs_only_a_mention(host, site, model):
    bot_persona(host)
    model.will("Here.")
    site.setup.add_group("support", ["helper"])
    message = site.setup.add_private_message("carol", ["support", "helper"], "Help", "Anyone?")
    site.report(message)
    site.post(site.carol, message, "@helper you?")
    assert site.answers(message) == ["Here."]


def test_a_mention_that_came_by_mail_from_a_staged_user_is_answered(host, site, model):
    bot_persona(host)
    model.will("Here.")
    asked = site.reply(site.carol, site.public, "@helper why?")
    with site.stand_in.database.write() as session:
        session.get(ForumUserRow, site.carol.id).staged = True
    site.report(asked)
    assert site.answers(site.public) == ["Here."]


def test_a_post_that_was_moved_meanwhile_is_answered_where_it_is_now(host, site, model):
    bot_persona(host)
    model.will("Here.")
    site.report(site.reply(site.bob, site.public, "@helper why?"), topic_id=site.restricted.topic_id)
    assert site.answers(site.public) == ["Here."]
