"""What a tool reads, given who asks and where. Each test runs on both forums."""

from toolhost import Context
from toolhost.forum import acting_reader


def seen(community, grants=(), **context):
    """Which of the public topic, the restricted one and the message. Search must agree with reading."""
    forum = community.forum
    reader = acting_reader(forum, Context(**context), grants)
    places = {name: getattr(community, name) for name in ("public", "restricted", "message")}
    readable = {name for name, place in places.items() if forum.post(reader, place.id)}
    found = {hit.topic.id for hit in forum.search(reader, "printer in:all", 10)}
    assert readable == {name for name, place in places.items() if place.topic_id in found}
    return readable


def test_a_user_alone_sees_all_that_they_can(community):
    assert seen(community, username="Alice") == {"public", "restricted", "message"}
    assert seen(community, user_id=community.carol.id) == {"public"}


def test_no_user_and_an_unknown_one_see_what_is_public(community):
    assert seen(community) == seen(community, username="nobody") == {"public"}


def test_the_grant_sees_everything_wherever_it_runs(community):
    assert len(seen(community, ["forum_admin"], username="carol", post_id=community.public.id)) == 3


def test_a_reply_in_public_draws_only_on_what_is_public(community):
    for place in (
        {"post_id": community.public.id},
        {"topic_id": community.public.topic_id},
        {"channel_id": 1},
    ):
        assert seen(community, username="root", **place) == {"public"}


def test_a_place_that_is_unknown_or_contradictory_counts_as_public(community):
    message = community.message
    for place in (
        {"topic_id": 404},
        {"message_id": 1},
        {"post_id": message.id, "topic_id": community.public.topic_id},
        {"post_id": message.id, "channel_id": 1},
    ):
        assert seen(community, username="alice", **place) == {"public"}


def test_a_reply_in_a_restricted_place_draws_on_that_category(community):
    channel = community.setup.add_channel("Team", category="Team Room")
    for place in ({"post_id": community.restricted.id}, {"channel_id": channel.id}):
        assert seen(community, username="alice", **place) == {"public", "restricted"}


def test_naming_a_place_does_not_open_it(community):
    assert seen(community, username="carol", post_id=community.message.id) == {"public"}


def test_a_message_to_the_bot_is_as_private_as_being_alone(community):
    sent = community.setup.add_private_message("alice", [community.forum.bot_username], "Hi", "Hi")
    direct = community.setup.add_channel("Me", members=["alice"])
    for place in ({"post_id": sent.id}, {"channel_id": direct.id}):
        assert len(seen(community, username="alice", **place)) == 3


def test_a_group_message_draws_on_what_every_participant_sees(community):
    setup = community.setup
    with_bob = setup.add_private_message("alice", ["bob"], "Hi", "Hi")
    with_carol = setup.add_private_message("alice", ["bob", "carol"], "Hi", "Hi")
    with_staff = setup.add_private_message("alice", ["staff"], "Hi", "Hi")
    chat_with_carol = setup.add_channel("Us", members=["alice", "carol"])
    assert len(seen(community, username="alice", post_id=with_bob.id)) == 3
    for place in ({"post_id": with_carol.id}, {"post_id": with_staff.id}, {"channel_id": chat_with_carol.id}):
        assert seen(community, username="alice", **place) == {"public"}


def test_a_run_with_no_user_cannot_read_the_bots_inbox(community):
    forum = community.forum
    first, second = (
        community.setup.add_private_message(name, [forum.bot_username], "Hi", "Hi")
        for name in ("alice", "bob")
    )
    assert forum.post(acting_reader(forum, Context()), first.id) is None
    reader = acting_reader(forum, Context(post_id=first.id))
    assert [bool(forum.post(reader, sent.id)) for sent in (first, second)] == [True, False]


def test_whispers_feed_only_a_reply_that_is_a_whisper(community):
    forum = community.forum
    whisper = community.reply(community.mod, community.public, "Spammer?", whisper=True)
    for post, expected in ((community.public, False), (whisper, True)):
        reader = acting_reader(forum, Context(username="mod", post_id=post.id))
        assert bool(forum.post(reader, whisper.id)) is expected
        assert bool(forum.search(reader, "spammer", 5)) is expected
