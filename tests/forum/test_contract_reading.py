"""Each test runs on both forums."""

from toolhost.forum import PUBLIC_READER, SYSTEM_READER, Reader


def numbers(posts):
    return [post.post_number for post in posts]


def test_a_user_is_found_by_id_or_name_with_groups_and_staff_status(community):
    forum = community.forum
    alice = forum.user("ALICE")
    assert (alice.id, alice.name, alice.groups[-1:], alice.staff) == (
        community.alice.id,
        "Alice Ames",
        ("team",),
        False,
    )
    assert forum.user(alice.id) == alice
    assert forum.user("mod").staff and not forum.user("mod").admin
    assert not forum.user(forum.bot_username).staff
    assert [forum.user(name) for name in ("nobody", 4040, "../site", "a?b", "\ud800")] == [None] * 5


def test_a_category_is_found_by_id_name_or_slug_by_those_who_see_it(community):
    forum, room = community.forum, community.team_room
    community.setup.add_category("Plans", parent="Team Room")
    member = Reader(community.alice)
    assert [forum.category(member, name) for name in (room.id, "team room", "team-room")] == [room] * 3
    assert forum.category(member, "plans").full_name == "Team Room > Plans"
    assert [forum.category(Reader(community.carol), name) for name in (room.id, "Plans")] == [None, None]


def test_a_topic_carries_its_category_tags_and_first_post(community):
    topic = community.forum.topic(PUBLIC_READER, community.public.topic_id)
    assert (topic.title, topic.slug, topic.tags) == ("Printer trouble", "printer-trouble", ("paper",))
    assert (topic.category, topic.first_post_id) == (community.general, community.public.id)
    assert topic.bumped_at == topic.last_posted_at


def test_a_message_names_its_participants(community):
    sent = community.setup.add_private_message("carol", ["mod", "team"], "Help", "Please")
    topic = community.forum.topic(Reader(community.bob), sent.topic_id)
    assert topic.private_message and topic.category is None
    assert [user.username for user in topic.participants.users] == ["carol", "mod"]
    assert topic.participants.groups == ("team",)


def test_each_reader_sees_only_what_is_open_to_them(community):
    forum, places = community.forum, (community.public, community.restricted, community.message)
    for user, expected in [
        (None, [True, False, False]),
        (community.carol, [True, False, False]),
        (community.mod, [True, False, False]),
        (community.alice, [True, True, True]),
        (community.root, [True, True, True]),
    ]:
        reader = Reader(user)
        assert [bool(forum.topic(reader, place.topic_id)) for place in places] == expected
        assert [bool(forum.post(reader, place.id)) for place in places] == expected
        assert [bool(forum.first_posts(reader, place.topic_id, 5)) for place in places] == expected
        assert [bool(forum.recent_posts(reader, place.topic_id, 5)) for place in places] == expected
        assert [bool(forum.posts_at(reader, place.topic_id, [1])) for place in places] == expected


def test_what_is_missing_reads_as_nothing(community):
    forum = community.forum
    assert (forum.topic(SYSTEM_READER, 404), forum.post(SYSTEM_READER, 2**62)) == (None, None)
    assert forum.first_posts(SYSTEM_READER, 404, 5) == []


def test_only_staff_see_a_whisper(community):
    forum, topic_id = community.forum, community.public.topic_id
    whisper = community.reply(community.mod, community.public, "Spammer?", whisper=True)
    community.reply(community.bob, community.public, "Same here")
    assert forum.post(Reader(community.alice), whisper.id) is None
    assert numbers(forum.first_posts(Reader(community.alice), topic_id, 5)) == [1, 3]
    assert forum.post(Reader(community.mod), whisper.id).whisper
    assert forum.search(Reader(community.alice), "spammer", 5) == []


def test_a_long_topic_is_read_from_either_end(community):
    replies = [community.reply(community.bob, community.public, f"Reply {number}") for number in range(2, 46)]
    forum, topic_id = community.forum, community.public.topic_id
    assert numbers(forum.first_posts(PUBLIC_READER, topic_id, 25)) == list(range(1, 26))
    assert numbers(forum.recent_posts(PUBLIC_READER, topic_id, 30)) == list(range(16, 46))
    earlier = forum.recent_posts(PUBLIC_READER, topic_id, 2, up_to=replies[-5].id)
    assert [post.raw for post in earlier] == ["Reply 40", "Reply 41"]
    assert numbers(forum.posts_at(PUBLIC_READER, topic_id, [44, 2, 99, 2])) == [2, 44]


def test_search_and_filters_find_only_what_the_reader_sees(community):
    forum = community.forum

    def found(reader, query):
        return {hit.topic.title for hit in forum.search(reader, query, 10)}

    assert found(PUBLIC_READER, "printer in:all") == {"Printer trouble"}
    assert found(Reader(community.alice), "printer") == {"Printer trouble", "Printer budget"}
    assert found(Reader(community.alice), "printer in:messages") == {"Printer password"}
    assert found(Reader(community.carol), "swordfish in:all") == set()
    assert len(forum.filter_topics(PUBLIC_READER, "status:open", 0, 10)) == 1
    assert len(forum.filter_topics(Reader(community.alice), "status:open", 0, 10)) == 2


def test_lists_longer_than_a_page_of_the_site_come_whole(community):
    made = [community.setup.add_topic("bob", "General", f"Toner {n}", "Toner & ink") for n in range(55)]
    hits = community.forum.search(PUBLIC_READER, "toner order:oldest", 53)
    assert [hit.topic.id for hit in hits] == [one.topic_id for one in made[:53]]
    assert hits[0].excerpt == "Toner & ink"
    topics = community.forum.filter_topics(PUBLIC_READER, "created-by:bob order:created-asc", 28, 4)
    assert [topic.first_post_id for topic in topics] == [one.id for one in made[28:32]]
