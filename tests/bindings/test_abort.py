import socket

import pytest

from tests.support.replays import replay_body
from tests.support.scripts import output_of, run_body


@pytest.fixture
def silent_server():
    """Listens, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)
        yield server, f"http://127.0.0.1:{server.getsockname()[1]}"


def test_aborting_hangs_up_while_the_run_goes_on(host, web_server, silent_server):
    server, url = silent_server
    accepted = []

    def once_it_has_arrived(_request):
        accepted.append(server.accept()[0])
        accepted[0].settimeout(20)
        return accepted[0].recv(10_000)[:3]

    def once_it_has_hung_up(_request):
        with accepted[0] as connection:
            return str(connection.recv(10_000))

    web_server.on("/arrived", once_it_has_arrived)
    web_server.on("/hung-up", once_it_has_hung_up)
    body = """const controller = new AbortController();
        const slow = fetch(new Request(params.slow, { signal: controller.signal })).catch((reason) => reason);
        const arrived = await (await fetch(params.url + "/arrived")).text();
        controller.abort("Enough");
        return [arrived, await slow, await (await fetch(params.url + "/hung-up")).text()]"""
    assert output_of(host, body, {"slow": url, "url": web_server.url}) == ["GET", "Enough", "b''"]


def test_a_timeout_rejects_and_replays(host, silent_server):
    body = "return fetch(params.url, { signal: AbortSignal.timeout(50) }).catch((error) => error.name)"
    run = run_body(host, body, {"url": silent_server[1]})
    assert run.output == "TimeoutError"
    assert replay_body(host, run, body).matches


def test_an_uncaught_timeout_names_its_line(host, silent_server):
    run = run_body(
        host, "\nawait fetch(params.url, { signal: AbortSignal.timeout(1) })", {"url": silent_server[1]}
    )
    assert (run.error.message, run.error.line) == (
        "TimeoutError: The operation was aborted due to timeout",
        2,
    )


def test_a_signal_that_has_aborted_sends_nothing_and_one_that_has_not_changes_nothing(host, web_server):
    body = """const name = await fetch(params.url,
        { signal: AbortSignal.abort() }).catch((error) => error.name);
        return [name, await (await fetch(params.url, { signal: AbortSignal.timeout(60_000) })).text()]"""
    run = run_body(host, body, {"url": web_server.on("/", "ok")})
    assert (run.output, len(web_server.requests), run.logs) == (["AbortError", "ok"], 1, [])


def test_http_takes_a_timeout(host, silent_server):
    error = run_body(host, "http.get(params.url, { timeout: 50 })", {"url": silent_server[1]}).error
    assert (error.kind, error.message.endswith("timed out after 0.05 s.")) == ("http", True)
    assert "timeout" in run_body(host, "http.get(params.url, { timeout: -1 })", {"url": "x"}).error.message


def test_a_request_keeps_its_timeout(host, silent_server):
    body = "await fetch(new Request(new Request(params.url, { timeout: 50 }).clone()))"
    assert run_body(host, body, {"url": silent_server[1]}).error.message.endswith("after 0.05 s.")
