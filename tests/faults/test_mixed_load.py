import itertools
import os
import random
import signal
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import pytest
from sqlalchemy import select

from tests.faults.effort import figure, sized
from tests.faults.processes import (
    app_process_of,
    connections_to,
    processes_of,
    sql_processes_of,
    sqlite_descriptors_of,
    workers_of,
)
from tests.faults.traffic import N, Witness, ask, taking_n, wait_until_ready
from tests.support import libraries, mcp_servers
from tests.support.api import new_key
from tests.support.scripts import store
from tests.support.server import Server
from tests.support.waiting import wait_until
from tests.support.web_server import Reply
from toolhost.connections.http.specs import ClientCredentials
from toolhost.connections.sql.spec import SqlSpec
from toolhost.db.runs import RunRow
from toolhost.egress.pool import MAX_IDLE
from toolhost.sandbox.pool import WARM_WORKERS

RUNS, WARM_UP, CONCURRENCY = sized((400, 150, 16), (20_000, 2_000, 64))
RUNS_A_KILL = 23
RUNS_A_TOKEN = 10
SQL_PROCESSES = 4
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
# Each leaves a mark on a package, which the next run must not find.
PACKAGES = """import YAML from "yaml";
import { z } from "zod";
import { mark } from "lib/marks";
export default ({ n }: { n: number }) => mark(z.object({ n: z.number() }).parse(YAML.parse(`n: ${n}`)).n);"""
MARKS = """import YAML from "yaml";
export const mark = (n: number) => (YAML.Document.prototype.mark ??= n);"""
CODE = """const answers = await Promise.all([tools.witnessed({ n: %d }), tools.sql({ n: %d })]);
return tools.echo({ n: (answers[0] + answers[1]) / 2 });"""
CALLS_IN_CODE = 3
KILLED = ("SIGKILL", "its process ended")


class Api:
    """Answers with the `n` that it is sent. Now and then it refuses a token, which must then be renewed."""

    def __init__(self, web_server):
        self.tokens, self._refused = [], {}
        self.token_url, self.url = web_server.on("/token", self._issue), web_server.on("/api", self._answer)

    def _issue(self, _request):
        self.tokens.append(token := f"token-{os.urandom(8).hex()}")
        return {"access_token": token, "token_type": "Bearer", "expires_in": 3600}

    def _answer(self, request):
        n, token = int(request.query["n"][0]), request.headers["Authorization"].removeprefix("Bearer ")
        is_refused = n % RUNS_A_TOKEN == 1 and self._refused.setdefault(n, token) == token
        return Reply({"n": n}, 401 if is_refused or token not in self.tokens else 200)


@pytest.fixture
def outside():
    with closing(mcp_servers.SdkServer()) as server:
        yield server


def _store_tools(host, api, outside, folder):
    """Gives the names of those that answer with their `n`."""
    for name, body in HEALTHY.items():
        store(host, taking_n(body), name, parameters=[N])
    for name, (_kind, body, limits) in RUNAWAYS.items():
        store(host, taking_n(body), name, parameters=[N], limits=limits)
    libraries.add(host, "marks", MARKS)
    store(host, PACKAGES, "packages", parameters=[N])

    def connected(spec, secret, body):
        host.services.vault.set(spec.secret, secret)
        host.services.connection_store.save(spec)
        tool = store(host, taking_n(body), spec.name, parameters=[N], connections=["it"])
        host.services.connection_store.replace_bindings(tool.id, {"it": spec.name})

    connected(
        ClientCredentials(
            name="oauth", secret="client", client_id="app", token_url=api.token_url, hosts=["127.0.0.1"]
        ),
        "the client's secret",
        f"const reply = await fetch('{api.url}?n=' + n, {{ connection: 'it' }});"
        "return reply.ok ? (await reply.json()).n : reply.status",
    )
    with closing(sqlite3.connect(folder / "shop.db")) as shop, shop:
        shop.execute("CREATE TABLE numbers (n integer PRIMARY KEY)")
        shop.executemany("INSERT INTO numbers VALUES (?)", zip(range(WARM_UP + RUNS)))
    connected(
        SqlSpec(name="sql", secret="shop", pool_size=SQL_PROCESSES, timeout=120),
        f"sqlite:///{folder}/shop.db",
        "return sql.query('it', 'SELECT n FROM numbers WHERE n >= :n ORDER BY n LIMIT 50', { n }).rows[0].n",
    )
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    outside.offer("echo", lambda arguments: str(arguments["n"]), input_schema=schema)
    (picked,) = mcp_servers.connect(host, outside.url, "echo", name="outside", timeout=120)
    assert picked.spec.tool_name == "outside_echo"
    return [*HEALTHY, "packages", "oauth", "sql", "outside_echo"]


def test_under_mixed_load_with_workers_killed_every_answer_is_true_and_nothing_leaks(
    host, web_server, outside, tmp_path
):
    witness, api = Witness(host, web_server), Api(web_server)
    key, chance = new_key(host).key, random.Random(7)
    healthy = [*_store_tools(host, api, outside, tmp_path), "witnessed", "run_code"]
    runaways = itertools.cycle(RUNAWAYS)
    names = [chance.choice(healthy) if n % 50 else next(runaways) for n in range(WARM_UP + RUNS)]
    killed = set()

    with (
        Server(worker_idle_seconds=1, mcp_rate_limit=1_000_000) as server,
        ThreadPoolExecutor(CONCURRENCY) as clients,
    ):

        def run(n):
            if n >= WARM_UP and n % RUNS_A_KILL == 0:
                kill_one_of(workers_of(server) if n % 10 else sql_processes_of(server))
            return _run_code(server, key, n) if names[n] == "run_code" else _run(server, key, names[n], n)

        def kill_one_of(processes):
            with suppress(IndexError, ProcessLookupError):
                pid = chance.choice(processes).pid
                os.kill(pid, signal.SIGKILL)
                killed.add(pid)

        wait_until_ready(server)
        answers = list(clients.map(run, range(WARM_UP)))
        before, started = _at_rest(server, api.url, outside.url), time.monotonic()
        answers += clients.map(run, range(WARM_UP, WARM_UP + RUNS))
        seconds = time.monotonic() - started
        # The pool finds out that an idle worker is dead when it hands it a run.
        assert not any(each.error for each in clients.map(run, [names.index("waits")] * CONCURRENCY))
        after = _at_rest(server, api.url, outside.url)
        sql_processes = sql_processes_of(server)
        assert "Traceback" not in server.output
        assert not any(token in server.output for token in api.tokens)

    with host.services.database.read() as session:
        rows = session.execute(select(RunRow.id, RunRow.tool_name, RunRow.error_kind)).all()
    recorded = {row.id: row.error_kind for row in rows}
    reports, lost = witness.counts(), Counter()
    calls = Counter(arguments["n"] for _name, arguments in outside.calls)
    assert calls == Counter(n for n, name in enumerate(names) if name == "outside_echo")
    for n, (name, answer) in enumerate(zip(names, answers, strict=True)):
        if answer.id:
            assert recorded.pop(answer.id) == answer.kind
        if answer.error and any(cause in answer.error for cause in KILLED):
            assert reports[n] <= 1
            lost[name] += 1
        elif name in RUNAWAYS:
            assert answer.kind == RUNAWAYS[name][0]
        else:
            output = str(n) if name == "outside_echo" else n
            is_witnessed = name in ("witnessed", "run_code")
            assert (answer.error, answer.output, reports[n]) == (None, output, is_witnessed), name
    programs = names.count("run_code")
    assert sum(row.tool_name == "run_code" for row in rows) == programs
    nested = len(recorded) - programs - CONCURRENCY
    assert programs - lost["run_code"] <= nested / CALLS_IN_CODE <= programs
    figure(
        f"{RUNS:,} runs at concurrency {CONCURRENCY} in {seconds:.0f} s, with {len(api.tokens)} tokens; "
        f"{len(killed)} processes killed, {lost.total()} runs lost with them, none repeated; "
        f"{before} -> {after}"
    )
    assert killed
    assert lost.total() <= len(killed)
    assert 1 < len(api.tokens) <= 1 + sum(name == "oauth" for name in names[1::RUNS_A_TOKEN])
    assert after.processes <= before.processes
    # Pools of database connections fill up.
    assert after.descriptors <= before.descriptors + 24
    # One for each connection that was open at once: a request's thread and its call's, and the pools.
    assert after.sqlite_descriptors <= 2 * CONCURRENCY + 40
    assert after.megabytes <= before.megabytes * 1.25
    # This process has one too, from picking the outside tool.
    assert after.connections <= MAX_IDLE + 1
    assert len(sql_processes) <= SQL_PROCESSES
    assert all(each.descriptors < 10 and each.resident_mb < 100 for each in sql_processes)
    assert not any(Path(f"/proc/{each.pid}/fd/0").exists() for each in sql_processes)


class Outcome(NamedTuple):
    output: object
    error: str | None
    id: str | None = None
    kind: str | None = None


def _run(server, key, name, n):
    status, run = ask(server, key, "POST", f"/tools/{name}/run", {"params": {"n": n}})
    assert status == 200, run
    error = run["error"] or {}
    return Outcome(run["output"], error.get("message"), run["id"], error.get("kind"))


def _run_code(server, key, n):
    call = {"name": "run_code", "arguments": {"code": CODE % (n, n)}}
    message = {"jsonrpc": "2.0", "id": n, "method": "tools/call", "params": call}
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    status, answer = ask(server, key, "POST", "?mode=code", message, headers, root="/mcp")
    assert (status, answer["id"]) == (200, n), answer
    report = answer["result"]["structuredContent"]
    return Outcome(report.get("result"), report.get("error"))


class Held(NamedTuple):
    processes: int
    """But for workers."""
    descriptors: int
    """But for the next two."""
    sqlite_descriptors: int
    connections: int
    """To other servers, which are kept for the next request."""
    megabytes: int


def _at_rest(server, *urls):
    """Once the pool has shrunk. Tools and a model's code have spare workers, and `packages` has one."""
    wait_until(lambda: len(workers_of(server)) <= 2 * WARM_WORKERS + 1)
    processes, connections = processes_of(server), connections_to(*urls)
    sqlite = sqlite_descriptors_of(app_process_of(server))
    descriptors = sum(each.descriptors for each in processes) - connections - sqlite
    others = sum(each.group in (each.pid, server.process.pid) for each in processes)
    return Held(others, descriptors, sqlite, connections, round(sum(each.resident_mb for each in processes)))
