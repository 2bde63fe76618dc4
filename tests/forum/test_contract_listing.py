"""The built-in tools that list and summarize, on both forums."""

import pytest

from tests.support.model_servers import call, model  # noqa: F401
from toolhost import Persona


@pytest.fixture
def use(host, model):  # noqa: F811
    def output(asked, **context):
        model.will(asked, "Done")
        persona = Persona(system_prompt="Help.", tools=["ListCategories", "ListTags", "Summarize"])
        (run,) = host.chat(persona, "Go", context=context).tool_executions
        return run.error.message if run.error else run.output

    return output


def test_categories_are_those_that_the_asker_and_the_audience_see(use, community):
    def names(**context):
        return {one["name"] for one in use(call("categories"), **context)}

    assert {"General", "Team Room"} <= names(username="alice")
    for context in ({"username": "carol"}, {"username": "alice", "post_id": community.public.id}):
        assert "General" in (seen := names(**context)) and "Team Room" not in seen


def test_tags_are_those_of_public_topics(use, community):
    community.setup.add_topic("bob", "General", "Toner", "Out.", ["toner", "paper"])
    community.setup.add_topic("bob", "Team Room", "Layoffs", "Soon.", ["layoffs"])
    assert use(call("tags"), username="bob") == [
        {"name": "paper", "topic_count": 2},
        {"name": "toner", "topic_count": 1},
    ]


def test_tags_that_a_site_lists_by_group(use, live, stand_in):
    stand_in.tags_by_group = True
    assert use(call("tags")) == [{"name": "paper", "topic_count": 1}]


def test_a_summary_gets_both_ends_of_a_topic_that_may_be_shown(use, community):
    for number in range(2, 85):
        community.reply(community.bob, community.public, f"Post {number} " + "x" * 30_000 * (number < 5))
    found = use(call("summary", topic_id=community.public.topic_id, guidance="Be brief."), username="bob")
    assert [post["post_number"] for post in found["posts"]] == [*range(1, 41), *range(45, 85)]
    assert "41 to 44" in found["left_out"] and "Be brief." in found["task"]
    assert 59_000 < sum(len(post["raw"]) for post in found["posts"]) <= 60_000
    hidden = call("summary", topic_id=community.restricted.topic_id)
    assert use(hidden, username="bob", post_id=community.public.id) == "Topic not found"
