from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolhost.errors import ForumError
from toolhost.forum import PUBLIC_READER, SYSTEM_READER

SEARCHES = {
    "jam": "Jam Trouble",
    "JAMMING": "Jam Trouble",
    "print": "Jam Trouble Ink Budget",
    '"paper jam"': "Jam",
    '"jam paper"': "",
    "printer -paper -ink": "Trouble Budget",
    "jam in:title": "Jam",
    "XK-200": "Ink",
    "error:404": "Jam",
    "likewise": "Trouble",
    "likewise in:first": "",
    "!!!": "",
    "category:general": "Jam Trouble Ink",
    'category:"Team Room"': "Budget",
    "#supplies": "Ink",
    "user:carol": "Trouble Ink",
    "printer @bob": "Jam Budget",
    "tags:paper,ink": "Jam Trouble Ink",
    "tags:paper+urgent": "Jam",
    "-tags:paper": "Ink Budget",
    "status:closed": "Ink",
    "status:open": "Jam Trouble Budget",
    "status:archived": "",
    "status:noreplies": "Jam Ink Budget",
    "status:single_user": "Jam Ink Budget",
    "status:public": "Jam Trouble Ink",
    "min_posts:2": "Trouble",
    "jam max_posts:1": "Jam",
    "jam after:2020-01-31": "Jam Trouble",
    "jam after:7": "Jam Trouble",
    "jam before:2020": "",
}
FILTERS = {
    "category:general": "Jam Trouble Ink",
    "=category:general": "Jam Trouble",
    "category:general:supplies": "Ink",
    "-category:general": "Budget",
    "categories:supplies,team-room": "Ink Budget",
    "tag:paper -tag:urgent": "Trouble",
    "status:closed": "Ink",
    "in:pinned": "Ink",
    "created-by:@bob": "Jam Budget",
    "posts-min:2": "Trouble",
    "views-min:5 likes-max:2": "Ink",
    "topic:1,2": "Trouble Budget",
    "activity-before:2020-01-01": "",
    "created-after:1 jam": "Jam Trouble",
}


@pytest.fixture
def forum(built_in):
    setup = built_in.setup
    setup.add_category("Supplies", parent="General")
    jam = setup.add_topic("bob", "General", "Printer jam", "A paper jam, error:404.", ["paper", "urgent"])
    ink = setup.add_topic("carol", "Supplies", "Printer ink", "Order part XK-200.", ["ink"])
    setup.mark_topic(ink.topic_id, closed=True, pinned=True, views=9, likes=1)
    setup.mark_topic(jam.topic_id, views=5, likes=3)
    built_in.reply(built_in.carol, built_in.public, "Likewise here")
    return built_in.forum


def short(topic):
    return topic.title.split()[1].capitalize()


def test_search_understands_words_and_filters(forum):
    found = {query: {short(hit.topic) for hit in forum.search(SYSTEM_READER, query, 9)} for query in SEARCHES}
    assert found == {query: set(titles.split()) for query, titles in SEARCHES.items()}


def test_the_topic_filter_understands_its_words(forum):
    found = {query: set(map(short, forum.filter_topics(SYSTEM_READER, query, 0, 9))) for query in FILTERS}
    assert found == {query: set(titles.split()) for query, titles in FILTERS.items()}


def test_results_come_in_the_order_asked_for(forum):
    firsts = {"jam": "Jam", "order:latest": "Trouble", "order:latest_topic": "Ink", "order:likes": "Jam"}
    firsts |= {"printer order:views": "Ink", "printer order:oldest": "Trouble"}
    assert {query: short(forum.search(SYSTEM_READER, query, 1)[0].topic) for query in firsts} == firsts
    by_title = forum.filter_topics(SYSTEM_READER, "order:title-asc", 0, 9)
    assert list(map(short, by_title)) == ["Budget", "Ink", "Jam", "Trouble"]


def test_an_excerpt_shows_a_match_deep_in_a_post(built_in):
    built_in.setup.add_topic("bob", "General", "Long", "filler " * 200 + "needle" + " filler" * 200)
    (hit,) = built_in.forum.search(PUBLIC_READER, "needle", 5)
    assert "needle" in hit.excerpt and len(hit.excerpt) == 300


def test_a_word_that_is_not_understood_is_named(forum):
    for query in ("status:solved", "order:best", "before:soon", "max_posts:few", "in:likes"):
        with pytest.raises(ForumError, match=f"{query} is not understood"):
            forum.search(PUBLIC_READER, query, 5)
    with pytest.raises(ForumError, match="no filter assigned"):
        forum.filter_topics(PUBLIC_READER, "assigned:bob", 0, 5)
    with pytest.raises(ForumError, match="at most 100 words"):
        forum.search(PUBLIC_READER, "a " * 101, 5)


def test_no_query_breaks_the_database_or_reveals_what_is_private(forum):
    pieces = [
        *"\"'\\*:()&|!<->^+,@#% \0\ud800é",
        "printer",
        "NOT",
        "OR",
        "NEAR",
        "in:all ",
        "tags:",
        "category:",
        "9" * 19,
    ]

    @given(st.lists(st.sampled_from(pieces), max_size=8).map("".join))
    def check(query):
        with suppress(ForumError):
            topics = [hit.topic for hit in forum.search(PUBLIC_READER, query, 9)]
            topics += forum.filter_topics(PUBLIC_READER, query, 0, 9)
            assert set(map(short, topics)) <= {"Jam", "Trouble", "Ink"}

    check()
