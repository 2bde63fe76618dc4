import base64
import hmac

import pytest

from tests.support.embeddings import attach, use_endpoint
from tests.support.model_servers import OpenAIServer
from tests.support.pictures import as_base64, picture
from tests.support.scripts import output_of
from tests.support.web_server import Reply

KEY = "key-8c1f-55aa-90de"


@pytest.fixture
def model(host):
    with OpenAIServer() as server:
        server.add_to(host.services)
        yield server


def test_convert_currency_retries_once_and_then_uses_its_cache(install, web_server):
    answers = iter([Reply(status=503), {"date": "2027-01-04", "rates": {"JPY": 171.25}}])
    web_server.on("/v1/latest", lambda _: next(answers))
    convert = install("convert_currency")
    assert convert().output == {"amount": 42812.5, "currency": "JPY", "rate": 171.25, "date": "2027-01-04"}
    assert convert(to="xxx").output == {"error": "No rate for XXX. There are rates for JPY."}
    assert [request.query for request in web_server.requests] == [{"base": ["EUR"]}] * 2


def test_check_links_tells_working_moved_and_broken_links_apart(install, web_server):
    good, gone = web_server.on("/good", ""), web_server.on("/gone", Reply(status=404))
    moved = web_server.on("/moved", Reply(status=301, headers={"Location": "/good"}))
    *answered, malformed = install("check_links")(links=[good, moved, gone, "not a link"]).output
    assert answered == [
        {"link": good, "works": True, "status": 200},
        {"link": moved, "works": True, "status": 200, "moved_to": good},
        {"link": gone, "works": False, "status": 404},
    ]
    assert malformed["works"] is False


def test_generate_image_shows_the_image_until_the_allowance_is_used(host, install, web_server):
    web_server.on("/v1/images/generations", {"data": [{"b64_json": as_base64(picture("JPEG"))}]})
    generate = install("generate_image", KEY)
    first, *_, eleventh = (generate({"username": "ann"}) for _ in range(11))
    assert first.custom_raw == f"![Generated image]({first.output['image']})"
    assert host.services.uploads.stored(first.output["image"]).data == picture("JPEG")
    assert web_server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert web_server.requests[0].json["size"] == "1536x1024"
    assert "10 images for today" in eleventh.output["error"]


def test_generate_image_hands_a_failure_back_to_the_model(install, web_server):
    web_server.on("/v1/images/generations", Reply("Out of credit", 402))
    run = install("generate_image", KEY)()
    assert run.output == {"error": "HTTP 402: Out of credit"}
    assert not run.custom_raw


def test_send_alert_signs_what_it_sends(install, web_server):
    web_server.on("/toolhost", "")
    run = install("send_alert", KEY)({"username": "ann"})
    [request] = web_server.requests
    signed = f"{run.output['sent']}.{request.headers['Webhook-Timestamp']}.".encode() + request.body
    signature = base64.b64encode(hmac.digest(KEY.encode(), signed, "sha256")).decode()
    assert request.headers["Webhook-Signature"] == f"v1,{signature}"
    assert request.json["data"]["labels"] == ["from-assistant", "urgent"]


def test_summarise_topic_reads_the_first_and_the_latest_posts(host, install, model):
    body = """const topic = { category_name: "General", title: "Backups", raw: "Post 1." };
        const { topic_id } = discourse.createTopic(topic);
        for (let n = 2; n <= 25; n++) discourse.createPost({ topic_id, raw: `Post ${n}.` });
        return topic_id"""
    topic_id = output_of(host, body)
    model.will('{"summary": "It is about backups.", "open_questions": ["Where?"]}')
    summarise = install("summarise_topic")
    expected = {
        "title": "Backups",
        "posts_read": "20 of 25",
        "summary": "It is about backups.",
        "open_questions": ["Where?"],
    }
    assert summarise({"topic_id": topic_id}, topic_id=None).output == expected
    assert [n for n in range(1, 26) if f"Post {n}." in model.said()[0]] == [1, *range(7, 26)]
    assert "no such topic" in summarise(topic_id=topic_id + 1).output["error"]


def test_ask_documents_gives_the_model_the_best_passage_first(host, install, model, web_server):
    index, ask = host.services.index, install("ask_documents")
    use_endpoint(index, web_server)
    assert "No documents" in ask().output["error"]
    tool_id = host.tools.get("ask_documents").id
    attach(index, tool_id, "shipping.txt", "Parcels leave on Mondays.")
    attach(index, tool_id, "returns.txt", "A refund takes <5 days.")
    model.will("Within five days [1].")
    run = ask()
    assert run.output == "Within five days [1]."
    assert model.said()[0].startswith("[1] A refund takes <5 days.")
    assert run.details.startswith("<ol><li>A refund takes &lt;5 days.")
