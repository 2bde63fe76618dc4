"""Each test runs on both forums."""

import pytest

from toolhost.forum import ForumDeniedError


def texts(messages):
    return [message.message for message in messages]


def test_a_channel_is_found_by_name_before_slug(community):
    for number in range(26):
        community.setup.add_channel(f"Ops Room {number}")
    wanted = community.setup.add_channel("Ops Room")
    found = [community.forum.channel(community.carol, name) for name in ("ops room", "ops-room", wanted.id)]
    assert found == [wanted] * 3
    assert community.forum.channel(community.carol, "ops") is None


def test_a_message_is_sent_without_having_joined_and_read_back(community):
    forum, carol = community.forum, community.carol
    channel = forum.channel(carol, "general")
    first = forum.create_chat_message(carol, channel.id, "Hello")
    second = forum.create_chat_message(carol, channel.id, "Again", in_reply_to_id=first.id)
    read = forum.chat_message(community.bob, channel.id, second.id)
    assert (read.username, read.message, read.in_reply_to_id) == ("carol", "Again", first.id)
    assert forum.chat_message(carol, channel.id, 404) is None


def test_history_ends_at_a_message_and_keeps_threads_apart(community):
    forum, bob = community.forum, community.bob
    sent = [community.chat(bob, 1, str(number)) for number in range(70)]
    forum.create_chat_message(bob, 1, "aside", thread_id=sent[3].id)
    assert texts(forum.chat_history(bob, 1, 60)) == texts(sent[10:])
    assert texts(forum.chat_history(bob, 1, 40, up_to=sent[50].id)) == texts(sent[11:51])
    assert texts(forum.chat_history(bob, 1, 10, thread_id=sent[3].id)) == ["3", "aside"]


def test_restricted_and_direct_channels_are_closed_to_others(community):
    forum = community.forum
    team = community.setup.add_channel("Team", category="Team Room")
    direct = community.setup.add_channel("Us", members=["alice", "bob"])
    assert {"alice", "bob"} <= {
        user.username for user in forum.channel(community.bob, direct.id).participants.users
    }
    for channel in (team, direct):
        sent = forum.create_chat_message(community.alice, channel.id, "Secret")
        assert forum.channel(community.carol, channel.id) is None
        assert forum.chat_message(community.carol, channel.id, sent.id) is None
        assert forum.chat_history(community.carol, channel.id, 5) == []
        with pytest.raises(ForumDeniedError):
            forum.create_chat_message(community.carol, channel.id, "Let me in")
