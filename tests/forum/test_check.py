import pytest

from tests.support.discourse_stand_in.discourse_ai import PLUGIN
from tests.support.discourse_stand_in.webhooks import connect_with_webhook
from tests.support.web_server import Reply
from toolhost.accounts.caller import CLI, PYTHON
from toolhost.admin.forum_check import check_forum
from toolhost.admin.site import disconnect_forum
from toolhost.errors import InvalidError
from toolhost.forum import SYSTEM_READER

IMPORT = "Tools and agents to import"


@pytest.fixture
def check(host, live, stand_in):
    """Gives the findings that are not `ok`, by name."""
    connect_with_webhook(stand_in, host.services)
    live.setup.add_private_message("alice", ["helper"], "Help", "Hello")
    live.chat(live.bob, 1, "Aside", thread_id=live.chat(live.alice, 1, "Hello").id)

    def run(category=None):
        result = check_forum(host, PYTHON, category)
        assert result.ok == all(one.status != "differs" for one in result.findings)
        return {one.name: f"{one.status}: {one.detail}" for one in result.findings if one.status != "ok"}

    return run


def test_without_a_category_it_only_reads_and_fits_in_a_minutes_requests(host, check, stand_in):
    assert check() == {}
    assert {request.method for request in stand_in.requests} == {"GET"} and len(stand_in.requests) <= 32
    assert host.services.audit_log.list().items[0].note == "Only read. Differs: nothing."


@pytest.mark.parametrize("old_site", [True, False])
def test_with_one_it_writes_there_and_cleans_up(check, live, stand_in, old_site):
    stand_in.old_tags = old_site
    assert check("general") == {}
    (topic_id,) = stand_in.deleted_topics
    posts = stand_in.forum.first_posts(SYSTEM_READER, topic_id, 10)
    assert [post.username for post in posts] == ["system", "helper", "helper"]
    assert [one.message for one in stand_in.forum.chat_history(live.bob, 1, 10)] == ["Hello"]


def test_the_topic_is_deleted_even_if_a_step_fails(check, stand_in):
    stand_in.holds_posts = True
    assert "review" in check("general")["Reply as the bot"] and stand_in.deleted_topics


@pytest.mark.parametrize(
    ("path", "reply", "name", "finding"),
    [
        ("/filter.json", Reply("", 404), "Topic lists", "differs: The forum does not offer topic filters"),
        ("/search.json", {"posts": [{"id": 1}]}, "Search", "differs: The forum's answer is not what"),
        ("/c/1/show.json", {"category": {"id": 1, "name": "a", "slug": "a"}}, "Categories", "differs"),
        ("/t/2/posts.json", {"post_stream": {"posts": [{}]}}, "Posts", "differs: /t/{id}/posts lacks"),
        ("/chat/api/channels", Reply("", 404), "Chat", "skipped: Chat is off"),
        ("/tags.json", {"list": []}, "Tags", "differs: Tags are not listed"),
        ("/tags.json", Reply("", 404), "Tags", "skipped: Tagging is off"),
        (f"{PLUGIN}/ai-tools.json", {"ai_tools": [{"id": 1}]}, IMPORT, "differs: The list has no script"),
        (f"{PLUGIN}/ai-tools.json", Reply("", 404), IMPORT, "skipped: Discourse AI is off"),
        ("/admin/api/web_hooks.json", {"web_hooks": []}, "Webhook", "differs: The site has no webhook"),
    ],
)
def test_a_route_that_differs_is_named_and_the_rest_are_still_tried(
    check, stand_in, path, reply, name, finding
):
    stand_in.server.on(path, reply)
    found = check()
    assert found.pop(name).startswith(finding)
    assert all(rest.startswith("skipped") for rest in found.values())


def test_what_will_silence_the_bot_is_a_warning(check, stand_in):
    stand_in.trust_levels["helper"] = 0
    stand_in.web_hooks[0]["web_hook_event_types"].pop()
    found = check()
    assert "trust level 0" in found["The bot's rights"]
    assert found["Webhook"] == "warning: The site's webhook does not send chat_message_created."


def test_with_a_refused_key_nothing_else_is_tried(host, check, stand_in):
    assert host.services.forums.key_state().works
    stand_in.api_key = "another"
    assert "refused the API key" in host.services.forums.key_state().problem
    stand_in.requests.clear()
    assert (list(check("general")), len(stand_in.requests)) == (["The key and the bot's account"], 1)


def test_it_needs_a_site_and_a_category_of_that_site(host, check):
    with pytest.raises(InvalidError, match="no category 'Nowhere'"):
        check("Nowhere")
    disconnect_forum(host, CLI)
    with pytest.raises(InvalidError, match="No Discourse site"):
        check()
