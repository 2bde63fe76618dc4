"""The chat page, as tests drive it."""

import json
from urllib.parse import parse_qsl, urlsplit

from tests.support.connections import Site, code_flow
from tests.support.members import member_client
from tests.support.personas import store_body, store_persona

ORDER = {
    "type": "struct",
    "fields": [{"name": "order_id", "type": "integer"}, {"name": "item", "type": "string"}],
}
CALLBACK = "http://localhost/chat/connections/callback"


class Member:
    """Without a browser. `id` is the conversation that they are in."""

    def __init__(self, app, username, **access):
        self.client, self.host = member_client(app, username, **access), app.extensions["toolhost"]
        self.person, self.id = self.client.person, ""

    def post(self, path, data=None, **options):
        return self.client.post(f"/chat{path}", {"conversation_id": self.id, **(data or {})}, **options)

    def say(self, message, persona="Helper", **more):
        """Gives all that the page was sent."""
        persona_id = self.host.personas.store.get(persona).id
        return self.read(self.post(f"/personas/{persona_id}/say", {"message": message, **more}))

    def decide(self, decision):
        return self.post(f"/calls/{self.last_call.id}/{decision}")

    def read(self, response):
        assert response.status_code == 200, response.text
        updates = [json.loads(line[6:]) for line in response.text.splitlines() if line.startswith("data: ")]
        self.id = updates[0]["value"]
        return "".join(update["value"] for update in updates)

    def connect(self, provider, account):
        (connection,) = self.host.services.connection_store.list().items
        url = self.client.post(f"/chat/connections/{connection.id}/connect").headers["HX-Redirect"]
        answer = dict(parse_qsl(urlsplit(provider.sign_in(url, account)).query))
        return self.client.get("/chat/connections/callback", query_string=answer, follow_redirects=True)

    @property
    def page(self):
        return self.client.get("/chat", query_string={"conversation_id": self.id}).text

    @property
    def transcript(self):
        return self.host.personas.conversations.get(self.id)

    @property
    def last_call(self):
        return [use for entry in self.transcript.entries for use in entry.tool_uses][-1]


def store_refund(host, **fields):
    """With the persona Helper. Its result counts its runs."""
    body = "return {order_id: params.order_id, item: `Refund ${storage.increment('runs')}`}"
    parameters = [{"name": "order_id", "type": "integer", "required": True}]
    fields = {"summary": "Refund an order", "requires_approval": True, **fields}
    tool = store_body(host, "refund", body, parameters=parameters, returns=ORDER, **fields)
    store_persona(host, tools=["refund"])
    return tool


def personal_site(host, provider):
    """Its tool `get`, which the persona Helper has, uses the personal connection `shop`."""
    site = Site(host)
    site.add("oauth2-code", personal=True, **code_flow(provider))
    store_persona(host, tools=["get"], allowed_groups=["everyone"])
    return site


def say(page, message):
    page.get_by_label("Message", exact=True).fill(message)
    page.get_by_role("button", name="Send").click()
