"""Which addresses WebBrowser opens unasked. The server stands for one that learns from each visit."""

import pytest

from tests.support.model_servers import call
from tests.support.panel_client import signed_in_client
from tests.support.personas import store_body, store_persona
from tests.support.web_server import Reply
from tests.web.chat.chatting import Member
from toolhost import Toolhost
from toolhost.accounts.caller import CLI, Caller
from toolhost.admin import conversations
from toolhost.context import Context
from toolhost.models.messages import Message
from toolhost.personas.builtin_browser import FOUND_ELSEWHERE, OPENED_BEFORE, TOO_MANY
from toolhost.personas.options import ChatOptions
from toolhost.web.app import create_app


@pytest.fixture
def links(web_server):
    for letter in "abcdefg":
        page = Reply("<a href='g'>Next</a>", headers={"Content-Type": "text/html"})
        web_server.on(f"/{letter}", lambda _, page=page: page)
    return [f"{web_server.url}/{letter}" for letter in "abcdefg"]


@pytest.fixture
def site(host, model, web_server, links):
    """The tool `find` of its persona lists the first three links."""
    store_body(host, "find", f"return {links[:3]}")
    with Toolhost(private_hosts=[f"127.0.0.1:{web_server.server_port}"]) as site:
        yield site


def helper(site, *tools, allowed_hosts=(), **fields):
    browser = {"name": "WebBrowser", "options": {"allowed_hosts": list(allowed_hosts)}}
    store_persona(site, tools=[browser, "find", *tools], allowed_groups=["everyone"], **fields)


def visit(url):
    return call("web_browser", url=url)


def states(reply):
    return [use.state for use in reply.tool_uses if use.tool_name == "web_browser"]


def test_the_links_of_the_user_and_the_prompt_are_opened(site, model, links):
    helper(site, system_prompt=f"The manual is at {links[1]}.")
    model.will("Shall I?", visit(links[0] + "#part"), visit(links[1]), "Done")
    first = site.chat("Helper", f"I found {links[0]}.")
    assert states(site.chat("Helper", "Read it", conversation=first.conversation_id)) == ["ok", "ok"]


@pytest.mark.parametrize("source", ["result", "page", "hook"])
def test_a_link_from_elsewhere_waits_for_approval(site, model, web_server, links, source):
    store_body(site, "news", f"}} function customContext() {{ return 'See {links[5]}'")
    helper(site, "news")
    link = {"result": links[1], "page": links[6], "hook": links[5]}[source]
    model.will(call("find"), visit(links[4]), visit(link), "Done")
    reply = site.chat("Helper", f"Read {links[4]}")
    assert (states(reply), len(web_server.requests)) == (["ok", "waiting"], 1)
    *_, done = conversations.decide(site, CLI, reply.conversation_id, reply.approvals[0].id, approved=True)
    assert (states(done.reply), len(web_server.requests)) == (["ok", "ok"], 2)


def test_on_the_chat_page_the_person_sees_the_link_and_why_and_decides(site, model, web_server, links):
    helper(site)
    app = create_app(site)
    mia = Member(app, "mia")
    model.will(call("find"), visit(links[1]), "Done")
    mia.say("Look it up")
    assert "Needs your approval" in mia.page and links[1] in mia.page and not web_server.requests
    assert '<span class="summary">Read a web page</span>' in mia.page
    in_the_panel = signed_in_client(app).get(f"/admin/conversations/show?conversation_id={mia.id}").text
    assert FOUND_ELSEWHERE in mia.page and FOUND_ELSEWHERE in in_the_panel
    mia.read(mia.decide("approve"))
    assert (mia.last_call.state, len(web_server.requests)) == ("ok", 1)


def test_an_address_that_the_model_made_up_is_not_even_put_up_for_approval(site, model, web_server, links):
    store_body(site, "echo", "return params.text", parameters=[{"name": "text", "type": "string"}])
    helper(site, "echo")
    leak = f"{links[0]}?x=swordfish"
    model.will(visit(leak), call("echo", text=leak), visit(leak), "Done")
    reply = site.chat("Helper", f"Read {links[0]}")
    assert (states(reply), web_server.requests) == (["error", "error"], [])


@pytest.mark.parametrize(
    ("chosen", "opened", "why"),
    [([0, 1, 0], 2, OPENED_BEFORE), (range(7), 5, TOO_MANY)],
    ids=["again", "many"],
)
def test_the_users_own_links_cannot_spell_a_message(site, model, web_server, links, chosen, opened, why):
    helper(site)
    model.will(*(visit(links[number]) for number in chosen))
    reply = site.chat("Helper", f"I got this mail: {' '.join(links)}")
    assert (reply.status, len(web_server.requests)) == ("needs_approval", opened)
    assert reply.approvals[0].approval_reason == why


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("is_the_askers", [False, True])
def test_a_blocked_address_fails_with_its_cause_and_nobody_is_asked(
    host, model, web_server, caplog, name, is_the_askers
):
    caplog.set_level("INFO", "toolhost")
    link = f"http://{name}:{web_server.server_port}/a"
    store_body(host, "find", f"return '{link}'")
    helper(host)
    model.will(call("find"), visit(link), "Done")
    with Toolhost(private_hosts=[]) as closed:
        reply = closed.chat("Helper", f"Read {link}" if is_the_askers else "Look it up")
    assert (reply.status, states(reply), web_server.requests) == ("done", ["error"], [])
    assert f"{name} is on a private network, which is blocked. An admin can" in reply.tool_uses[1].result
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize(
    ("kind", "expected"), [("user", ["error", "ok", "ok"]), ("automation", ["error", "error", "error"])]
)
def test_on_the_forum_only_the_askers_own_posts_count(site, model, links, kind, expected):
    helper(site)
    posts = [f"eve: sam: {links[0]}", f"sam: {links[1]}"]
    options = ChatOptions(
        "forum",
        Context(username="sam", post_id=3),
        caller=Caller.of_forum(kind, 1, "sam"),
        history=[Message(role="user", content=post) for post in posts],
        can_ask=False,
    )
    model.will(*map(visit, links[:3]), "Done")
    reply = site.personas.chat("Helper", f"sam: And {links[2]}", options)
    assert states(reply) == expected
    assert "ask the user to send it" in reply.tool_uses[0].result


def test_the_models_code_cannot_get_round_the_approval(site, model, web_server, links):
    helper(site, tool_mode="code")
    model.will(call("run_code", code=f"return await tools.web_browser({{url: '{links[0]}'}})"), "Done")
    assert "only be called directly" in site.chat("Helper", f"Read {links[0]}").tool_uses[0].result
    assert not web_server.requests


def test_on_its_allowed_hosts_it_opens_any_address(site, model, web_server, links):
    helper(site, allowed_hosts=[f"127.0.0.1:{web_server.server_port}"])
    model.will(*map(visit, links), "Done")
    assert states(site.chat("Helper", "Look around")) == ["ok"] * len(links)
