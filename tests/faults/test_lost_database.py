"""A node that never comes back, PostgreSQL gone for a while, and a full disk."""

import subprocess
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from threading import Event

import pytest

from tests.faults.effort import figure, sized
from tests.faults.traffic import N, Witness, ask, repeating, taking_n, wait_until_ready
from tests.support.api import ECHO, new_key
from tests.support.embeddings import embeddings, use_endpoint
from tests.support.needs import missing
from tests.support.postgres import PostgresServer
from tests.support.scripts import spec_of, store
from tests.support.server import Server
from tests.support.waiting import wait_until
from toolhost import Toolhost

CLIENTS, RUNS_A_PHASE, OUTAGE_SECONDS = sized((2, 20, 1), (16, 2000, 15))


@pytest.fixture
def postgres(home, monkeypatch):
    with PostgresServer() as server:
        monkeypatch.setenv("TOOLHOST_DATABASE_URL", server.url)
        yield server


@pytest.fixture
def small_disk(home, tmp_path, monkeypatch):
    """The data folder, on a file system of its own."""
    folder = tmp_path / "disk"
    folder.mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], capture_output=True)
    if mounted.returncode:
        missing(f"a tmpfs cannot be mounted: {mounted.stderr.decode().strip()}")
    monkeypatch.setenv("TOOLHOST_HOME", str(folder / "home"))
    monkeypatch.delenv("TOOLHOST_DATABASE_URL", raising=False)
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def _run(server, key, name, n):
    return ask(server, key, "POST", f"/tools/{name}/run", {"params": {"n": n}})


def _attach(server, key, filename):
    return ask(server, key, "PUT", f"/tools/witnessed/documents/{filename}", b"Refunds take five days.")


def _wait_until_indexed(server, key, filename):
    def state():
        return ask(server, key, "GET", f"/tools/witnessed/documents/{filename}").body["state"]

    wait_until(lambda: state() != "indexing", 120)
    assert state() == "ready"


def _wait_for_more(answers):
    wanted = len(answers) + RUNS_A_PHASE
    wait_until(lambda: len(answers) >= wanted, 170)


class HeldEmbeddings:
    """An endpoint that keeps a job waiting in the middle of a step."""

    def __init__(self, host, web_server):
        self.asked, self.released = Event(), Event()
        use_endpoint(host.services.index, web_server)
        web_server.on("/words/embeddings", self._answer)

    def _answer(self, request):
        self.asked.set()
        self.released.wait(120)
        return embeddings(request)


def test_when_one_of_two_nodes_is_killed_the_other_serves_on_and_finishes_its_jobs(
    postgres, host, web_server
):
    witness, endpoint = Witness(host, web_server), HeldEmbeddings(host, web_server)
    key, answers = new_key(host, admin=True).key, {}
    with Server() as doomed:
        assert _attach(doomed, key, "held.txt").status == 202
        assert endpoint.asked.wait(120)
        with Server() as survivor:

            def run(first_choice, n):
                answers[n] = _run(first_choice, key, "witnessed", n)
                if answers[n].status is None:
                    assert first_choice is doomed
                    time.sleep(0.2)

            with repeating(*[partial(run, doomed), partial(run, survivor)] * CLIENTS):
                _wait_for_more(answers)
                doomed.kill()
                killed_at = time.monotonic()
                endpoint.released.set()
                _wait_until_indexed(survivor, key, "held.txt")
                seconds = time.monotonic() - killed_at
                _wait_for_more(answers)

    reports, served = witness.counts(), {n: answer for n, answer in answers.items() if answer.status}
    assert set(reports.values()) == {1}
    for n, answer in served.items():
        assert answer.body["output"] == host.runs.get(answer.body["id"]).output == n
    figure(f"{len(served):,} runs answered, none failed or repeated; job done {seconds:.0f} s after the kill")


def test_a_node_outlasts_a_restart_of_postgresql(postgres, host, web_server):
    witness, endpoint = Witness(host, web_server), HeldEmbeddings(host, web_server)
    key, answers = new_key(host, admin=True).key, {}
    with Server() as server, server.client() as probe:
        assert _attach(server, key, "before.txt").status == 202
        assert endpoint.asked.wait(120)
        with repeating(*[lambda n: answers.update({n: _run(server, key, "witnessed", n)})] * CLIENTS):
            _wait_for_more(answers)
            postgres.stop()
            endpoint.released.set()
            assert (probe.get("/healthz").status_code, probe.get("/readyz").status_code) == (200, 503)
            assert probe.get("/admin/", follow_redirects=True).status_code == 503
            assert _attach(server, key, "during.txt").status == 503
            wait_until(lambda: any(answer.status == 503 for answer in answers.copy().values()), 120)
            time.sleep(OUTAGE_SECONDS)
            postgres.start()
            started_at = time.monotonic()
            assert _run(server, key, "witnessed", -1).is_ok
            seconds = time.monotonic() - started_at
            _wait_for_more(answers)
        assert _attach(server, key, "after.txt").status == 202
        _wait_until_indexed(server, key, "before.txt")
        _wait_until_indexed(server, key, "after.txt")
        wait_until_ready(server)

    reports, outcomes = witness.counts(), Counter()
    for n, answer in answers.items():
        if answer.status == 503:
            assert (answer.body["error"]["code"], reports[n]) == ("unavailable", 0)
            outcomes["refused with 503"] += 1
            continue
        assert (answer.is_ok, reports[n]) == (True, 1), answer
        if "was not recorded" in str(answer.body["logs"]):
            outcomes["ran, and said that they were not recorded"] += 1
        else:
            assert host.runs.get(answer.body["id"]).output == n
            outcomes["ran"] += 1
    assert outcomes["refused with 503"]
    figure(f"Away for {OUTAGE_SECONDS} s: {dict(outcomes)}; the first run after it took {seconds:.2f} s")


def test_a_full_disk_gives_clear_errors_and_the_node_recovers_when_there_is_room(small_disk, web_server):
    ballast = small_disk / "ballast"
    with Toolhost() as host:
        Witness(host, web_server)
        endpoint, key = HeldEmbeddings(host, web_server), new_key(host, admin=True).key
        store(host, taking_n("storage.set('n', 'x'.repeat(n))"), "stores", parameters=[N])
        store(host, taking_n("return upload.create('n.txt', btoa(n))"), "uploads", parameters=[N])
    large_tool = spec_of(f"{ECHO} // {'x' * 90_000}", "large").model_dump(mode="json")

    with Server() as server:
        assert _attach(server, key, "before.txt").status == 202
        assert endpoint.asked.wait(120)
        with suppress(OSError), ballast.open("wb", buffering=0) as file:
            while file.write(bytes(2**16)):
                pass
        endpoint.released.set()
        # SQLite writes on for as long as its log has room inside.
        wait_until(lambda: _run(server, key, "stores", 500_000).body["error"])
        wait_until(lambda: _run(server, key, "witnessed", 1).body.get("logs"))

        unrecorded = _run(server, key, "witnessed", 2)
        assert unrecorded.is_ok
        assert "disk is full" in unrecorded.body["logs"][0]["message"]
        assert "disk is full" in _run(server, key, "stores", 500_000).body["error"]["message"]
        assert "No space left" in _run(server, key, "uploads", 3).body["output"]["error"]
        status, refusal = ask(server, key, "POST", "/tools", large_tool)
        assert (status, refusal["error"]["code"]) == (503, "unavailable")
        assert "disk is full" in refusal["error"]["message"]
        assert ask(server, key, "GET", "/tools/large").status == 404
        with server.client() as probe:
            readiness = probe.get("/readyz")
        assert (readiness.status_code, readiness.json()["checks"]["disk"]) == (503, "is full")
        time.sleep(OUTAGE_SECONDS)

        ballast.unlink()
        assert ask(server, key, "POST", "/tools", large_tool).status == 201
        assert _run(server, key, "stores", 500_000).is_ok
        assert _run(server, key, "uploads", 3).body["output"]["short_url"]
        assert _attach(server, key, "after.txt").status == 202
        _wait_until_indexed(server, key, "before.txt")
        _wait_until_indexed(server, key, "after.txt")
        wait_until_ready(server)
    figure(f"Full for {OUTAGE_SECONDS} s: runs went on, writes named the cause, and no restart was needed")
