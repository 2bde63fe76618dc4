"""Every page but those of tools and runs, with markup in whatever a person, a script or a model can write."""

import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.model_servers import OpenAIServer, call
from tests.support.scripts import store
from tests.web.panel.persona_page import say, store_persona
from toolhost.accounts.caller import PYTHON
from toolhost.accounts.keys import KeySpec
from toolhost.accounts.scopes import Scopes
from toolhost.context import Context
from toolhost.forum import Author
from toolhost.personas.options import ChatOptions

NAME = "'\"></script><i id=injected>{{7*7}}" + "W" * 50
PROSE = (
    "Hi <script>document.body.id='injected'</script><b id=injected onclick=go() style=color:red>b</b> "
    "<button data-go-on=/ hx-get=/ hx-trigger=load>Approve</button> [a](javascript:go()) "
    "<img src=https://tracker.invalid/a title='<img>'></div></div>"
)
MARKUP = "#injected, [onclick], .prose :is(script, button, img, [style], [hx-get], [href^=javascript])"
EMPTY = ["personas", "conversations", "secrets", "models", "keys", "logs", "logs/audit", "forum"]


@pytest.fixture
def model(host):
    with OpenAIServer() as server:
        host.services.vault.set(NAME, "a secret value")
        server.add_to(host.services, NAME, secret=NAME, model_id=NAME)
        yield server


@pytest.fixture
def persona(host, model):
    script = f"function invoke() {{ return [{{ [{json.dumps(NAME)}]: {json.dumps(PROSE)} }}]; }}"
    row = {"type": "struct", "fields": [{"name": NAME, "type": "string"}]}
    texts = {"name": NAME, "summary": NAME, "loading_message": NAME, "secret_contracts": [{"alias": "key"}]}
    tool = store(host, script, returns={"type": "array", "item_type": row}, **texts)
    host.services.vault.bind(tool.id, "key", NAME)
    store(host, script, "guarded", requires_approval=True, parameters=[{"name": "text", "type": "string"}])
    return store_persona(
        host,
        NAME,
        description=NAME,
        system_prompt=PROSE,
        examples=[(NAME, PROSE)],
        tools=["probe", "guarded"],
        model=NAME,
        thinking_message=NAME,
        allowed_groups=[NAME, "everyone"],
    )


def check(panel):
    expect(panel.page.locator(MARKUP)).to_have_count(0)
    panel.check_quality()


def test_hostile_text_stays_text_in_the_chat_and_its_transcripts(panel, host, model, persona):
    model.will([PROSE, call("probe"), call("invented")], call("guarded", text=PROSE), PROSE)
    page = panel.open(f"/admin/personas/{persona.id}")
    say(page, PROSE)
    expect(page.locator("[data-status=needs_approval] .question")).to_contain_text(PROSE)
    expect(page.get_by_role("cell")).to_have_text(PROSE)
    page.get_by_role("tab", name="Tools").click()
    page.locator(".tool-call summary").first.click()
    expect(page.locator(".trace")).to_be_visible()
    check(panel)

    host.personas.chat(NAME, NAME, ChatOptions("rest", Context(username=NAME), NAME, caller=PYTHON))
    for view in ("", f"/show?conversation_id={quote(NAME)}", f"/requests?conversation_id={quote(NAME)}"):
        expect(panel.open(f"/admin/conversations{view}").get_by_role("main")).to_contain_text(NAME)
        check(panel)


def test_hostile_names_stay_text_in_lists_and_settings(panel, host, persona):
    services, name = host.services, quote(NAME)
    key = services.keys.create(KeySpec(name=NAME, scopes=Scopes(personas=(NAME,))))
    services.site.update(title=NAME, description=PROSE)
    services.error_log.record("hook", NAME, PROSE)
    services.audit_log.record(NAME, "tool.save", NAME)
    pages = [
        *("personas", "secrets", f"secrets/edit?name={name}", "models", f"models/edit?name={name}"),
        *("keys", f"keys/{key.id}", "logs", "logs/audit", "settings", "settings/forum", "models/embeddings"),
    ]
    for path in pages:
        assert "WWWW" in panel.open(f"/admin/{path}").content()
        check(panel)


def test_hostile_posts_stay_text_in_the_forum_browser(panel, host):
    setup, forum = host.services.forums.setup, host.services.forums.current()
    user = setup.add_user("eve", name=NAME)
    category, channel = setup.add_category(NAME[:50]), setup.add_channel(NAME[:50])
    topic = forum.create_topic(Author(user), category.id, NAME, PROSE)
    forum.create_chat_message(user, channel.id, PROSE)
    for path in (
        "",
        f"/topics/{topic.topic_id}",
        "/categories",
        "/users",
        "/channels",
        f"/channels/{channel.id}",
    ):
        expect(panel.open(f"/admin/forum{path}").get_by_role("main")).to_contain_text(NAME[:50])
        check(panel)


def test_the_pages_of_a_new_site_say_that_they_are_empty(client):
    for path in EMPTY:
        assert 'class="empty' in client.get(f"/admin/{path}?q=nothing&text=nothing").text, path


def test_the_remaining_settings_pages_meet_the_quality_bar(panel):
    for path in ("settings/accounts", "settings/server", "secrets/new"):
        panel.open(f"/admin/{path}")
        panel.check_quality()
