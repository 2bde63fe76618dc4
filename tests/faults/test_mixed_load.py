import itertools
import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from sqlalchemy import select

from tests.faults.effort import figure, sized
from tests.faults.processes import processes_of, workers_of
from tests.faults.traffic import N, Witness, ask, taking_n, wait_until_ready
from tests.support.api import new_key
from tests.support.scripts import store
from tests.support.server import Server
from tests.support.waiting import wait_until
from toolhost.db.runs import RunRow
from toolhost.sandbox.pool import WARM_WORKERS

RUNS, WARM_UP, CONCURRENCY = sized((400, 150, 16), (20_000, 2_000, 64))
RUNS_A_KILL = 23
HEALTHY = {
    "echo": "return n",
    "computes": "return JSON.parse(JSON.stringify(Array(2000).fill({ n }))).pop().n",
    "waits": "await new Promise((done) => setTimeout(done, 20)); return n",
    "stores": "storage.increment('runs'); return n",
    "logs": "console.log(btoa('é' + n)); return n",
}
RUNAWAYS = {
    "spins": ("timeout", "for (;;);", {"cpu_ms": 100}),
    "backtracks": ("timeout", "/(a+)+$/.test('a'.repeat(60) + '!')", {"cpu_ms": 100}),
    "hoards": ("memory", "for (const kept = []; ; ) kept.push(Array(10000).fill(n))", {}),
    "takes_buffers": ("memory", "for (const kept = []; ; ) kept.push(new Uint8Array(1e6).fill(1))", {}),
    "recurses": ("script", "(function deeper() { deeper() })()", {}),
}


def test_under_mixed_load_with_workers_killed_every_answer_is_true_and_nothing_leaks(host, web_server):
    witness, key, chance = Witness(host, web_server), new_key(host).key, random.Random(7)
    for name, body in HEALTHY.items():
        store(host, taking_n(body), name, parameters=[N])
    for name, (_kind, body, limits) in RUNAWAYS.items():
        store(host, taking_n(body), name, parameters=[N], limits=limits)
    runaways = itertools.cycle(RUNAWAYS)
    names = [
        chance.choice([*HEALTHY, "witnessed"]) if n % 50 else next(runaways) for n in range(WARM_UP + RUNS)
    ]
    killed = set()

    with Server(worker_idle_seconds=1) as server, ThreadPoolExecutor(CONCURRENCY) as clients:

        def run(n):
            if n >= WARM_UP and n % RUNS_A_KILL == 0:
                kill_a_worker()
            return ask(server, key, "POST", f"/tools/{names[n]}/run", {"params": {"n": n}})

        def kill_a_worker():
            with suppress(IndexError, ProcessLookupError):
                pid = chance.choice(workers_of(server)).pid
                os.kill(pid, signal.SIGKILL)
                killed.add(pid)

        wait_until_ready(server)
        answers = list(clients.map(run, range(WARM_UP)))
        before, started = _at_rest(server), time.monotonic()
        answers += clients.map(run, range(WARM_UP, WARM_UP + RUNS))
        seconds = time.monotonic() - started
        # The pool finds out that an idle worker is dead when it hands it a run.
        assert all(answer.is_ok for answer in clients.map(run, [names.index("waits")] * CONCURRENCY))
        after = _at_rest(server)
        assert "Traceback" not in server.output

    with host.services.database.read() as session:
        recorded = dict(session.execute(select(RunRow.id, RunRow.error_kind)).all())
    assert len(recorded) == len(answers) + CONCURRENCY
    reports, lost = witness.counts(), 0
    for n, (name, (status, run)) in enumerate(zip(names, answers, strict=True)):
        assert status == 200, run
        kind = run["error"] and run["error"]["kind"]
        assert recorded.pop(run["id"]) == kind
        if kind == "internal":
            assert "SIGKILL" in run["error"]["message"]
            assert reports[n] <= 1
            lost += 1
        elif name in RUNAWAYS:
            assert kind == RUNAWAYS[name][0]
        else:
            assert (run["error"], run["output"], reports[n]) == (None, n, name == "witnessed")
    figure(
        f"{RUNS:,} runs at concurrency {CONCURRENCY} in {seconds:.0f} s; {len(killed)} workers killed, "
        f"{lost} runs lost with them, none repeated; processes, descriptors, MB: {before} -> {after}"
    )
    assert killed
    assert lost <= len(killed)
    assert after[0] <= before[0]
    # Pools of database connections fill up to their size.
    assert after[1] <= before[1] + 24
    assert after[2] <= before[2] * 1.25


def _at_rest(server):
    """Processes, descriptors and resident megabytes, once the pool has shrunk."""
    wait_until(lambda: len(workers_of(server)) <= WARM_WORKERS)
    processes = processes_of(server)
    descriptors = sum(each.descriptors for each in processes)
    return len(processes), descriptors, round(sum(each.resident_mb for each in processes))
