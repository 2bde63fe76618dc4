"""What the tests of personas and conversations share."""

import pytest
from playwright.sync_api import expect

from tests.support.model_servers import OpenAIServer
from tests.support.readiness import wait_until_ready
from tests.support.scripts import store
from toolhost.personas.spec import Persona

ORDER = [{"name": "order_id", "type": "integer"}, {"name": "item", "type": "string"}]


@pytest.fixture
def model(host):
    with OpenAIServer() as server:
        server.add_to(host.services)
        yield server


def store_persona(host, name="Support", **fields):
    spec = Persona.model_validate({"name": name, "system_prompt": "Help.", **fields})
    return host.personas.store.save(spec, author="test")


def store_refund(host):
    """Needs approval, and counts its runs."""
    script = """function invoke({ order_id }) {
      storage.set("runs", (storage.get("runs") ?? 0) + 1);
      return { order_id, item: `Refund ${storage.get("runs")}` };
    }"""
    returns = {"type": "struct", "fields": ORDER}
    return store(host, script, "refund", parameters=ORDER[:1], returns=returns, requires_approval=True)


def say(page, text):
    # Enter does nothing until the last answer has ended, which is a moment after it shows.
    expect(page.locator("#transcript[aria-busy=true]")).to_have_count(0)
    page.get_by_label("Message", exact=True).fill(text)
    page.get_by_label("Message", exact=True).press("Enter")


def save(page):
    wait_until_ready(page)
    with page.expect_request("**/personas/save"):
        page.keyboard.press("Control+s")
    expect(page.locator("#save")).to_have_attribute("aria-busy", "false")
