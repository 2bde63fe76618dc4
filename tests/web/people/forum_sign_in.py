"""Signing in through the forum, as tests do it."""

import httpx
import pytest

from tests.support.browser import PASSWORD
from tests.support.members import admit
from tests.support.panel_client import PanelClient
from toolhost.connections.sign_in.providers import ProviderSpec

SECRET = "a secret that the forum and toolhost share"
SPEC = ProviderSpec(name="Forum", kind="discourse", secret="connect")


@pytest.fixture
def forum(host, stand_in):
    stand_in.connect(host.services)
    stand_in.connect_secrets, stand_in.in_browser = {"localhost": SECRET}, "sam"
    stand_in.setup.add_group("Support")
    stand_in.sam = stand_in.setup.add_user("sam", name="Sam Ö", groups=["Support"])
    stand_in.setup.add_user("eve")
    host.services.vault.set("connect", SECRET)
    host.services.providers.create(SPEC)
    admit(host, "support", {"provider": "Forum", "group": "SUPPORT"})
    return stand_in


def leave(client):
    return client.get("/sign-in/with/1?next=/account").location


def answer_to(url):
    return httpx.get(url, trust_env=False).headers["Location"]


def sign_in(app):
    client = PanelClient(app)
    client.answer = client.get(answer_to(leave(client)))
    return client


def link(client, password=PASSWORD):
    begun = client.post("/account/link/1", {"current": password})
    return client.get(answer_to(begun.headers["HX-Redirect"])) if begun.status_code == 200 else begun
