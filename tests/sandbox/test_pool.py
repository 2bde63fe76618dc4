import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import psutil
import pytest

from tests.support.personas import store_body
from tests.support.processes import has_ended
from tests.support.scripts import output_of, run_body
from tests.support.waiting import wait_until
from toolhost import Toolhost
from toolhost.bindings.scope import TurnInfo
from toolhost.sandbox import pool


@contextmanager
def runs_waiting(host, web_server, tool_names):
    """Holds one worker for each name until the block ends."""
    release = Event()
    url = web_server.on("/wait", lambda _: release.wait() and "done")
    with ThreadPoolExecutor(len(tool_names)) as threads:
        runs = [
            threads.submit(run_body, host, f"return http.get('{url}').body", tool_name=n) for n in tool_names
        ]
        try:
            wait_until(lambda: len(web_server.requests) == len(tool_names))
            yield runs
        finally:
            release.set()


def test_the_pool_grows_under_load_and_shrinks_when_idle(home, web_server):
    with Toolhost(worker_idle_seconds=0.3) as host:
        with runs_waiting(host, web_server, ["slow"] * 12) as runs:
            assert host.pool.busy == 12
        assert {run.result().output for run in runs} == {"done"}
        server = psutil.Process(host.pool.fork_servers.start(host.settings.limits.heap_mb).pid)
        wait_until(lambda: len(server.children()) == pool.WARM_WORKERS)


def test_a_full_pool_says_busy_and_recovers(home, web_server):
    with Toolhost(max_workers=2, busy_seconds=0.1) as host:
        with runs_waiting(host, web_server, ["one", "two"]):
            assert run_body(host, "return 1").error.kind == "busy"
            assert output_of(host, "return 'nested'", options={"turn": TurnInfo(depth=1)}) == "nested"
        assert output_of(host, "return 1") == 1


def test_one_tool_cannot_take_every_worker(home, web_server):
    with Toolhost(max_workers=8, busy_seconds=0.1) as host, runs_waiting(host, web_server, ["slow"] * 7):
        assert run_body(host, "return 1", tool_name="slow").error.kind == "busy"
        assert output_of(host, "return 1", tool_name="other") == 1


def test_idle_workers_of_another_heap_size_make_room(home):
    with Toolhost(max_workers=1) as host:
        output_of(host, "")
        output_of(host, "", limits={"heap_mb": 20})
        assert host.pool.idle == 1


def test_the_fork_server_of_another_heap_size_retires_and_comes_back(home):
    with Toolhost(worker_idle_seconds=0.1) as host:
        usual = psutil.Process(host.pool.fork_servers.start(host.settings.limits.heap_mb).pid)
        other = psutil.Process(host.pool.fork_servers.start(20).pid)
        output_of(host, "", limits={"heap_mb": 20})
        output_of(host, "")
        wait_until(lambda: has_ended(other))
        assert len(usual.children()) == host.pool.idle == 1
        assert output_of(host, "sleep(300); return 1", limits={"heap_mb": 20}) == 1


def test_hosts_that_share_a_fork_server_share_no_worker(host, fork_servers):
    output_of(host, "")
    with Toolhost(fork_servers=fork_servers) as second:
        output_of(second, "")
        ours, theirs = (psutil.Process(*each.pool.idle_pids()) for each in (host, second))
        assert ours != theirs
        assert ours.parent() == theirs.parent()
    assert (has_ended(ours), has_ended(theirs)) == (False, True)


@pytest.mark.parametrize(
    "victim", [lambda worker: worker, psutil.Process.parent], ids=["worker", "fork server"]
)
def test_a_process_killed_while_idle_costs_no_run(host, victim):
    output_of(host, "")
    worker = psutil.Process(host.pool.idle_pids()[0])
    victim(worker).kill()
    wait_until(lambda: has_ended(worker))
    assert [output_of(host, "return 1") for _ in range(3)] == [1, 1, 1]


def test_a_worker_killed_in_a_run_is_our_fault_and_the_run_is_not_repeated(host, web_server):
    output_of(host, "")
    (worker,) = host.pool.idle_pids()
    server = psutil.Process(worker).parent()

    def kill_workers(_request):
        for child in server.children():
            child.kill()
        return "ok"

    run = run_body(host, f"http.post('{web_server.on('/pay', kill_workers)}'); return 1")
    assert run.error.kind == "internal"
    assert len(web_server.requests) == 1


@pytest.mark.parametrize(("max_workers", "workers"), [(8, 3), (2, 2)])
def test_calls_in_a_row_take_turns_on_two_workers_if_there_is_room(home, monkeypatch, max_workers, workers):
    monkeypatch.setattr(pool, "REBUILD_SECONDS", 1000)
    with Toolhost(max_workers=max_workers) as host:
        store_body(host, "inner", "return 1")
        outer = store_body(host, "outer", "for (let i = 0; i < 5; i++) await tools.inner()", uses=["inner"])
        assert host.run(outer).error is None
        assert host.pool.idle == workers


def test_workers_retire(home, monkeypatch):
    monkeypatch.setattr(pool, "RUNS_PER_WORKER", 3)
    with Toolhost(max_workers=1) as host:
        seen = set()
        for _ in range(9):
            output_of(host, "")
            seen.update(host.pool.idle_pids())
    assert len(seen) == 3


def test_closing_leaves_no_process_or_descriptor(home):
    this = psutil.Process()
    before = set(this.children(recursive=True)), this.num_fds()
    with Toolhost() as host:
        run_body(host, "for (a = []; ; ) a.push({})")
        output_of(host, "")
    assert set(this.children(recursive=True)) <= before[0]
    assert this.num_fds() <= before[1]


@pytest.mark.slow
def test_killing_the_host_leaves_no_process_even_in_an_endless_run(home):
    program = """
from tests.support.scripts import run_body
from toolhost import Toolhost
from toolhost.bindings.scope import TurnInfo
run_body(Toolhost(), "chain.streamCustomRaw('spinning'); for (;;);", limits={"cpu_ms": 100_000},
         options={"turn": TurnInfo(on_custom_raw=lambda text: print(text, flush=True))})
"""
    root = os.fspath(__file__).rpartition("/tests/")[0]
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, cwd=root) as process:
        assert process.stdout.readline() == b"spinning\n"
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert len(family) == 2
    wait_until(lambda: all(map(has_ended, family)))
