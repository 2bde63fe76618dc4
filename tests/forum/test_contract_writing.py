"""Each test runs on both forums."""

import pytest

from toolhost.errors import ForumError
from toolhost.forum import SYSTEM, SYSTEM_READER, Author, ForumDeniedError, Reader


def test_a_new_topic_is_filed_tagged_and_cooked(community):
    forum = community.forum
    posted = forum.create_topic(
        Author(community.carol), community.general.id, "Ünï 你好", "*Hi*", ["A b", "c"]
    )
    post = forum.post(SYSTEM_READER, posted.id)
    assert (post.username, post.raw, post.cooked) == ("carol", "*Hi*", "<p><em>Hi</em></p>")
    assert (post.topic.title, post.topic.tags, post.topic.category.name) == (
        "Ünï 你好",
        ("a-b", "c"),
        "General",
    )


def test_a_reply_can_answer_a_post_or_be_a_whisper(community):
    forum, topic_id = community.forum, community.public.topic_id
    reply = forum.create_post(Author(community.bob), topic_id, "Me too", reply_to=1)
    whisper = forum.create_post(Author(community.mod), topic_id, "Noted", whisper=True)
    assert (reply.post_number, forum.post(SYSTEM_READER, reply.id).reply_to_post_number) == (2, 1)
    assert forum.post(SYSTEM_READER, whisper.id).whisper


def test_an_ordinary_user_is_refused_what_is_not_theirs(community):
    forum, carol, public = community.forum, community.carol, community.public
    closed = community.setup.add_topic("carol", "General", "Done", "Over")
    community.setup.mark_topic(closed.topic_id, closed=True)
    for attempt in (
        lambda: forum.create_topic(Author(carol), community.team_room.id, "Hi", "Hi"),
        lambda: forum.create_post(Author(carol), community.message.topic_id, "Hi"),
        lambda: forum.create_post(Author(carol), closed.topic_id, "Hi"),
        lambda: forum.create_post(Author(carol), public.topic_id, "Hi", whisper=True),
        lambda: forum.edit_post(carol, public.id, "Mine now"),
        lambda: forum.set_tags(carol, public.topic_id, ["spam"]),
        lambda: forum.move_topic(carol, closed.topic_id, community.team_room.id),
        lambda: forum.set_visible(carol, closed.topic_id, False),
    ):
        with pytest.raises(ForumDeniedError):
            attempt()
    assert forum.post(SYSTEM_READER, public.id).raw == "The printer **jams**."


def test_system_rights_let_the_bot_reply_anywhere_under_its_own_name(community):
    forum = community.forum
    bot = Author(forum.user(forum.bot_username), system_rights=True)
    for place, whisper in (
        (community.restricted, False),
        (community.message, False),
        (community.public, True),
    ):
        post = forum.post(SYSTEM_READER, forum.create_post(bot, place.topic_id, "Hello", whisper=whisper).id)
        assert (post.username, post.whisper) == (forum.bot_username, whisper)


def test_an_edit_makes_a_new_version_that_search_follows(community):
    forum = community.forum
    forum.edit_post(community.alice, community.public.id, "It smokes.", "worse")
    post = forum.post(SYSTEM_READER, community.public.id)
    assert (post.raw, post.version, post.edit_reason) == ("It smokes.", 2, "worse")
    assert [len(forum.search(SYSTEM_READER, word, 5)) for word in ("smokes", "jams")] == [1, 0]


def test_a_topic_is_moved_unlisted_and_tagged(community):
    forum, topic_id = community.forum, community.public.topic_id
    forum.set_tags(community.alice, topic_id, ["urgent", "paper"], append=True)
    forum.move_topic(community.alice, topic_id, community.team_room.id)
    forum.set_visible(SYSTEM, topic_id, False)
    topic = forum.topic(Reader(community.bob), topic_id)
    assert (topic.tags, topic.category, topic.visible) == (("paper", "urgent"), community.team_room, False)
    assert forum.search(Reader(community.bob), "jams", 5) == []
    forum.set_tags(community.alice, topic_id, [])
    assert forum.topic(SYSTEM_READER, topic_id).tags == ()


def test_a_staged_user_is_made_once_and_can_be_given_a_topic(community):
    forum = community.forum
    ana = forum.create_staged_user("ana@example.com", "ana", "Ana")
    assert ana.staged
    assert forum.create_staged_user("ana@example.com", "other", "Other") is None
    assert forum.create_staged_user("other@example.com", "ANA", "Other") is None
    posted = forum.create_topic(Author(ana, system_rights=True), community.team_room.id, "By mail", "Hello")
    assert forum.post(SYSTEM_READER, posted.id).username == "ana"
    assert forum.topic(Reader(ana), community.public.topic_id)


def test_a_refusal_gives_the_forums_reason(community):
    with pytest.raises(ForumError, match="Title is limited to 255"):
        community.forum.create_topic(Author(community.alice), community.general.id, "x" * 256, "Hi")
    with pytest.raises(ForumError, match="Email is invalid"):
        community.forum.create_staged_user("no-at-sign", "ana", "Ana")
