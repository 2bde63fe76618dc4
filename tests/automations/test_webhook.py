import pytest

from tests.support.automations import bot_persona
from tests.support.discourse_stand_in.webhooks import Delivery, post_delivery
from toolhost.errors import DeniedError
from toolhost.web.webhooks import MAX_BODY_BYTES

PING = Delivery("ping", b'{"ping":"OK"}')


def test_a_ping_and_an_unknown_event_are_acknowledged(site):
    assert site.deliver(PING) == 0
    assert site.deliver(Delivery("user_created", b'{"user": {}}')) == 0


def test_it_is_acknowledged_before_the_forum_or_the_model_is_asked(host, site, model, work):
    bot_persona(host)
    asked = site.reply(site.alice, site.public, "@helper hello")
    assert post_delivery(site.stand_in, asked.id).send(site.client).json() == {"jobs": 1}
    assert not site.stand_in.requests and not model.requests
    model.will("Hello.")
    work()
    assert site.answers(site.public) == ["Hello."]


@pytest.mark.parametrize("secret", [None, "", "another secret"])
def test_a_wrong_signature_is_refused_and_logged_once(host, site, model, work, errors, secret):
    bot_persona(host)
    delivery = post_delivery(site.stand_in, site.reply(site.alice, site.public, "@helper hello").id)
    assert [delivery.send(site.client, secret).status_code for _ in range(3)] == [403] * 3
    work()
    assert not model.requests
    assert len(errors()) == 1 and "signature" in errors()[0]


def test_the_signature_covers_the_exact_bytes(site):
    signature = PING.send(site.client).request.headers["X-Discourse-Event-Signature"]
    for body, sent in ((b'{"ping": "OK"}', signature), (PING.body, signature[:-1])):
        response = Delivery("ping", body).send(site.client, **{"X-Discourse-Event-Signature": sent})
        assert response.status_code == 403


def test_a_signature_that_is_not_ascii_is_refused(host, site):
    with pytest.raises(DeniedError):
        host.automations.webhook.receive("ping", PING.body, "sha256=é")


def test_without_a_secret_everything_is_refused(host, stand_in, client):
    assert PING.send(client, "").status_code == 403
    stand_in.connect(host.services)
    for secret in (None, ""):
        response = PING.send(client, secret)
        assert response.status_code == 403 and "no webhook secret" in response.text


@pytest.mark.parametrize("body", [b"", b"post=1", b"[]", b'{"post": {"id": "x"}}', b"[" * 100_000])
def test_a_signed_body_that_is_not_a_payload_is_refused(site, errors, body):
    assert Delivery("post_created", body).send(site.client).status_code == 422
    assert "payload" in errors()[0]


def test_an_outsized_body_is_refused(site):
    assert Delivery("ping", b" " * (MAX_BODY_BYTES + 1)).send(site.client).status_code == 413
