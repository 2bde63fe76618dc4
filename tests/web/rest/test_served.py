"""What only real servers show."""

import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import COUNT, ECHO, new_key, ok, refusal
from tests.support.model_servers import chunk
from tests.support.personas import store_persona
from tests.support.scripts import cli, store
from tests.support.server import Server
from tests.support.waiting import wait_until
from tests.support.web_server import Reply
from toolhost.web.app import MAX_REQUEST_BYTES

pytestmark = pytest.mark.slow

RUN = "/api/v1/tools/probe/run"


def test_two_nodes_share_rate_limits_idempotency_and_revocation(host):
    store(host, COUNT)
    key = cli("key", "create", "shop").stdout.strip()
    limited = {"Authorization": f"Bearer {new_key(host, rate_limit=10).key}"}
    with Server() as one, Server() as two, one.client(key) as first, two.client(key) as second:
        with ThreadPoolExecutor(8) as threads:

            def on_both(count, headers):
                return list(
                    threads.map(lambda node: node.post(RUN, headers=headers), [first, second] * count)
                )

            assert {ok(each)["output"] for each in on_both(4, {"Idempotency-Key": "a"})} == {1}
            statuses = Counter(each.status_code for each in on_both(12, limited))
        assert statuses.keys() == {200, 429}
        # A process that finds SQLite locked stores its count with its next request. Unshared, 20 would pass.
        assert statuses[200] in (range(10, 20) if host.services.database.is_sqlite else [10])

        assert cli("key", "revoke", "shop").returncode == 0
        assert refusal(first.post(RUN)) == refusal(second.post(RUN)) == (401, "unauthenticated")


def test_with_no_worker_free_the_answer_is_503_and_a_retry_runs(host, web_server):
    started, release = threading.Event(), threading.Event()
    url = web_server.on("/wait", lambda _request: (started.set(), release.wait(60), "")[2])
    store(host, f"function invoke() {{ http.get('{url}') }}", "slow")
    store(host, ECHO)
    once = {"Idempotency-Key": "a"}
    with Server(max_workers=1, busy_seconds=0.2) as server, server.client(new_key(host).key) as client:
        with ThreadPoolExecutor() as threads:
            threads.submit(client.post, "/api/v1/tools/slow/run")
            assert started.wait(60)
            response = client.post(RUN, headers=once)
            release.set()
        assert refusal(response) == (503, "busy")
        assert (response.json()["error"]["kind"], response.headers["Retry-After"]) == ("busy", "1")
        assert ok(client.post(RUN, headers=once))["status"] == "ok"


def test_a_chunked_body_is_read_whole_or_refused(host):
    store(host, ECHO, parameters=[{"name": "a", "type": "string"}])
    with Server() as server, server.client(new_key(host).key) as client:
        chunks = [b'{"params": ', b'{"a": "b"}}']
        assert ok(client.post(RUN, content=iter(chunks)))["output"] == {"a": "b"}
        assert refusal(client.post(RUN, content=iter([*chunks, b" " * MAX_REQUEST_BYTES]))) == (413, "limit")


def test_a_client_that_leaves_a_stream_stops_the_turn_and_loses_nothing(host, model):
    def endless():
        while True:
            yield f"data: {json.dumps(chunk(content='la '))}\n\n".encode()
            time.sleep(0.02)

    store_persona(host)
    model.will(Reply(endless(), headers={"Content-Type": "text/event-stream"}))
    with Server() as server, server.client(new_key(host).key) as client:
        asked = {"persona": "Helper", "message": "Sing", "stream": True}
        with client.stream("POST", "/api/v1/conversations", json=asked) as response:
            events = (
                json.loads(line.removeprefix("data: ")) for line in response.iter_lines() if "{" in line
            )
            started, text = next(events), next(events)
        assert text == {"type": "text", "text": "la "}

        path = f"/api/v1/conversations/{started['conversation_id']}"
        wait_until(lambda: ok(client.get(path))["status"] == "interrupted")
        assert ok(client.get(path))["entries"][-1]["message"]["content"].startswith("la ")
