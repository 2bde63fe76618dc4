from playwright.sync_api import expect

from tests.support.model_servers import call, model
from tests.support.personas import store_body, store_persona
from toolhost.personas.testing.case import Case
from toolhost.web.panel.pages.personas.case_form import case_in, fields_of

__all__ = ["model"]


def test_a_chat_is_kept_edited_and_run_on_two_versions(host, panel, model):
    store_body(host, "stock", "return 42")
    persona = store_persona(host, tools=["stock"])
    host.personas.store.update("Helper", lambda spec: spec.changed(system_prompt="Guess."), author="test")
    page = panel.open(f"/admin/personas/{persona.id}")
    model.will(call("stock"), "We have 42.")
    page.get_by_label("Message", exact=True).fill("How many are in stock?")
    page.get_by_role("button", name="Send").click()
    page.get_by_role("button", name="Save as test").wait_for()
    page.get_by_role("button", name="Save as test").click()
    expect(page.get_by_label("Must call")).to_have_value("stock")
    page.get_by_label("The answer must not contain").fill("sorry")
    panel.check_quality()
    page.get_by_role("button", name="Save").click()

    def answer(body):
        if "Guess." in str(body):
            return "<b>Sorry</b>"
        return "42" if body["messages"][-1]["role"] == "tool" else call("stock")

    model.will(*[answer] * 9)
    page.get_by_label("Beside version").select_option("1")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("Some tests fail.")).to_be_visible()
    totals = page.get_by_role("row", name="In all").get_by_role("cell")
    expect(totals).to_contain_text(["In all", "0% pass", "100% pass"])
    page.get_by_text("0 of 3").click()
    expect(page.get_by_text("<b>Sorry</b>").first).to_be_visible()
    panel.check_quality()


def test_an_earlier_question_is_kept_from_the_conversations_page(host, panel, model):
    store_persona(host)
    for question in ("First?", "Second?"):
        model.will("Yes")
        host.chat("Helper", question, conversation="c")
    page = panel.open("/admin/conversations/show?conversation_id=c")
    page.get_by_label("The question to test").select_option("1")
    page.get_by_role("button", name="Save as test").click()
    expect(page.get_by_label("Question")).to_have_value("First?")


def test_the_form_gives_the_case_back():
    image = {"media_type": "image/png", "base64": "AA=="}
    case = Case.model_validate(
        {
            "name": "Whole",
            "messages": [
                {"text": "A"},
                {"role": "assistant", "text": "B"},
                {"text": "C\nD", "images": [image]},
            ],
            "must_call": [{"tool": "a", "arguments": {"q": "x\ny {"}}, "b"],
            "pass_rate": 0.57,
            "context": {"username": "sam"},
            "from_production": True,
        }
    )
    assert case_in(fields_of(case)) == case
