import json
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.discourse_stand_in.fixtures import stand_in
from tests.support.model_servers import call, chunk, sse
from tests.support.pictures import as_base64, picture
from tests.support.scripts import store
from tests.support.web_server import Reply
from tests.web.panel.persona_page import ORDER, model, say, store_persona, store_refund

__all__ = ["model", "stand_in"]


@pytest.fixture
def gates():
    """Each holds a server's answer back until the test has seen the page."""
    made = [Event() for _ in range(3)]
    yield made
    for gate in made:
        gate.set()


def test_an_admin_builds_a_persona_and_chats_through_a_tool_and_an_approval(panel, host, model):
    orders = "function invoke() { return [{order_id: 7, item: 'Lamp'}, {order_id: 9, item: 'Chair'}]; }"
    store(host, orders, "orders", returns={"type": "array", "item_type": {"type": "struct", "fields": ORDER}})
    store_refund(host)
    page = panel.open("/admin/personas")
    page.get_by_role("link", name="New persona").click()
    page.get_by_label("Name", exact=True).fill("Support")
    page.get_by_role("tab", name="Tools").click()
    for name in ("orders", "refund", "Time"):
        page.get_by_role("button", name=f"Attach {name}").click()

    model.will(call("orders"), ["Refunding the **chair**.", call("refund", order_id=9)], "All done.")
    say(page, "Refund my chair")
    expect(page.get_by_role("row", name="9 Chair")).to_be_visible()
    expect(page.locator(".answer strong")).to_have_text("chair")
    expect(page.locator(".tool-call.waiting")).to_contain_text('"order_id": 9')
    assert model.offered() == ["orders", "refund", "time"]
    panel.check_quality()

    page.get_by_role("button", name="Approve").click()
    expect(page.locator("[data-status=done]")).to_contain_text("All done.")
    refund = page.locator(".tool-call").last
    expect(refund.get_by_role("definition")).to_have_text(["9", "Refund 1"])
    expect(refund).to_contain_text("Approved by ada")
    refund.locator("summary").click()
    expect(refund.locator(".timeline")).to_contain_text("storage.set")

    page.get_by_role("link", name="Transcript").click()
    expect(page.locator(".request[open]")).to_contain_text('"role": "tool"')
    assert [entry.action for entry in host.services.audit_log.list().items] == [
        "call.approve",
        "persona.create",
        "admin.sign_in",
    ]


def test_thinking_loading_previews_and_text_show_while_they_happen(panel, host, model, web_server, gates):
    def in_two_halves(_body):
        yield chunk(content="Let me ")
        gates[1].wait(60)
        yield chunk(content="look.")
        yield from model.events("", [call("draft")])

    web_server.on("/", lambda _request: gates[2].wait(60) and "ready")
    script = f"""function invoke() {{
      chain.streamCustomRaw("Half *done*");
      http.get("{web_server.url}/");
      chain.setCustomRaw("All *done*");
    }}"""
    store(host, script, "draft", loading_message="Drafting...")
    model.will(lambda body: gates[0].wait(60) and sse(in_two_halves(body)))
    persona = store_persona(host, tools=["draft"], thinking_message="Pondering...")
    page = panel.open(f"/admin/personas/{persona.id}")
    say(page, "Write it")

    expect(page.locator("#activity")).to_have_text("Pondering...")
    gates[0].set()
    expect(page.locator(".answer")).to_have_text("Let me")
    gates[1].set()
    expect(page.locator(".tool-call")).to_contain_text("Drafting...")
    expect(page.locator(".preview em")).to_have_text("done")
    gates[2].set()
    expect(page.locator("[data-status=done] .answer")).to_have_text(["Let me look.", "All done"])
    expect(page.locator(".preview")).to_have_count(0)


def test_a_stopped_answer_is_kept_and_can_go_on(panel, host, model, gates):
    def endless(_body):
        while not gates[0].wait(0.05):
            yield chunk(content="word ")

    model.will(lambda body: sse(endless(body)), "The end.")
    page = panel.open(f"/admin/personas/{store_persona(host).id}")
    say(page, "Talk")
    expect(page.locator(".answer")).to_contain_text("word word")
    page.get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Go on").click()
    expect(page.locator("[data-status=done] .answer")).to_contain_text(["broke off here", "The end."])


def test_a_providers_failure_is_shown_and_can_be_tried_again(panel, host, model):
    model.will(Reply({"error": {"message": "Out of credit"}}, 400), "Back again.")
    page = panel.open(f"/admin/personas/{store_persona(host).id}")
    say(page, "Hello")
    expect(page.locator(".turn .notice")).to_contain_text("Out of credit")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".answer")).to_have_text("Back again.")
    assert model.said() == ["Hello"]


def test_a_refused_message_stays_typed_and_a_past_conversation_goes_on_as_its_user(panel, host, model):
    host.services.forums.setup.add_user("carol")
    host.services.forums.setup.add_user("mod", moderator=True)
    persona = store_persona(host, system_prompt="You talk to {username}.")
    page = panel.open(f"/admin/personas/{persona.id}")
    panel.expect_refusal(403)
    page.get_by_label("Ask as").fill("carol")
    say(page, "First")
    expect(page.locator("#chat-error")).to_contain_text("carol is in no group")
    expect(page.get_by_label("Message", exact=True)).to_have_value("First")

    model.will("One.", "Two.")
    page.get_by_label("Ask as").fill("mod")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("[data-status=done]")).to_contain_text("One.")

    panel.open(f"/admin/personas/{persona.id}")
    page.get_by_role("tab", name="Past conversations").click()
    page.get_by_role("link", name="First").click()
    expect(page.get_by_label("Ask as")).to_have_value("mod")
    say(page, "Second")
    expect(page.locator(".answer")).to_have_text(["One.", "Two."])
    assert (model.system(), model.said()) == ("You talk to mod.", ["First", "One.", "Second"])
    page.get_by_role("button", name="New chat").click()
    expect(page.get_by_text("Try it out")).to_be_visible()


@pytest.mark.parametrize("forum", ["built-in", "live"])
def test_an_upload_is_drawn_and_an_image_elsewhere_is_only_linked(panel, host, model, request, forum):
    if forum == "live":
        request.getfixturevalue("stand_in").connect(host.services)
    script = f"""function invoke() {{
      const {{ short_url }} = upload.create("chart.png", "{as_base64(picture())}");
      chain.setCustomRaw(`![Chart|40x30](${{short_url}}) ![Pixel](https://tracker.invalid/p.png)`);
    }}"""
    store(host, script, "chart")
    model.will(call("chart"))
    page = panel.open(f"/admin/personas/{store_persona(host, tools=['chart']).id}")
    say(page, "Draw")
    expect(page.get_by_role("img", name="Chart")).to_have_js_property("naturalWidth", 40)
    expect(page.get_by_role("link", name="Image: Pixel")).to_be_visible()


def test_the_updates_of_a_long_answer_grow_in_proportion_to_it(client, host, model):
    persona = store_persona(host)

    def bytes_sent(words):
        model.will("word " * words)
        with client.post(f"/admin/personas/{persona.id}/say", {"message": "Talk"}) as response:
            assert json.loads(response.text.split("data: ")[-1])["kind"] == "end"
            return len(response.data)

    assert bytes_sent(2000) < 6 * bytes_sent(500)


def test_a_double_click_on_send_does_not_stop_the_answer(panel, host, model):
    page = panel.open(f"/admin/personas/{store_persona(host).id}")
    model.will("Hello there.")
    page.get_by_label("Message", exact=True).fill("Hello")
    page.get_by_role("button", name="Send").dblclick()
    expect(page.locator(".answer")).to_have_text("Hello there.")
    assert len(host.personas.conversations.list().items) == 1


def test_files_are_attached_to_a_message(panel, host, model):
    store(host, "const invoke = () => upload.getText(context.attachments[0].id)", "reader")
    model.will(call("reader"), "Read it.")
    page = panel.open(f"/admin/personas/{store_persona(host, tools=['reader']).id}")
    files = {"<b>notes.txt": b"Remember this", "wrong.txt": b"No", "empty.txt": b"", "a.png": picture()}
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Attach").click()
    chooser.value.set_files(
        [{"name": name, "mimeType": "a/b", "buffer": data} for name, data in files.items()]
    )
    expect(page.locator("#composer")).to_contain_text("empty.txt was not attached: it is empty.")
    page.get_by_role("button", name="Remove wrong.txt").click()
    panel.check_quality()
    say(page, "")

    expect(page.locator("[data-status=done] .answer")).to_have_text("Read it.")
    assert "Remember this" in model.bodies[1]["messages"][-1]["content"]
    expect(page.locator(".question .chip")).to_contain_text(["<b>notes.txt", "a.png"])
    expect(page.locator(".question img")).to_be_visible()
    expect(page.locator("#composer .chip")).to_have_count(0)
    with page.expect_download() as download:
        page.locator(".question .chip").first.click()
    assert download.value.path().read_bytes() == b"Remember this"
