"""Persona turns a second over REST, with two server processes against one."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from benchmarks.client import Target, drive, requests_per_second
from benchmarks.processes import TOOLHOST, listening, origin_server
from benchmarks.timing import at_least
from benchmarks.workloads import TRIVIAL, new_host, new_key, store
from toolhost import Persona
from toolhost.models.spec import ModelSpec

CONNECTIONS = 16
ROUNDS = 3
SECONDS = 2


def two_processes() -> None:
    """A turn is two requests to a model that answers at once, and one run between them."""
    with origin_server() as (model, _), _site(model, 1) as one, _site(model, 2) as two:
        for target, _pid in (one, two):
            drive(target, CONNECTIONS, lambda: False)
        rounds = [[_measure(*one), _measure(*two)] for _ in range(1 + ROUNDS)][1:]
    print(f"\n{f'Persona turns, {CONNECTIONS} at a time':<62}{'turns/s':>10}{'cores':>10}")
    rates = []
    for name, samples in zip(("One process", "Two processes"), zip(*rounds, strict=True), strict=True):
        rate, cores = map(statistics.median, zip(*samples, strict=True))
        print(f"  {name:<60}{rate:>10.1f}{cores:>10.2f}")
        rates.append(rate)
    at_least("two processes, times one", rates[1] / rates[0], 1.6)


@contextmanager
def _site(model_port: int, processes: int) -> Iterator[tuple[Target, int]]:
    with new_host() as host:
        url = f"http://127.0.0.1:{model_port}/v1"
        host.services.models.add(
            ModelSpec(name="m", provider="openai-compatible", model_id="m", base_url=url)
        )
        fields = {"name": "Helper", "system_prompt": "Help.", "tools": [store(host, "add", TRIVIAL)]}
        host.personas.store.save(Persona.model_validate(fields), author="benchmark")
        words = [TOOLHOST, "serve", "--port", "PORT", "--processes", str(processes)]
        with listening(words, TOOLHOST_HOME=str(host.settings.home)) as (port, pid):
            body = {"persona": "Helper", "message": "What is 2 and 3?"}
            yield Target(port, "/api/v1/conversations", body, b'"text":"Five."', new_key(host)), pid


def _measure(target: Target, pid: int) -> tuple[float, float]:
    """Turns a second, and the cores that the server's own processes kept busy."""
    processes = psutil.Process(pid).children()

    def cpu_seconds() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    started, used = time.perf_counter(), cpu_seconds()
    rate = requests_per_second(target, CONNECTIONS, SECONDS)
    return rate, (cpu_seconds() - used) / (time.perf_counter() - started)
