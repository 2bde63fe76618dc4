import json
import re

from click.testing import CliRunner

from tests.support.automations import automate, bot_persona
from tests.support.discourse_stand_in.webhooks import Delivery, post_delivery
from tests.support.panel_client import signed_in_client
from tests.support.web_server import Reply
from toolhost.automations import deliveries
from toolhost.cli.root import root
from toolhost.web.app import create_app

PING = Delivery("ping", b'{"ping":"OK"}')


def listed(host, **wanted):
    return host.automations.deliveries.list(**wanted).items[::-1]


def test_each_delivery_says_what_became_of_it(host, site, model):
    site.post(site.bob, site.public, "@helper anyone?")
    bot_persona(host, allowed_groups=["team"])
    model.will("Here.", Reply({"error": {"message": "No credit left"}}, 400))
    site.deliver(PING)
    PING.send(site.client, "wrong")
    site.post(site.bob, site.public, "Hello")
    site.post(site.carol, site.public, "@helper hello")
    site.post(site.bob, site.public, "@helper hello")
    site.report(site.posts(site.public)[-1])
    site.post(site.bob, site.public, "@helper again")
    site.report(site.public, id=404, raw="@helper hello")
    expected = [
        ("no_persona", "allow_topic_mentions"),
        ("ignored", "The webhook works"),
        ("refused", "signature"),
        ("not_mentioned", "does not mention"),
        ("not_allowed", "carol is in none of the personas' allowed groups (team)"),
        ("answered", "By Support"),
        ("ignored", "The bot wrote it"),
        ("failed", "No credit left"),
        ("gone", "deleted"),
    ]
    for delivery, (outcome, detail) in zip(listed(host), expected, strict=True):
        assert delivery.outcome == outcome and detail in delivery.detail
    (answered,) = listed(host, outcome="answered")
    assert host.personas.conversations.get(answered.conversation_id).username == answered.username == "bob"


def test_one_event_is_one_entry_which_waits_until_it_is_worked(host, site, model, work):
    bot_persona(host)
    automate(host)
    model.will("Here.")
    delivery = post_delivery(site.stand_in, site.reply(site.bob, site.public, "@helper hello").id)
    delivery.send(site.client)
    assert [(one.outcome, one.automations) for one in listed(host)] == [("waiting", 1)]
    work()
    delivery.send(site.client)
    assert [one.outcome for one in listed(host)] == ["answered"]


def test_it_does_not_show_who_writes_to_others_in_private(host, site):
    bot_persona(host)
    site.report(site.message)
    site.say(site.alice, site.setup.add_channel("Us", members=["alice", "bob"]), "Psst")
    assert [(one.outcome, one.username) for one in listed(host)] == [("not_mentioned", None)] * 2


def test_a_revoked_key_fails_a_private_message_and_is_not_remembered_as_its_members(host, site, model):
    bot_persona(host)
    model.will("Here.")
    key, site.stand_in.api_key = site.stand_in.api_key, "another"
    message = site.setup.add_private_message("alice", ["helper"], "Help", "Hello")
    site.report(message)
    site.stand_in.api_key = key
    site.post(site.alice, message, "Hello?")
    first, second = listed(host)
    assert "refused the API key" in first.detail and second.outcome == "answered"


def test_only_so_many_are_kept(host, site, monkeypatch):
    monkeypatch.setattr(deliveries, "MAX_KEPT", 2)
    for name in "abc":
        site.deliver(Delivery(name, b"{}"))
    assert [one.event for one in listed(host)] == ["b", "c"]


def test_the_panel_and_the_cli_show_them_as_text(host, site):
    site.deliver(Delivery("<b>odd</b>", b"{}"))
    site.post(site.bob, site.public, "Hello")
    panel = signed_in_client(create_app(host))
    assert "&lt;b&gt;odd" in panel.get("/admin/logs/deliveries").text
    assert "&gt;odd" not in panel.get("/admin/logs/deliveries?outcome=not_mentioned").text
    assert re.search(
        r"post \d+ +bob +not_mentioned", CliRunner().invoke(root, ["forum", "deliveries"]).output
    )
    shown = CliRunner().invoke(root, ["forum", "deliveries", "--outcome", "ignored", "--json"]).output
    assert [one["event"] for one in json.loads(shown)] == ["<b>odd</b>"]
