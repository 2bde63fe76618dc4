"""The panel on a slow network: an answer comes late, or at the wrong moment."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import TWO_FRAMES
from tests.support.embeddings import use_endpoint
from tests.support.personas import store_body
from tests.support.waiting import wait_until
from tests.web.panel.persona_page import save, store_persona


class LateAnswer:
    """The server answers the next request to `url` at once, and the page gets that on `deliver`."""

    def __init__(self, page, url):
        self.page, self._routes = page, []
        page.route(url, lambda route: self._routes.append(route), times=1)

    def wait_until_given(self):
        # Playwright calls a handler only while it is itself being called.
        (self._route,) = wait_until(lambda: self.page.evaluate("true") and self._routes)
        self._response = self._route.fetch()

    def deliver(self):
        with self.page.expect_request_finished(lambda request: request == self._route.request):
            self._route.fulfill(response=self._response)
        self.page.evaluate(TWO_FRAMES)


@pytest.fixture
def page(panel, host, web_server):
    use_endpoint(host.services.index, web_server)
    return panel.open(f"/admin/personas/{store_persona(host).id}")


def add_document(page, name):
    file = {"name": name, "mimeType": "text/plain", "buffer": name.encode()}
    page.get_by_label("Drop files here").set_input_files(file)
    expect(page.get_by_role("row", name=name)).to_be_visible()


def test_a_list_from_before_an_upload_does_not_hide_it(page):
    empty_list = LateAnswer(page, "**/documents")
    page.get_by_role("tab", name="Documents").click()
    empty_list.wait_until_given()
    add_document(page, "cars.md")

    empty_list.deliver()
    expect(page.get_by_role("row", name="cars.md")).to_be_visible()


def test_a_poll_does_not_take_a_button_from_under_the_pointer(page):
    page.get_by_role("tab", name="Documents").click()
    add_document(page, "cars.md")
    page.get_by_role("row", name="cars.md").get_by_role("button", name="Delete").hover()
    poll = LateAnswer(page, "**/documents")
    poll.wait_until_given()

    page.mouse.down()
    poll.deliver()
    page.mouse.up()
    expect(page.get_by_role("dialog")).to_contain_text("Delete cars.md?")


def test_suggestions_are_those_for_what_was_typed_last(panel, host):
    for name in ("digest", "other"):
        store_body(host, name, "return 1")
    page = panel.open("/admin/keys/new")
    field, options = page.locator("[list=tools-options]"), page.locator("#tools-options option")
    earlier = LateAnswer(page, lambda url: url.endswith("q=oth"))
    field.fill("oth")
    earlier.wait_until_given()
    field.fill("dig")
    expect(page.locator("#tools-options [value=digest]:only-child")).to_be_attached()

    earlier.deliver()
    expect(options).to_have_attribute("value", "digest")


def test_a_draft_is_saved_over_another_before_their_comparison_has_loaded(panel, page, host):
    personas = host.personas.store
    personas.update(personas.get("Support").id, lambda spec: spec.changed(description="His"), author="bob")
    panel.expect_refusal(409)
    styles = LateAnswer(page, "**/monaco.css")
    page.get_by_label("System prompt").fill("Mine")
    save(page)
    styles.wait_until_given()

    page.get_by_role("button", name="Save mine as the newest").click()
    expect(page.get_by_role("link", name="Versions 3")).to_be_visible()
    assert personas.get("Support").spec.system_prompt == "Mine"
    styles.deliver()
