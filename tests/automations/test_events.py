"""Automations that the forum sets off."""

import pytest

from tests.support.automations import automate, firings, outputs
from tests.support.discourse_stand_in.webhooks import connect_with_webhook, post_delivery
from toolhost.accounts.caller import CLI
from toolhost.admin.automations import run_now
from toolhost.admin.site import disconnect_forum
from toolhost.automations import flood
from toolhost.forum import SYSTEM_READER


def test_the_tool_gets_its_params_the_post_and_the_feature(host, site):
    tool = {"parameters": [{"name": "level", "type": "integer"}]}
    automation = automate(host, "return {...context, ...params}", tool=tool, params={"level": 3})
    post = site.post(site.bob, site.public, "Mine too.")
    (seen,) = outputs(host, automation)
    assert (seen["level"], seen["post_id"], seen["topic_id"], seen["username"]) == (
        3,
        post.id,
        post.topic_id,
        None,
    )
    assert seen["feature_name"] == "ai_tool_action"
    about = {"automation_id": automation.id, "automation_name": "probe"}
    assert seen["feature_context"] == about | {"trigger": "post_created", "username": "bob"}


def test_each_trigger_hears_only_its_own_events(host, site):
    triggers = (
        "topic_created",
        "post_created",
        "post_edited",
        "private_message_created",
        "chat_message_created",
    )
    automations = [
        automate(host, "return context.post_id ?? -context.message_id", one, name=one) for one in triggers
    ]
    site.report(site.public)
    reply = site.post(site.bob, site.public, "Mine too.")
    site.report(reply, "post_edited")
    site.post(site.mod, site.public, "Hush.", whisper=True)
    site.report(site.reply(site.mod, site.public, "Closed."), post_type=3)
    site.report(site.message)
    site.report(site.message, "post_edited")
    message = site.say(site.alice, site.setup.add_channel("Lobby", category="General"), "hello")
    site.say(site.alice, site.setup.add_channel("Direct", members=["alice", "bob"]), "hello")
    expected = [[site.public.id], [site.public.id, reply.id], [reply.id], [site.message.id], [-message.id]]
    assert [outputs(host, one) for one in automations] == expected


def test_a_category_filter_leaves_the_others_out(host, site):
    automation = automate(host, "return context.post_id", categories=["team-room"])
    site.report(site.public)
    site.report(site.restricted)
    assert outputs(host, automation) == [site.restricted.id]


def test_on_another_site_one_with_categories_stops_and_says_so_until_it_is_saved(host, site, errors):
    automation, anywhere = automate(host, categories=["General"]), automate(host, name="anywhere")
    site.stand_in.subfolder = "/other"
    connect_with_webhook(site.stand_in, host.services)
    stopped = host.automations.store.get(automation.id).stopped
    site.post(site.alice, site.public, "One")
    site.post(site.alice, site.public, "Two")
    assert "save it again" in stopped and errors() == [stopped]
    assert ([one.state for one in firings(host, automation)], len(outputs(host, anywhere))) == (
        ["skipped"],
        2,
    )
    assert host.automations.store.save(automation.spec, automation.id).stopped is None
    site.post(site.alice, site.public, "Three")
    assert len(outputs(host, automation)) == 1


def test_categories_of_the_built_in_forum_are_not_taken_for_those_of_a_site(host, site):
    disconnect_forum(host, CLI)
    automation = automate(host, categories=["General"])
    assert automation.stopped is None
    connect_with_webhook(site.stand_in, host.services)
    site.post(site.alice, site.public, "One")
    assert "chosen on the built-in forum" in host.automations.store.get(automation.id).stopped
    assert [one.state for one in firings(host, automation)] == ["skipped"]


def test_an_event_that_comes_twice_runs_the_tool_once(host, site):
    automation = automate(host)
    site.report(site.post(site.bob, site.public, "Mine too."))
    assert len(firings(host, automation)) == 1


def test_each_new_text_of_a_post_is_an_edit(host, site):
    automation = automate(host, trigger="post_edited")
    for raw in ("One.", "One.", "Two."):
        site.report(site.public, "post_edited", raw=raw)
    assert len(firings(host, automation)) == 2


@pytest.mark.parametrize(
    ("grants", "author", "posted_as"),
    [([], "", "helper"), (["forum_admin"], "", "system"), (["forum_admin"], "carol", "carol")],
)
def test_a_tools_own_post_sets_nothing_off(host, site, grants, author, posted_as):
    body = f"discourse.createPost({{topic_id: context.topic_id, raw: 'Noted.', username: '{author}'}})"
    automate(host, body, tool={"grants": grants})
    site.report(site.public)
    own = site.posts(site.public)[-1]
    assert (own.username, site.report(own)) == (posted_as, 0)
    assert site.report(site.reply(site.bob, site.public, "Noted.")) == 1


def test_nor_does_its_own_edit(host, site):
    body = "discourse.editPost(context.post_id, discourse.getPost(context.post_id).raw + '!')"
    automate(host, body, "post_edited", tool={"grants": ["forum_admin"]})
    assert [site.report(site.public, "post_edited") for _ in range(2)] == [1, 0]
    assert site.stand_in.forum.post(SYSTEM_READER, site.public.id).raw == "The printer **jams**.!"


def test_a_loop_through_another_program_is_broken_off(host, site, monkeypatch):
    monkeypatch.setattr(flood, "MAX_PER_USER_AND_HOUR", 2)
    automation = automate(host)
    for _ in range(3):
        site.post(site.carol, site.public, "Again.")
    assert [one.state for one in firings(host, automation)] == ["ok", "ok", "skipped"]


def test_one_that_is_switched_off_or_deleted_does_not_run_even_if_queued(host, site, work):
    off, gone = automate(host), automate(host, name="gone")
    post_delivery(site.stand_in, site.public.id).send(site.client)
    host.automations.store.set_enabled(off.id, False)
    host.automations.store.delete(gone.id)
    work()
    assert site.report(site.restricted) == 0
    assert [one.state for one in firings(host, off)] == ["skipped"]


def test_a_failure_is_the_last_result_and_in_the_error_log(host, site):
    automation = automate(host, "throw new Error('No paper')")
    site.report(site.public)
    last, (logged,) = (
        host.automations.store.get(automation.id).last_firing,
        host.services.error_log.list().items,
    )
    assert (last.state, logged.source, logged.run_id) == ("error", "automation", last.run_id)
    assert "No paper" in last.message


def test_run_now_can_stand_in_for_a_post(host, site):
    automation = automate(host, "return discourse.getPost(context.post_id).username", enabled=False)
    run_now(host, CLI, automation.id, post_id=site.public.id)
    assert outputs(host, automation) == ["alice"]
