from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.browser import PASSWORD
from tests.support.model_servers import call
from tests.support.scripts import key_caller
from tests.web.panel.persona_page import model, store_persona, store_refund
from toolhost.accounts.caller import PYTHON
from toolhost.context import Context
from toolhost.personas.options import ChatOptions
from toolhost.web.html.turns import TURNS_PER_PAGE

__all__ = ["model"]


def address(view, conversation_id, **more):
    return f"/admin/conversations/{view}?{urlencode({'conversation_id': conversation_id, **more})}"


@pytest.fixture
def waiting(host, model):
    """A reply over REST that waits for approval."""
    store_refund(host)
    store_persona(host, tools=["refund"])
    model.will(call("refund", order_id=7))
    options = ChatOptions("rest", caller=key_caller(1, tools=["refund"]))
    return host.personas.chat("Support", "Refund order 7", options)


def test_each_message_has_its_author_and_is_found_by_it(panel, host, model):
    store_persona(host, allowed_groups=["everyone"])
    model.will("One", "Two")
    for username in ("Alice", "bob"):
        host.chat("Support", f"From {username}", conversation="c", context={"username": username})
    page = panel.open("/admin/conversations?username=alice")
    page.get_by_role("link", name="From Alice").click()
    expect(page.locator(".question")).to_have_text(["Alice: From Alice", "bob: From bob"])


def test_conversations_stay_with_a_persona_that_is_renamed(panel, host, model):
    first = store_persona(host)
    model.will("Hi")
    host.chat("Support", "An early question")
    host.personas.store.save(first.spec.changed(name="Sales"), author="test", persona_id=first.id)
    store_persona(host)

    def listed(name):
        return panel.open(f"/admin/conversations?persona={name}").get_by_text("An early question").count()

    assert (listed("Sales"), listed("Support")) == (1, 0)
    host.personas.store.delete("Sales")
    assert listed("Sales") == 1
    store_persona(host, name="Sales")
    assert listed("Sales") == 0


def test_conversations_are_found_by_text_user_post_source_and_date(client, host, model):
    store_persona(host, allowed_groups=["everyone"])
    model.will("Try the toner.", "On Tuesday.")
    host.personas.chat(
        "Support", "Printer jams", ChatOptions("forum", Context(username="Alice", post_id=5), caller=PYTHON)
    )
    host.personas.chat("Support", "Parcel late", ChatOptions("cli", caller=PYTHON))
    today = datetime.now(UTC).date()

    def found(**query):
        page = client.get(f"/admin/conversations?{urlencode(query)}").text
        return [title for title in ("Printer jams", "Parcel late") if title in page]

    assert found(text="TONER") == found(username="@alice") == found(post_id=5) == ["Printer jams"]
    assert found(source="cli", username="", post_id="") == ["Parcel late"]
    assert found(since=today - timedelta(days=1), until=today) == ["Printer jams", "Parcel late"]
    assert found(since=today + timedelta(days=1)) == found(until=today - timedelta(days=2)) == []


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("since=soon", "Write a date as"),
        ("until=0202-01-01", "Until: the year must be from 1970"),
        ("post_id=x", "Post id: must be a whole number."),
        (f"post_id={2**70}", "Post id: must be "),
        ("status=odd", "Status: must be "),
    ],
)
def test_a_bad_filter_is_explained_under_the_filters(client, query, reason):
    filters, _, listing = client.get(f"/admin/conversations?{query}").text.partition('id="conversations"')
    assert 'role="search"' in filters
    assert reason in listing


def test_a_call_from_another_interface_is_found_and_declined(panel, host, model, waiting):
    page = panel.open("/admin/conversations")
    page.get_by_role("link", name="Review").click()
    model.will("I could not refund it.")
    page.get_by_role("button", name="Decline").click()
    expect(page.locator("[data-status=done]")).to_contain_text("I could not refund it.")
    expect(page.locator(".tool-call")).to_contain_text("Declined by ada")
    page.locator(".tool-call summary").click()
    expect(page.locator(".tool-call")).to_contain_text("the tool did not run")


def test_a_call_is_approved_only_once(client, host, model, waiting):
    approve = address(f"calls/{waiting.approvals[0].id}/approve", waiting.conversation_id)
    model.will("Done.")
    with client.post(approve) as first:
        assert "Refund 1" in first.text
    assert client.post(approve).status_code == 409


def test_the_panel_adds_no_message_to_the_conversation_of_another_interface(client, host, waiting):
    url = f"/admin/personas/{host.personas.store.get('Support').id}/say"
    assert client.post(url, {"message": "Hi", "conversation_id": waiting.conversation_id}).status_code == 404


def test_a_read_only_account_reads_a_persona_and_its_transcripts_and_changes_nothing(visitor, host, waiting):
    host.services.admins.create("ada", PASSWORD)
    host.services.admins.create("rita", PASSWORD, "read_only")
    visitor.sign_in("rita")
    page = visitor.open("/admin/personas")
    page.get_by_role("link", name="Support").click()
    expect(page.get_by_label("System prompt")).to_be_disabled()
    expect(page.locator("#save, #composer")).to_have_count(0)

    page.get_by_role("link", name="Refund order 7").click()
    expect(page.locator(".tool-call")).to_contain_text("Needs approval")
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    page.get_by_role("link", name="Model transcript").click()
    expect(page.locator(".request")).to_contain_text('"content": "Help."')


def test_a_read_only_account_cannot_approve_or_open_what_is_for_admins(reader, host, waiting):
    approve = address(f"calls/{waiting.approvals[0].id}/approve", waiting.conversation_id)
    assert reader.post(approve).status_code == 403
    assert host.personas.conversations.get(waiting.conversation_id).status == "needs_approval"
    for path in ("secrets", "models", "keys", "forum", "settings", "settings/accounts", "logs/audit"):
        assert reader.get(f"/admin/{path}").status_code == 403


def test_a_long_conversation_with_any_id_is_paged_and_can_be_deleted(client, host, model):
    store_persona(host)
    odd_id = "../a/b?c#d"
    for turn in range(1, TURNS_PER_PAGE + 2):
        model.will(f"Answer {turn}.")
        host.chat("Support", "More", conversation=odd_id)
    latest, first = (client.get(address("show", odd_id, **more)).text for more in ({}, {"up_to": 1}))
    assert "Answer 2." in latest and "Answer 1." not in latest and "up_to=1" in latest
    assert "Answer 1." in first and "Answer 2." not in first

    client.post(address("delete", odd_id))
    assert client.get(address("show", odd_id)).status_code == 404
