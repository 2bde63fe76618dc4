"""`toolhost serve` with its shipped defaults, against isolated-vm behind node:http and workerd."""

import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import psutil

from benchmarks.client import Connection, Target, drive, requests_per_second
from benchmarks.processes import (
    node_server,
    origin_server,
    toolhost_server,
    workerd_server,
)
from benchmarks.timing import at_least, at_most, timed, warm_and_cold
from benchmarks.workloads import PARAMS, TRIVIAL, new_host, new_key, store

CONNECTIONS = 16
WAITING_RUNS = 200
BURSTS = 5


@contextmanager
def _trivial_servers() -> Iterator[dict[str, Target]]:
    with new_host() as host, node_server(TRIVIAL) as (node, _), workerd_server(TRIVIAL) as (workerd, _):
        path = f"/api/v1/tools/{store(host, 'trivial', TRIVIAL)}/run"
        body, expected = {"params": PARAMS}, b'"output":{"sum":5}'
        with toolhost_server(host) as (port, _):
            yield {
                "toolhost": Target(port, path, body, expected, new_key(host)),
                "isolated-vm behind node:http": Target(node, "/", body, expected),
                "isolated-vm behind node:http, threaded": Target(node, "/threads", body, expected),
                "workerd with a worker loader": Target(workerd, "/", body, expected),
            }


def rest() -> None:
    with _trivial_servers() as targets, ExitStack() as opened:
        connections = {
            name: opened.enter_context(closing(Connection(target))) for name, target in targets.items()
        }
        contenders = {name: timed(connection.request) for name, connection in connections.items()}
        timings = warm_and_cold("A trivial tool over HTTP", contenders)
        for (ours, *node, workerd), target in zip(timings, (2, 1.3), strict=True):
            at_least("times faster than workerd", workerd / ours, 2)
            at_least("times faster than the faster isolated-vm", min(node) / ours, target)


def saturation() -> None:
    with _trivial_servers() as targets:
        rounds = [
            [requests_per_second(target, CONNECTIONS, 2) for target in targets.values()] for _ in range(4)
        ]
    rates = [statistics.median(samples[1:]) for samples in zip(*rounds, strict=True)]
    print(f"\n{f'A trivial tool over HTTP, {CONNECTIONS} at a time':<62}{'runs/s':>10}")
    for name, rate in zip(targets, rates, strict=True):
        print(f"  {name:<60}{rate:>10.0f}")
    ours, *node, workerd = rates
    at_least("times workerd", ours / workerd, 4)
    at_least("times the faster isolated-vm", ours / max(node), 1.3)


def many_waiting() -> None:
    bursts = [_burst_on_a_new_server() for _ in range(BURSTS)]
    one_ms, cold_ms, warm_ms, megabytes = map(statistics.median, zip(*bursts, strict=True))
    print(f"\nRuns that wait 1 s on HTTP: one takes {one_ms:.0f} ms")
    print(f"  {WAITING_RUNS} at once, workers yet to start:", *(f"{burst[1]:.0f} ms" for burst in bursts))
    at_most(f"{WAITING_RUNS} with the workers yet to start, times one", cold_ms / one_ms, 3)
    at_most(f"{WAITING_RUNS} with the workers started, times one", warm_ms / one_ms, 3)
    at_most("MB of PSS for each worker", megabytes, 5)


def _burst_on_a_new_server() -> tuple[float, float, float, float]:
    """The ms of one run, of a first burst and of a second, and each worker's MB."""
    with new_host() as host, origin_server() as (origin, _), toolhost_server(host) as (port, pid):
        script = f"function invoke() {{ return http.get('http://127.0.0.1:{origin}/slow?1000').status; }}"
        path = f"/api/v1/tools/{store(host, 'waits', script)}/run"
        target = Target(port, path, {}, b'"output":200', new_key(host))
        one, many = (timed(lambda n=n: drive(target, n, lambda: False)) for n in (1, WAITING_RUNS))  # type: ignore[misc]
        one()
        times = one(), many(), many()
        time.sleep(1)
        return *times, statistics.mean(_worker_sizes(psutil.Process(pid)))


def idle_memory() -> None:
    with new_host() as host, toolhost_server(host) as (port, pid):
        path = f"/api/v1/tools/{store(host, 'trivial', TRIVIAL)}/run"
        requests_per_second(Target(port, path, {"params": PARAMS}, b'"sum":5', new_key(host)), CONNECTIONS, 3)
        time.sleep(1)
        sizes = _worker_sizes(psutil.Process(pid))
    print("\nIdle workers that have run trivial tools")
    at_most(f"MB of PSS for each of {len(sizes)} workers", statistics.mean(sizes), 6)


def _worker_sizes(server: psutil.Process) -> list[float]:
    sandbox = [
        child for child in server.children(recursive=True) if "forkserver_process" in str(child.cmdline())
    ]
    workers = [process for process in sandbox if process.parent() in sandbox]
    return [worker.memory_full_info().pss / 1e6 for worker in workers]
