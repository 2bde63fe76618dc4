"""In Chromium, at the size of a phone."""

import pytest
from playwright.sync_api import expect

from tests.support.api import ok
from tests.support.members import join
from tests.support.model_servers import call, chunk, sse
from tests.support.personas import store_body, store_persona
from tests.web.chat.chatting import ORDER, say, store_refund
from tests.web.panel.editor_page import open_editor
from toolhost.personas.options import ChatOptions
from toolhost.web.chat import own

PHONE = {"width": 400, "height": 760}


def check_quality(visitor):
    visitor.check_quality()
    visitor.page.set_viewport_size(PHONE)
    assert visitor.page.evaluate("axe.run().then(r => r.violations.map(v => v.id + v.nodes[0].html))") == []


@pytest.fixture
def page(visitor):
    visitor.page.set_viewport_size(PHONE)
    return visitor.page


def test_a_member_picks_a_persona_sends_a_file_rates_and_deletes(
    visitor, page, host, model, web_server, gate
):
    url = web_server.on("/", lambda _request: gate.wait(60) and "ready")
    body = f"http.get('{url}'); return [{{order_id: 7, item: upload.getText(context.attachments[0].id)}}]"
    returns = {"type": "array", "item_type": ORDER}
    store_body(host, "orders", body, returns=returns, summary="List orders", loading_message="Searching...")
    store_persona(host, "Support", tools=["orders"], description="Answers questions about your orders.")
    store_persona(host, "Sales")
    join(visitor, host)
    check_quality(visitor)
    page.get_by_role("link", name="Support").click()
    expect(page.get_by_text("What would you like to ask?")).to_be_visible()
    check_quality(visitor)

    model.will(call("orders"), "You ordered a **lamp**.")
    page.locator("[type=file]").set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": b"Lamp"}
    )
    say(page, "What did I order?")
    expect(page.locator(".tool-call")).to_have_text("Searching...")
    gate.set()
    expect(page.get_by_role("row", name="7 Lamp")).to_be_visible()
    page.get_by_role("button", name="Good answer").click()
    expect(page.get_by_role("button", name="Good answer", pressed=True)).to_be_visible()
    check_quality(visitor)
    page.get_by_role("button", name="Menu").click()
    expect(page.get_by_role("link", name="What did I order?")).to_have_attribute("aria-current", "page")
    check_quality(visitor)

    page.reload()
    expect(page.get_by_role("button", name="Good answer", pressed=True)).to_be_visible()
    page.get_by_role("button", name="Delete this conversation").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Deleted the conversation.")).to_be_visible()
    assert host.personas.conversations.list().items == []


def test_stop_ends_an_answer_also_after_a_reload(visitor, page, host, model, gate):
    def endless():
        while not gate.wait(0.05):
            yield chunk(content="word ")

    store_persona(host)
    join(visitor, host)
    model.will(lambda _body: sse(endless()), lambda _body: sse(endless()))
    say(page, "Talk")
    expect(page.locator(".answer")).to_contain_text("word word")
    page.get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Go on").click()
    expect(page.locator(".answer")).to_have_count(2)
    page.reload()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("The answer was stopped.")).to_be_visible()


def test_the_asker_approves_and_the_open_page_follows_an_admins_decision(visitor, page, host, model, admin):
    tool = store_refund(host, approver="asker")
    join(visitor, host)
    model.will(call("refund", order_id=9), "Refunded.", call("refund", order_id=4), "That one too.")
    say(page, "Refund order 9")
    expect(page.locator(".tool-call.waiting").get_by_role("definition")).to_have_text("9")
    check_quality(visitor)
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("[data-status=done]")).to_contain_text("Refund 1")

    host.tools.save(tool.spec.changed(approver="admin"), author="test", tool_id=tool.id)
    say(page, "And order 4")
    expect(page.locator("[data-status=needs_approval]")).to_contain_text("Waiting for an admin")
    check_quality(visitor)
    (waiting,) = ok(admin.get("/conversations?waits_for=admin"))["items"]
    (use,) = host.personas.conversations.get(waiting["id"]).entries[-1].tool_uses
    ok(admin.post(f"/conversations/{waiting['id']}/approvals/{use.id}", json={"approved": True}))
    expect(page.locator(".answer").last).to_have_text("That one too.")


def test_older_conversations_load_and_the_composer_stays_at_the_bottom(
    visitor, page, host, model, monkeypatch
):
    monkeypatch.setattr(own, "CONVERSATIONS_LISTED", 2)
    store_persona(host)
    caller = join(visitor, host).caller
    for question in ("One", "Two", "Three"):
        model.will("Long" * 100 + "\n\nMore." * 50)
        host.personas.chat("Helper", question, ChatOptions("chat", caller=caller))
    page.reload()
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Older conversations").click()
    expect(page.get_by_role("list", name="Conversations").get_by_role("listitem")).to_have_text(
        ["Three", "Two", "One"]
    )
    page.get_by_role("link", name="One", exact=True).click()
    expect(page.get_by_role("button", name="Good answer")).to_be_in_viewport()
    box = page.locator("#composer").bounding_box()
    assert PHONE["height"] - 20 < box["y"] + box["height"] <= PHONE["height"]


def test_the_editor_sets_who_approves(panel, host):
    editor = open_editor(panel, store_refund(host, requires_approval=False))
    access = editor.tab("Access")
    expect(access.get_by_label("Approved by")).to_be_hidden()
    access.get_by_label("Needs approval").check()
    access.get_by_label("Approved by").select_option("The person who asks")
    editor.save()
    assert host.tools.get("refund").spec.approver == "asker"
    access.get_by_label("Needs approval").uncheck()
    editor.save()
    assert not host.tools.get("refund").spec.requires_approval
