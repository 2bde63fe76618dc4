"""Through `toolhost serve`, its real queue, and `kill -9`."""

from threading import Event

import pytest

from tests.support.automations import automate, bot_persona, firings
from tests.support.discourse_stand_in.webhooks import post_delivery
from tests.support.model_servers import call
from tests.support.personas import store_body
from tests.support.server import Server
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


def test_a_webhook_delivered_to_two_nodes_ends_as_exactly_one_reply_and_one_run(host, site, model):
    bot_persona(host)
    model.will("Hello.", "Hello again.")
    automation = automate(host)
    delivery = post_delivery(site.stand_in, site.reply(site.alice, site.public, "@helper hello").id)
    with Server(processes=2) as one, Server() as other, one.client() as first, other.client() as second:
        assert [delivery.send(client).json() for client in (first, second, first)] == [{"jobs": 2}] * 3
        wait_until(lambda: site.answers(site.public) and firings(host, automation)[0].state == "ok", 90)
        delivery.send(second)
        assert post_delivery(site.stand_in, site.posts(site.public)[-1].id).send(first).json() == {"jobs": 0}
    assert (site.answers(site.public), len(model.requests), len(firings(host, automation))) == (
        ["Hello."],
        1,
        1,
    )


def test_after_kills_no_tool_runs_twice_and_the_reply_is_posted_once(host, site, model, web_server, errors):
    asked_again, posted, killed = Event(), Event(), Event()
    web_server.on("/charge", "charged")
    web_server.on("/slow", lambda _request: killed.wait(120) and "late")
    store_body(host, "charge", f"return http.post('{web_server.url}/charge').body")
    bot_persona(host, tools=["charge"])
    model.will(call("charge"), lambda _body: asked_again.set() or (killed.wait(120) and "Lost."), "Charged.")
    automation = automate(host, f"http.post('{web_server.url}/slow')")
    delivery = post_delivery(site.stand_in, site.reply(site.alice, site.public, "@helper charge me").id)

    with Server() as server, server.client() as client:
        delivery.send(client)
        wait_until(lambda: asked_again.is_set() and len(web_server.requests) == 2, 90)
        server.kill()

    forum = site.stand_in.server

    def post_and_hang(request):
        answer = forum.routes["*"](request)
        posted.set()
        killed.wait(120)
        return answer

    forum.on("/posts.json", post_and_hang)
    with Server() as server:
        wait_until(lambda: posted.is_set() and errors(), 90)
        server.kill()
    killed.set()

    forum.requests.clear()
    with Server():
        # Only the search for an earlier answer reads the topic as the system.
        wait_until(
            lambda: any(
                one.path.startswith("/t/") and one.headers["Api-Username"] == "system"
                for one in forum.requests
            ),
            90,
        )

    assert site.answers(site.public) == ["Charged."]
    assert sorted(one.path for one in web_server.requests) == ["/charge", "/slow"]
    assert model.results() == ["charged"]
    assert [one.state for one in firings(host, automation)] == ["interrupted"]
    assert "POST" not in [one.method for one in forum.requests]
