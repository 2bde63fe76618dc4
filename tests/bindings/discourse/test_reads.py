from tests.support.scripts import output_of

LIST_FORM = {
    *("id", "title", "fancy_title", "slug", "posts_count", "reply_count", "highest_post_number", "image_url"),
    *("created_at", "last_posted_at", "bumped", "bumped_at", "archetype", "unseen", "pinned", "unpinned"),
    *("visible", "closed", "archived", "bookmarked", "liked"),
}


def test_posts_come_with_their_text_and_topic(host, community):
    for number in range(22):
        community.reply(community.bob, community.public, f"Reply {number}")
    post, by_number, first, two, chosen, missing = output_of(
        host,
        """const numbers = (options) => discourse.getTopicPosts(1, options).map((post) => post.post_number);
        return [discourse.getPost("1"), discourse.getTopicPost(1, 1).id, numbers({limit: 99}),
          numbers({limit: 2}), numbers({post_numbers: [23, 1]}),
          [discourse.getPost(404), discourse.getTopicPost(1, 404),
          discourse.getTopicPosts(404), discourse.getTopic(404), discourse.getUser("nobody")]]""",
    )
    assert (post["raw"], post["username"], set(post["topic"])) == (
        "The printer **jams**.",
        "alice",
        LIST_FORM,
    )
    assert post["created_at"].endswith("Z")
    assert (by_number, len(first), two, chosen) == (1, 20, [1, 2], [1, 23])
    assert missing == [None, None, [], None, None]


def test_a_topic_has_the_same_shape_alone_and_in_a_list(host, community):
    topic, listed = output_of(
        host, 'return [discourse.getTopic(1), discourse.filterTopics({q: "tag:paper"})]'
    )
    assert {name: value for name, value in topic.items() if name not in LIST_FORM} == {
        "url": "/t/printer-trouble/1",
        "tags": ["paper"],
        "first_post_id": 1,
        "category_id": 1,
        "category_name": "General",
        "category_slug": "general",
        "views": 0,
        "like_count": 0,
    }
    assert listed == {"query": "tag:paper", "page": 0, "limit": 30, "topics": [topic]}


def test_search_echoes_its_arguments_and_shapes_its_rows(host, community):
    community.setup.add_category("Help Desk", parent="General")
    community.setup.add_topic("bob", "Help Desk", "Toner", "The printer is empty", ["ink", "urgent"])
    options = {"search_query": "printer", "category": "Help Desk", "tags": ["ink", "x"], "max_results": 5}
    found, nothing = output_of(
        host,
        "return [{...params, user: null, hyde: true}, {search_query: 'zebra'}].map(discourse.search)",
        options,
    )
    (row,) = found["rows"]
    assert found["args"] == options
    assert row.pop("created") and {row.pop("topic_views"), row.pop("topic_likes")} <= {0, None}
    assert row == {
        "title": "Toner",
        "url": "/t/toner/4/1",
        "username": "bob",
        "excerpt": "The printer is empty",
        "category": "General > Help Desk",
        "likes": 0,
        "topic_replies": 0,
        "tags": "ink, urgent",
    }
    assert (nothing["rows"], nothing["instruction"]) == ([], "nothing was found, expand your search")


def test_a_user_shows_nothing_private_even_with_the_grant(host, community):
    community.forum.create_staged_user("ana@example.com", "ana", "Ana")
    users = output_of(
        host,
        'const ana = discourse.getUser("ANA"); return [ana, discourse.getUser(String(ana.id))]',
        grants=["forum_admin"],
    )
    assert users[0] == users[1] and users[0]["name"] == "Ana"
    assert not any(word in str(users) for word in ("example.com", "staged", "ip_address", "private answer"))


def test_links_include_the_subfolder_of_a_live_site(host, stand_in):
    stand_in.subfolder = "/community"
    stand_in.connect(host.services)
    links = output_of(
        host,
        """const made = discourse.createTopic({category_name: "general", title: "Hello", raw: "Hello"});
        return [discourse.baseUrl, made.topic_url, discourse.getTopic(made.topic_id).url]""",
    )
    assert links == [stand_in.url, f"{stand_in.url}/t/hello/1", "/community/t/hello/1"]
