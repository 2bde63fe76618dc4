"""What Discourse refuses, and what it would let through if we did not check."""

import pytest

from tests.support.scripts import run_body
from tests.support.web_server import Reply
from toolhost.errors import ForumError
from toolhost.forum import PUBLIC_READER, SYSTEM_READER, Author, ForumDeniedError, ForumRefusedError, Reader

NEW_TOPIC = (
    "return discourse.createTopic({category_name: 'General', title: 'Hi', raw: 'Hi', tags: ['official']})"
)


def titles(stand_in):
    return [topic.title for topic in stand_in.forum.filter_topics(SYSTEM_READER, "", 0, 50)]


@pytest.mark.parametrize("unlisted", [set(), {"General"}])
def test_a_tool_cannot_create_a_members_topic_in_a_read_only_category(host, live, stand_in, unlisted):
    stand_in.read_only_categories, stand_in.unlisted_categories = {"General"}, unlisted
    run = run_body(host, NEW_TOPIC, context={"username": "carol"})
    assert "forum_admin" in run.error.message and "Hi" not in titles(stand_in)
    assert run_body(host, NEW_TOPIC, context={"username": "root"}).output["success"]


def test_nor_for_one_who_may_create_none(live, stand_in):
    stand_in.may_not_create_topics.add("carol")
    with pytest.raises(ForumDeniedError):
        live.forum.create_topic(Author(live.carol), live.general.id, "Hi", "Hi")


def test_a_members_topic_does_not_get_a_tag_that_is_kept_for_staff(host, live, stand_in):
    stand_in.staff_tags.add("official")
    run = run_body(host, NEW_TOPIC, context={"username": "carol"})
    assert stand_in.forum.topic(SYSTEM_READER, run.output["topic_id"]).tags == ()
    assert "without its tags: Cette étiquette" in run.logs[0].message


@pytest.mark.parametrize("old_site", [True, False])
def test_an_empty_list_clears_the_tags(host, live, stand_in, old_site):
    stand_in.old_tags = old_site
    body = f"return discourse.editTopic({live.public.topic_id}, {{tags: []}}).topic.tags"
    assert run_body(host, body, context={"username": "alice"}).output == []
    assert stand_in.forum.topic(SYSTEM_READER, live.public.topic_id).tags == ()


def test_staging_a_user_sends_no_mail_and_leaves_no_message(live, stand_in):
    user = live.forum.create_staged_user("ana@example.com", "ana_b", "Ana B")
    assert (user.username, user.name, user.staged, stand_in.mails) == ("ana_b", "Ana B", True, [])
    assert len(stand_in.deleted_topics) == 1


@pytest.mark.parametrize(("email", "username"), [("a@example.com,bob", "ana"), ("a@example.com", "a/b")])
def test_a_user_who_could_not_be_named_is_not_staged(live, stand_in, email, username):
    with pytest.raises(ForumRefusedError):
        live.forum.create_staged_user(email, username, "Ana")
    assert {request.method for request in stand_in.requests} <= {"GET"}


def test_automatic_groups_are_known_by_their_ids(live, stand_in):
    stand_in.automatic_group_names = {"trust_level_1": "niveau_1", "staff": "responsables"}
    live.setup.add_group("staff", ["carol"])
    assert live.forum.user("carol").groups == ("trust_level_0", "trust_level_1", "niveau_1")


@pytest.mark.parametrize("reader", [PUBLIC_READER, SYSTEM_READER])
@pytest.mark.parametrize("body", ["<html>Attention required</html>", {"Message": "Forbidden"}])
def test_a_403_that_is_not_discourses_points_at_the_address(live, stand_in, reader, body):
    stand_in.next_replies = [Reply(body, 403)]
    with pytest.raises(ForumError, match="URL, and any proxy") as caught:
        live.forum.topic(reader, 1)
    assert "key" not in str(caught.value)


def test_a_refused_key_or_bot_is_told_from_a_hidden_topic(live, stand_in):
    stand_in.detailed_404, bot, hidden = True, Reader(live.forum.bot()), live.message.topic_id
    assert live.forum.topic(bot, hidden) is None
    stand_in.suspended.add("helper")
    with pytest.raises(ForumRefusedError, match="cannot act as helper"):
        live.forum.topic(bot, hidden)
    stand_in.api_key = "another"
    with pytest.raises(ForumRefusedError, match="refused the API key"):
        live.forum.topic(Reader(live.carol), hidden)
