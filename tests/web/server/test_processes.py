"""`toolhost serve --processes`, with real processes."""

import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event, Semaphore

import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.api import new_key, ok
from tests.support.personas import store_body
from tests.support.processes import has_ended
from tests.support.scripts import cli
from tests.support.server import Server
from tests.support.waiting import wait_until
from tests.web.server.test_server import refuses_connections

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="Only Linux deals connections out to every process"),
]


@contextmanager
def client_of_each(server, key):
    """By process, a client whose connection that process holds."""
    clients = {}
    with ExitStack() as opened:
        while len(clients) < len(server.children):
            # After five idle seconds, httpx would connect again, to any process.
            client = opened.enter_context(server.client(key, limits=httpx.Limits(keepalive_expiry=None)))
            ours = client.get("/healthz").extensions["network_stream"].get_extra_info("client_addr")
            (holder,) = [it for it in server.children if ours in [c.raddr for c in it.net_connections()]]
            clients[holder] = client
        yield clients


def metrics(client):
    totals = {}
    for family in text_string_to_metric_families(client.get("/metrics").text):
        for sample in family.samples:
            totals[sample.name] = totals.get(sample.name, 0) + sample.value
    return totals


def test_a_new_site_is_set_up_once_and_no_process_outlives_a_killed_server(tmp_path, home):
    with Server(processes=2, home=tmp_path / "new") as server:
        (link,) = wait_until(lambda: re.findall(r"one-time link: (\S+)\n", server.output))
        with client_of_each(server, None) as clients:
            assert [client.get(link).status_code for client in clients.values()] == [200, 200]
        assert len(server.output.splitlines()) == 2
        assert len((tmp_path / "new" / "secret.key").read_text().split()) == 1

        descendants = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
        wait_until(lambda: all(map(has_ended, descendants)), 60)
        assert refuses_connections(server)


def test_the_processes_are_one_site_also_when_one_is_replaced(host):
    tool = store_body(host, "says", "return 1")
    key = new_key(host, admin=True).key
    with (
        Server(processes=2, max_workers=5, client_seconds=60) as server,
        client_of_each(server, key) as clients,
    ):
        (doomed, one), (survivor, other) = clients.items()

        def outputs():
            return [ok(client.post("/api/v1/tools/says/run"))["output"] for client in (one, other)]

        assert outputs() == [1, 1]
        edited = tool.spec.model_dump(mode="json") | {"script": "function invoke() { return 2 }"}
        ok(one.put("/api/v1/tools/says", json={"spec": edited}))
        assert outputs() == [2, 2]

        names = ("toolhost_runs_total", "toolhost_run_seconds_count", "toolhost_workers_max")
        for found in map(metrics, (one, other)):
            assert [found[name] for name in names] == [4, 4, 5]
            assert found["process_start_time_seconds"] == pytest.approx(doomed.create_time(), rel=1e-3)

        doomed.kill()
        wait_until(lambda: has_ended(doomed))
        assert ok(other.post("/api/v1/tools/says/run"))["output"] == 2
        wait_until(lambda: "is being replaced" in server.output)
        wait_until(lambda: metrics(other)["toolhost_processes"] == 2, 120)
        found = metrics(other)
        assert [found[name] for name in names] == [5, 5, 5]
        assert survivor in server.children


def test_a_rate_limit_counts_the_requests_of_all_processes(host):
    store_body(host, "says", "return 1")
    with (
        Server(processes=2, client_seconds=60) as server,
        client_of_each(server, new_key(host, rate_limit=10).key) as clients,
    ):
        statuses = [client.post("/api/v1/tools/says/run").status_code for client in [*clients.values()] * 10]
        # While SQLite is locked, a process keeps its count for a moment, so the 11th may yet pass.
        assert statuses[:10] == [200] * 10
        assert 429 in statuses


@pytest.mark.parametrize(
    "stop", [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)], ids=["term", "ctrl-c"]
)
def test_stopping_finishes_the_runs_of_every_process(host, web_server, stop):
    reached, opened = Semaphore(0), Event()
    url = web_server.on("/gate", lambda _request: (reached.release(), opened.wait(60), "done")[2])
    store_body(host, "waits", f"return http.get('{url}').body")
    with (
        Server(processes=2, client_seconds=60) as server,
        client_of_each(server, new_key(host).key) as clients,
        ThreadPoolExecutor() as threads,
    ):
        answers = [threads.submit(client.post, "/api/v1/tools/waits/run") for client in clients.values()]
        assert all(reached.acquire(timeout=60) for _ in answers)
        stop[0](server.process.pid, stop[1])
        wait_until(lambda: refuses_connections(server))
        opened.set()
        assert [ok(answer.result())["output"] for answer in answers] == ["done", "done"]
        assert server.process.wait(40) == 0
        assert all(map(has_ended, clients))


def test_more_processes_than_workers_are_refused(home, monkeypatch):
    monkeypatch.setenv("TOOLHOST_MAX_WORKERS", "2")
    result = cli("serve", "--port", 0, "--processes", 3)
    assert result.returncode == 1
    assert "3 processes cannot share TOOLHOST_MAX_WORKERS=2" in result.stderr
