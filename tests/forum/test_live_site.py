"""What only a live site does."""

import time

import pytest

from tests.support.web_server import Reply
from toolhost import Context
from toolhost.accounts.caller import CLI
from toolhost.admin.site import connect_forum, disconnect_forum
from toolhost.db.forum import ForumUserRow
from toolhost.errors import ForumError, NotFoundError
from toolhost.forum import (
    PUBLIC_READER,
    SYSTEM_READER,
    Author,
    HeldForReviewError,
    Reader,
    acting_reader,
)
from toolhost.forum.site import LiveForum


def test_the_forum_follows_the_stored_settings(host, stand_in):
    forums = host.services.forums
    stand_in.connect(host.services)
    assert (forums.current().base_url, host.services.site.get().url) == (stand_in.url, stand_in.url)
    assert forums.built_in().user(stand_in.bot_username) is None
    disconnect_forum(host, CLI)
    assert forums.current().key == "built-in"
    assert forums.live_uploads(Context(), 5) is None


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("wrong", {}, "refused the API key"),
        ("two\nlines", {}, "does not hold a Discourse API key"),
        (None, {"bot_username": "nobody"}, "no user nobody"),
        (None, {"bot_username": "system"}, "is staff"),
        (None, {"webhook_secret": "absent"}, "no secret named 'absent'"),
    ],
)
def test_a_connection_that_would_not_work_is_not_stored(host, stand_in, key, change, message):
    host.services.vault.set("key", key or stand_in.api_key)
    fields = {"url": stand_in.url, "api_key_secret": "key", "bot_username": stand_in.bot_username} | change
    with pytest.raises((ForumError, NotFoundError), match=message):
        connect_forum(host, CLI, LiveForum(**fields))
    assert host.services.site.get().live_forum is None


def test_the_key_goes_only_to_the_hosts_of_its_secret(host, stand_in):
    forums, vault = host.services.forums, host.services.vault
    settings = LiveForum(url=stand_in.url, api_key_secret="key", bot_username=stand_in.bot_username)
    vault.set("key", stand_in.api_key, [stand_in.url])
    connect_forum(host, CLI, settings)
    vault.set("key", None, ["forum.example.com"])
    for use in (
        forums.current,
        lambda: connect_forum(host, CLI, settings),
        lambda: forums.live_uploads(Context(), 5),
    ):
        with pytest.raises(
            ForumError, match=r"only to forum\.example\.com, but the forum is at 127\.0\.0\.1"
        ):
            use()


def test_a_revoked_key_is_an_error_and_not_hidden_content(live, stand_in):
    stand_in.api_key = "another"
    with pytest.raises(ForumError, match="refused the API key"):
        acting_reader(live.forum, Context(username="alice"))


def test_a_visitor_sends_no_credentials(live, stand_in):
    assert live.forum.search(PUBLIC_READER, "printer", 5)
    assert not any("Api-Key" in request.headers for request in stand_in.requests)


def test_a_site_without_visitors_still_shows_only_public_content(live, stand_in):
    stand_in.login_required = True
    live.setup.add_group("team", [stand_in.bot_username])
    assert [hit.topic.title for hit in live.forum.search(PUBLIC_READER, "printer", 5)] == ["Printer trouble"]
    assert live.forum.post(PUBLIC_READER, live.restricted.id) is None


def test_a_site_without_visitors_does_not_show_the_whispers_that_its_bot_sees(live, stand_in):
    stand_in.login_required = True
    whisper = live.reply(live.mod, live.public, "Spammer?", whisper=True)
    with stand_in.database.write() as session:
        session.get(ForumUserRow, live.forum.user(stand_in.bot_username).id).moderator = True
    assert live.forum.search(PUBLIC_READER, "spammer", 5) == []
    assert live.forum.post(PUBLIC_READER, whisper.id) is None


def test_a_username_beyond_ascii_can_act(live):
    user = live.setup.add_user("渡辺")
    assert live.forum.topic(Reader(live.forum.user(user.username)), live.public.topic_id)


@pytest.mark.parametrize("body", [{"errors": ["Slow down"], "error_type": "rate_limit"}, "Slow down"])
def test_a_rate_limit_is_waited_out_and_the_write_made_once(live, stand_in, body):
    stand_in.next_replies = [Reply(body, 429, {"Retry-After": "0"})] * 2
    assert live.forum.create_post(Author(live.bob), live.public.topic_id, "Hi").post_number == 2
    assert len(stand_in.requests) == 3


def test_the_stated_wait_is_kept(live, stand_in):
    stand_in.next_replies = [Reply("Slow down", 429, {"Retry-After": "1"})]
    started = time.monotonic()
    assert live.forum.user("alice")
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize(("headers", "seconds"), [({"Retry-After": "60"}, 30), ({}, 1)])
def test_a_wait_past_the_deadline_fails_at_once(host, live, stand_in, headers, seconds):
    stand_in.next_replies = [Reply("<html>Busy</html>", 429, headers)]
    with pytest.raises(ForumError, match="rate limit"):
        host.services.forums.current(lambda: seconds).user("alice")
    assert len(stand_in.requests) == 1


def test_an_answer_that_trickles_ends_at_the_deadline(host, live, stand_in):
    stand_in.next_replies = [Reply(time.sleep(0.05) or b" " for _ in range(40))]
    with pytest.raises(ForumError, match="timed out"):
        host.services.forums.current(lambda: 0.2).user("alice")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply({"grouped_search_result": {"error": "Site is under load"}}), "under load"),
        (Reply("<html>Sign in</html>"), "not JSON"),
        (Reply({"posts": [{"id": "x"}]}), "not what Discourse sends"),
        (Reply({"errors": ["Read only"], "error_type": "read_only"}, 503), "Read only"),
        (Reply("<html>Bad gateway</html>", 502), "status 502"),
    ],
)
def test_a_failure_is_never_taken_for_no_results(live, stand_in, reply, message):
    stand_in.next_replies = [reply]
    with pytest.raises(ForumError, match=message):
        live.forum.search(PUBLIC_READER, "printer", 5)


def test_a_post_held_for_review_is_not_reported_as_made(live, stand_in):
    stand_in.holds_posts = True
    with pytest.raises(HeldForReviewError):
        live.forum.create_post(Author(live.bob), live.public.topic_id, "Hi")


def test_a_deleted_post_that_staff_are_sent_reads_as_missing(live, stand_in):
    post = stand_in.forum.post(SYSTEM_READER, live.public.id).model_dump(mode="json", exclude={"topic"})
    stand_in.next_replies = [Reply(post | {"deleted_at": "2026-01-01T00:00:00.000Z"})]
    assert live.forum.post(SYSTEM_READER, live.public.id) is None


def test_a_redirect_is_followed_only_within_the_site(live, stand_in, web_server):
    stand_in.next_replies = [Reply(status=301, headers={"Location": f"/t/{live.public.topic_id}.json"})]
    assert live.forum.topic(SYSTEM_READER, 404).title == "Printer trouble"
    stand_in.next_replies = [Reply(status=301, headers={"Location": f"{web_server.url}/t/1.json"})]
    with pytest.raises(ForumError, match="redirects to"):
        live.forum.topic(SYSTEM_READER, 1)
    assert web_server.requests == []


@pytest.mark.parametrize("has_tags", [True, False])
def test_a_site_from_before_tag_objects_reads_and_takes_tags(live, stand_in, has_tags):
    stand_in.old_tags = True
    if not has_tags:
        stand_in.forum.set_tags(live.alice, live.public.topic_id, [])
    forum = live.forum
    posted = forum.create_topic(Author(live.bob), live.general.id, "Old", "Hi", ["a"])
    forum.set_tags(live.bob, posted.topic_id, ["b"], append=True)
    assert forum.topic(PUBLIC_READER, posted.topic_id).tags == ("a", "b")


def test_a_category_that_a_big_site_does_not_list_is_still_found(live, stand_in):
    plans = live.setup.add_category("Plans", parent="Team Room")
    stand_in.unlisted_categories = {"Plans"}
    assert [live.forum.category(Reader(live.bob), name) for name in (plans.id, "plans")] == [plans, plans]
