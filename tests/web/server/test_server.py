"""Starting and stopping the real server."""

import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import psutil
import pytest

from tests.support.api import new_key, ok
from tests.support.model_servers import OpenAIServer
from tests.support.personas import store_body, store_persona
from tests.support.ports import free_ports
from tests.support.processes import has_ended
from tests.support.scripts import cli
from tests.support.server import Server
from tests.support.waiting import wait_until
from toolhost.errors import UnavailableError
from toolhost.web.server.endpoint import reserved_endpoint

pytestmark = pytest.mark.slow

RUN = "/api/v1/tools/waits/run"


class Gate:
    """A stored tool whose runs wait until the gate opens."""

    def __init__(self, host, web_server):
        self.reached, self.opened = Event(), Event()
        url = web_server.on("/gate", lambda _request: (self.reached.set(), self.opened.wait(60), "done")[2])
        store_body(host, "waits", f"return http.get('{url}').body")


@pytest.fixture
def gate(host, web_server):
    gate = Gate(host, web_server)
    yield gate
    gate.opened.set()


def address_of(server):
    return "127.0.0.1", int(server.url.rpartition(":")[2])


def refuses_connections(server):
    with socket.socket() as probe:
        return probe.connect_ex(address_of(server)) != 0


@pytest.mark.parametrize(
    "stop", [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)], ids=["term", "ctrl-c"]
)
def test_stopping_finishes_a_run_and_does_not_wait_for_idle_connections(host, gate, stop):
    send, number = stop
    with (
        Server(log_format="json", client_seconds=60) as server,
        server.client(new_key(host).key) as client,
        server.client() as idle,
        ThreadPoolExecutor() as threads,
    ):
        wait_until(lambda: idle.get("/readyz").status_code == 200, 60)
        answer = threads.submit(client.post, RUN)
        assert gate.reached.wait(60)
        descendants = psutil.Process(server.process.pid).children(recursive=True)
        send(server.process.pid, number)
        wait_until(lambda: "Stopping" in server.output and not host.services.jobs.has_worker())
        gate.opened.set()
        run = ok(answer.result())
        assert (run["output"], server.process.wait(40)) == ("done", 0)

        wait_until(lambda: all(map(has_ended, descendants)))
        records = [json.loads(line) for line in server.output.splitlines()[2:]]
        assert [record.get("run_id") for record in records] == [None, run["id"]]


@pytest.mark.skipif(sys.platform != "linux", reason="tgkill is Linux's")
@pytest.mark.parametrize("receiver", ["supervisor", "child"])
def test_a_sigterm_that_leaves_the_main_thread_asleep_stops_the_process(home, receiver):
    with Server() as server:
        process = psutil.Process(server.process.pid)
        if receiver == "child":
            (process,) = server.children
        oldest_other = min(thread.id for thread in process.threads() if thread.id != process.pid)
        assert ctypes.CDLL(None).tgkill(process.pid, oldest_other, signal.SIGTERM) == 0
        wait_until(lambda: has_ended(process), 60)


def test_stopping_finishes_a_chat_which_holds_no_worker(host):
    store_persona(host)
    with (
        OpenAIServer() as model,
        Server() as server,
        server.client(new_key(host, personas=["Helper"]).key) as client,
    ):

        def answer_during_the_stop(_body):
            server.process.terminate()
            wait_until(lambda: refuses_connections(server))
            with suppress(subprocess.TimeoutExpired):
                server.process.wait(3)
            return "Goodbye."

        model.add_to(host.services)
        model.will(answer_during_the_stop)
        reply = ok(client.post("/api/v1/conversations", json={"persona": "Helper", "message": "Hi"}))
        assert (reply["text"], server.process.wait(40)) == ("Goodbye.", 0)


def test_a_run_whose_client_has_left_is_finished_too(host, gate):
    request = f"POST {RUN} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {new_key(host).key}\r\n\r\n"
    with Server() as server:
        with socket.create_connection(address_of(server)) as client:
            client.sendall(request.encode())
            assert gate.reached.wait(60)
        server.process.terminate()
        wait_until(lambda: refuses_connections(server))
        gate.opened.set()
        assert server.process.wait(40) == 0
    assert [run.outcome for run in host.history.search().items] == ["ok"]


def test_a_second_ctrl_c_stops_at_once(host, gate):
    with Server() as server, server.client(new_key(host).key) as client, ThreadPoolExecutor() as threads:
        answer = threads.submit(client.post, RUN)
        assert gate.reached.wait(60)
        os.killpg(server.process.pid, signal.SIGINT)
        wait_until(lambda: "Stopping" in server.output)
        os.killpg(server.process.pid, signal.SIGINT)
        server.process.wait(20)
        assert answer.exception()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("SECRET_KEY", "another-key-of-enough-length", "is the wrong one"),
        ("UPLOADS_URL", "nowhere://bucket", "TOOLHOST_UPLOADS_URL cannot be used"),
    ],
)
def test_a_wrong_setting_keeps_the_server_from_starting(host, monkeypatch, name, value, cause):
    host.services.cipher.verify()
    monkeypatch.setenv(f"TOOLHOST_{name}", value)
    result = cli("serve", "--port", 0)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_a_port_is_taken_from_the_start_and_free_again_right_after_a_stop(home):
    with reserved_endpoint("127.0.0.1", 0) as endpoint, pytest.raises(UnavailableError, match="in use"):
        reserved_endpoint(endpoint.address, endpoint.port).__enter__()

    (port,) = free_ports(1)
    with Server(port=port) as server, server.client() as client:
        client.get("/healthz")
        server.kill()
    with Server(port=port) as again:
        assert again.url == server.url
