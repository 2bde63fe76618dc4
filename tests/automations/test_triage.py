import json

import pytest
from pydantic import ValidationError

from tests.support.automations import firings
from tests.support.community import built_in  # noqa: F401
from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from tests.support.pictures import picture
from toolhost.accounts.caller import CLI
from toolhost.admin.automations import run_now
from toolhost.automations.spec import AutomationSpec
from toolhost.context import Context
from toolhost.errors import ConflictError, InvalidError
from toolhost.forum import SYSTEM_READER, Reader
from toolhost.uploads.new_file import NewFile


def hand_over(host, trigger="post_created", persona=None, **fields):
    store_persona(host, "Sorter", **{"show_thinking": False, **(persona or {})})
    return host.automations.store.save(
        AutomationSpec(name="sort", persona="Sorter", trigger=trigger, **fields)
    )


@pytest.mark.parametrize(("reply", "posted"), [(None, [True]), ("post", [False]), ("none", [])])
def test_the_persona_gets_the_post_and_its_answer_goes_where_it_is_told(host, site, model, reply, posted):
    store_body(host, "look", "return [context.post_id, context.username, context.feature_context.username]")
    automation = hand_over(host, persona={"tools": ["look"]}, reply=reply)
    model.will(call("look"), "Urgent.")
    site.reply(site.mod, site.public, "Staff only", whisper=True)
    post = site.post(site.carol, site.public, "It smokes.")
    request = json.dumps(model.requests[0].json)
    assert "carol: It smokes." in request and "jams" in request and "Staff only" not in request
    assert json.loads(model.results()[0]) == [post.id, None, "carol"]
    answers = [one for one in site.posts(site.public) if one.user_id == site.bot.id]
    assert [one.whisper for one in answers] == posted
    (firing,) = firings(host, automation)
    assert (firing.state, host.personas.conversations.get(firing.conversation_id).persona) == ("ok", "Sorter")
    assert [site.report(one) for one in (post, *answers)][1:] == [0] * len(answers)
    assert len(firings(host, automation)) == 1


def test_a_post_is_handed_over_where_the_bot_cannot_read(host, site, model):
    hand_over(host, reply="post")
    model.will("Noted.")
    site.post(site.bob, site.restricted, "Too much.")
    assert "costs 900" in json.dumps(model.requests[0].json) and site.answers(site.restricted) == ["Noted."]


@pytest.mark.parametrize("reply", ["whisper", "post"])
def test_answering_in_a_private_message_does_not_open_it_to_the_bot(host, site, model, reply):
    hand_over(host, "private_message_created", reply=reply)
    model.will("Noted.")
    site.report(message := site.setup.add_private_message("alice", ["bob"], "Ours", "Between us."))
    assert site.answers(message) == ["Noted."]
    assert site.stand_in.forum.topic(Reader(site.bot), message.topic_id) is None


def test_a_chat_message_is_handed_over_too(host, site, model):
    hand_over(host, "chat_message_created", reply="post")
    model.will("Noted.")
    site.say(site.alice, lobby := site.setup.add_channel("Lobby", category="General"), "It smokes.")
    assert site.chat_answers(lobby) == ["Noted."]


def test_a_failure_is_logged_and_never_posted(host, site, errors):
    automation = hand_over(host, reply="post")
    site.post(site.carol, site.public, "It smokes.")
    assert [one.state for one in firings(host, automation)] == ["error"]
    assert site.answers(site.public) == [] and "model" in errors()[0]


def test_on_the_built_in_forum_it_sees_images_and_has_its_account(host, built_in, model):  # noqa: F811
    automation = hand_over(host, persona={"forum_username": "sorter", "vision_enabled": True}, reply="post")
    image = host.services.uploads.create(NewFile("shot.png", picture()), Context())
    post = built_in.reply(built_in.carol, built_in.public, f"![]({image.short_url})")
    model.will("Red.")
    assert run_now(host, CLI, automation.id, post_id=post.id).state == "ok"
    last = built_in.forum.recent_posts(SYSTEM_READER, post.topic_id, 1)[0]
    assert (last.username, last.raw, "base64," in json.dumps(model.requests[0].json)) == (
        "sorter",
        "Red.",
        True,
    )
    with pytest.raises(InvalidError, match="post's id"):
        run_now(host, CLI, automation.id)


def test_it_follows_a_rename_and_keeps_its_persona_from_deletion(host):
    automation = hand_over(host)
    host.personas.store.update("Sorter", lambda spec: spec.changed(name="Triage"), author="test")
    assert host.automations.store.get(automation.id).spec.persona == "Triage"
    with pytest.raises(ConflictError, match="sort"):
        host.personas.store.delete("Triage")


@pytest.mark.parametrize(
    "fields",
    [
        {"persona": None},
        {"tool_name": "look"},
        {"params": {"a": 1}},
        {"trigger": "schedule", "cron": "0 9 * * *"},
        {"trigger": "chat_message_created", "reply": "whisper"},
        {"persona": None, "tool_name": "look", "reply": "post"},
    ],
)
def test_what_cannot_work_is_refused(fields):
    with pytest.raises(ValidationError):
        AutomationSpec(**{"name": "sort", "persona": "Sorter", "trigger": "post_created", **fields})
