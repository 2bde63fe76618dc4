"""How the panel shows the end of an answer, and of a call."""

import pytest
from playwright.sync_api import expect

from tests.support.endings import FIVE_WORDS, NOTICES, answer_with, ending_in, hanging
from tests.support.model_servers import call
from tests.support.personas import store_body
from tests.support.web_server import Reply
from tests.web.panel.persona_page import model, say, store_persona, store_refund
from toolhost.personas import turn

__all__ = ["hanging", "model"]


def chat_page(panel, host, **fields):
    return panel.open(f"/admin/personas/{store_persona(host, **fields).id}")


def test_a_stall_shows_and_stop_keeps_the_words_and_lets_the_chat_go_on(
    panel, host, model, hanging, monkeypatch
):
    monkeypatch.setattr(turn, "STALL_SECONDS", 0)
    model.will(hanging, "Hello again.")
    page = chat_page(panel, host)
    say(page, "Talk")
    expect(page.locator("#activity")).to_contain_text("The model has sent nothing for")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("[data-status=interrupted] .answer")).to_contain_text(FIVE_WORDS)
    assert hanging.hung_up.wait(30)
    expect(page.get_by_role("button", name="Send")).to_be_visible()
    say(page, "Are you there?")
    expect(page.locator("[data-status=done] .answer")).to_have_text("Hello again.")
    expect(page.locator("#turn-1")).to_contain_text("The answer was stopped")


def test_an_admin_watches_and_stops_the_turn_of_another_interface(panel, host, model, hanging):
    store_persona(host)
    model.will(hanging)
    events = host.stream("Support", "Talk", conversation="c")
    next(event for event in events if event.type == "text" and event.text.endswith("five"))
    page = panel.open("/admin/conversations/show?conversation_id=c")
    expect(page.locator(".answer")).to_have_text(FIVE_WORDS)
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("button", name="Go on")).to_be_visible()
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()
    assert list(events)[-1].reply.status == "interrupted"
    assert host.services.audit_log.list().items[0].action == "conversation.stop"


def test_each_answer_that_is_not_whole_says_so_and_can_be_tried_again(panel, host, model):
    model.will(*map(ending_in, NOTICES), "Whole.")
    page = chat_page(panel, host)
    say(page, "Go")
    for notice in NOTICES.values():
        expect(page.locator(".turn .notice")).to_contain_text(notice)
        expect(page.locator("#transcript")).to_have_attribute("aria-busy", "false")
        page.get_by_role("button", name="Try again").click()
    expect(page.locator(".answer").last).to_have_text("Whole.")
    expect(page.locator(".turn .notice")).to_have_count(0)

    model.will(ending_in("content_filter"))
    host.chat("Support", "Another")
    expect(panel.open("/admin/conversations").locator("tbody .badge")).to_have_text(["Filtered", "Done"])


def test_an_error_stays_on_its_turn_when_the_user_writes_again(panel, host, model):
    model.will(Reply({"error": {"message": "Out of credit"}}, 400), "Back again.")
    page = chat_page(panel, host)
    say(page, "One")
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    expect(page.get_by_role("button", name="Send")).to_be_visible()
    say(page, "Two")
    expect(page.locator("[data-status=done] .answer")).to_have_text("Back again.")
    page.reload()
    expect(page.locator("#turn-1 .notice")).to_contain_text("Out of credit")
    expect(page.get_by_role("button", name="Try again")).to_have_count(0)


def test_reasoning_is_folded_and_angle_brackets_stay_text(panel, host, model):
    said = "Use List<String> for <order id>."
    model.will(answer_with(reasoning_content="They want <types>.", content=said))
    page = chat_page(panel, host)
    say(page, "Which type?")
    expect(page.locator("[data-status=done] .answer")).to_have_text(said)
    expect(page.get_by_text("They want <types>.")).to_be_hidden()
    page.get_by_text("Reasoning", exact=True).click()
    expect(page.get_by_text("They want <types>.")).to_be_visible()
    panel.check_quality()


def test_a_withdrawn_call_and_a_returned_error_are_labelled_so(panel, host, model):
    store_refund(host)
    store_body(host, "find", "return {error: 'No such order'}")
    model.will([call("find"), call("refund", order_id=7)], "Fine.")
    page = chat_page(panel, host, tools=["find", "refund"])
    say(page, "Refund 7")
    expect(page.locator("[data-status=needs_approval]")).to_be_visible()
    expect(page.get_by_role("button", name="Send")).to_be_visible()
    say(page, "Never mind")
    expect(page.locator(".tool-call .badge")).to_have_text(["Returned an error", "Withdrawn"])


@pytest.mark.parametrize("fate", ["disabled", "deleted"])
def test_declining_clears_the_waiting_call_of_a_persona_that_is_gone(panel, host, model, fate):
    store_refund(host)
    stored = store_persona(host, tools=["refund"])
    model.will([call("refund", order_id=7), call("refund", order_id=8)])
    host.chat("Support", "Refund both")
    if fate == "deleted":
        host.personas.store.delete(stored.id)
    else:
        host.personas.store.update(stored.id, lambda spec: spec.changed(enabled=False), author="test")
    page = panel.open("/admin/conversations")
    page.get_by_role("link", name="Review").click()
    page.get_by_role("button", name="Decline").first.click()
    expect(page.locator(".tool-call .badge")).to_have_text(["Declined", "Withdrawn"])
    expect(page.locator(".turn .notice")).to_contain_text(fate)
    expect(panel.open("/admin/conversations").get_by_role("link", name="Review")).to_have_count(0)
    assert len(model.requests) == 1
