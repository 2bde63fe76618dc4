import base64
import json
import threading

import pytest

from tests.support.scripts import output_of, run_body
from tests.support.web_server import Reply


@pytest.fixture
def fetched(host, web_server):
    """Runs a body in which `url` gives `answer`."""
    return lambda answer, body: output_of(
        host, f"const url = params.url; {body}", {"url": web_server.on("/", answer)}
    )


def test_a_response_has_its_status_headers_and_json(fetched, web_server):
    body = """
        const r = await fetch(new URL(url));
        return [r.status, r.statusText, r.ok, r.url, r.redirected, r.headers.get("X-A"), await r.json(),
                r.headers.getSetCookie(), r instanceof Response];
    """
    answer = Reply({"a": 1}, 404, {"X-A": "b", "Set-Cookie": "a=1", "set-cookie": "b=2"})
    expected = [404, "Not Found", False, f"{web_server.url}/", False, "b", {"a": 1}, ["a=1", "b=2"], True]
    assert fetched(answer, body) == expected


def test_requests_under_promise_all_overlap(fetched):
    all_arrived = threading.Barrier(10, timeout=20)
    body = "return Promise.all(Array.from({ length: 10 }, async () => (await fetch(url)).json()))"
    assert sorted(fetched(lambda _: str(all_arrived.wait()), body)) == list(range(10))


def test_fetch_and_http_share_one_count(host, web_server):
    body = "http.get(params.url); await Promise.all(Array.from({ length: 20 }, () => fetch(params.url)))"
    run = run_body(host, body, {"url": web_server.url})
    assert (run.error.kind, run.usage.http_requests) == ("http_limit", 20)


def test_a_refusal_rejects_the_promise(host, web_server):
    body = f"return fetch('{web_server.url}').catch((error) => error.code)"
    assert output_of(host, body, allowed_hosts=["example.com"]) == "blocked"


@pytest.mark.parametrize(
    ("body", "content_type", "arrives"),
    [
        ("'é'", "text/plain;charset=UTF-8", "é".encode()),
        ("new URLSearchParams({ q: 'a b' })", "application/x-www-form-urlencoded;charset=UTF-8", b"q=a+b"),
        ("new Uint8Array([1, 2, 3]).subarray(1)", None, b"\2\3"),
        ("{ a: 1 }", "application/json", b'{"a":1}'),
    ],
)
def test_each_kind_of_body_gets_its_content_type(fetched, web_server, body, content_type, arrives):
    fetched("ok", f"await fetch(url, {{ method: 'put', headers: [['A', '1'], ['a', '2']], body: {body} }})")
    [request] = web_server.requests
    assert (request.method, request.headers["Content-Type"], request.body) == ("PUT", content_type, arrives)
    assert request.headers["A"] == "1, 2"


@pytest.mark.parametrize(
    ("content", "charset", "text"),
    [
        ("é😀".encode(), "utf-8", "é😀"),
        (b"\xe9", "latin1", "é"),
        (b"\xef\xbb\xbfa\xff", "", "a\ufffd"),
        (b"", "", ""),
    ],
)
def test_a_body_can_be_read_as_text_or_as_its_exact_bytes(fetched, content, charset, text):
    body = """
        const r = await fetch(url);
        const [text, bytes] = [await r.clone().text(), await r.clone().bytes()];
        return [text, [...bytes], [...new Uint8Array(await r.arrayBuffer())]];
    """
    answer = Reply(content, headers={"Content-Type": f"text/plain; charset={charset}"})
    assert fetched(answer, body) == [text, list(content), list(content)]


def test_a_body_sent_after_head_does_not_spoil_the_next_request(fetched):
    body = "return [await (await fetch(url, { method: 'HEAD' })).text(), http.get(url).body]"
    assert fetched("ok", body) == ["", "ok"]


def test_a_body_is_read_once(fetched):
    body = (
        "const r = await fetch(url); await r.text(); return [r.bodyUsed, await r.text().catch((e) => e.name)]"
    )
    assert fetched("ok", body) == [True, "TypeError"]


def test_redirects_are_followed_unless_the_option_says_otherwise(fetched, web_server):
    there = web_server.on("/there", "ok")
    body = """
        const [followed, manual] = [await fetch(url), await fetch(url, { redirect: "manual" })];
        const refused = await fetch(url, { redirect: "error" }).catch((error) => error.code);
        return [followed.url, followed.redirected, manual.status, refused];
    """
    assert fetched(Reply(status=301, headers={"Location": "/there"}), body) == [there, True, 301, "http"]


def test_a_request_that_cannot_be_made_rejects(fetched, web_server):
    body = """
        const attempts = [fetch("nowhere"), fetch(url, { body: "x" }), fetch(url, { method: "GET / HTTP" })];
        return (await Promise.allSettled(attempts)).map((result) => result.status);
    """
    assert (fetched("ok", body), web_server.requests) == (["rejected"] * 3, [])


def test_headers_behave_as_in_a_browser(host):
    body = """
        const headers = new Headers({ B: " 1 ", Gone: "x" });
        headers.append("b", 2); headers.set("A", "0"); headers.delete("GONE");
        let refused;
        try { headers.set("A", "x\\ny") } catch (error) { refused = error.name }
        const copy = new Headers(headers);
        return [[...copy], [...copy.keys()], copy.get("gone"), copy.has("a"), refused];
    """
    assert output_of(host, body) == [[["a", "0"], ["b", "1, 2"]], ["a", "b"], None, True, "TypeError"]


def test_a_script_can_make_a_response(host):
    body = """
        const r = Response.json([1], { status: 201 });
        return [r.status, r.headers.get("content-type"), await r.json()];
    """
    assert output_of(host, body) == [201, "application/json", [1]]


@pytest.mark.parametrize("reading", ["await (await fetch(url)).json()", "JSON.parse(http.post(url).body)"])
@pytest.mark.parametrize("note", ["plain", "it’s"])
def test_three_megabytes_of_base64_get_through_json_parse(fetched, reading, note):
    image = base64.b64encode(bytes(range(250)) * 9000).decode()
    answer = json.dumps({"note": note, "image": image}, ensure_ascii=False)
    assert fetched(answer, f"const {{ note, image }} = {reading}; return [note, image.length]") == [
        note,
        3_000_000,
    ]


def test_a_fetch_that_is_under_way_when_the_run_ends_goes_no_further(host, web_server):
    arrived, run_ended = threading.Event(), threading.Event()

    def redirect_late(_request):
        arrived.set()
        run_ended.wait(30)
        return Reply(status=307, headers={"Location": "/charge"})

    web_server.on("/slow", redirect_late)
    web_server.on("/arrived", lambda _: str(arrived.wait(30)))
    body = "fetch(params.url + '/slow', { method: 'POST' }); http.get(params.url + '/arrived')"
    run = run_body(host, body, {"url": web_server.url})
    # The server has not answered yet, so only hanging up can end the request's thread.
    for thread in [thread for thread in threading.enumerate() if thread.name == "toolhost-call"]:
        thread.join(20)
        assert not thread.is_alive()
    run_ended.set()
    assert sorted(request.path for request in web_server.requests) == ["/arrived", "/slow"]
    assert [call.error for call in run.calls] == ["unfinished", None]
    assert run.logs[0].message.startswith("The run ended with 1 of its fetch calls under way.")


def test_the_log_tells_of_a_fetch_that_failed_unawaited(host):
    (warning,) = run_body(host, "fetch('no address'); sleep(50)").logs
    assert "await" in warning.message.lower()
