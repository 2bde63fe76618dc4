"""A tool with packages or long libraries is loaded in the waiting isolate, and nothing in it can tell."""

import time
from pathlib import Path

import psutil
import pytest

from tests.support.libraries import add
from tests.support.processes import has_ended
from tests.support.scripts import output_of, store
from tests.support.waiting import wait_until
from toolhost import Context, Toolhost
from toolhost.errors import ScriptSyntaxError
from toolhost.sandbox import pool
from toolhost.tools.host_calls import HostCalls

IMPORT = "import Papa from 'papaparse'; Papa.parse('a,b');\n"


@pytest.fixture
def host(home):
    """With one worker, so that each run follows the last."""
    with Toolhost(max_workers=1) as host:
        yield host


def worker_of(host):
    (pid,) = host.pool.idle_pids()
    return psutil.Process(pid)


def wait_for_load(host):
    """Until the worker has used no CPU for a while, and none of its threads wants any."""
    worker = worker_of(host)

    def rests():
        before = worker.num_ctx_switches(), worker.cpu_times()
        time.sleep(0.03)
        states = {psutil.Process(thread.id).status() for thread in worker.threads()}
        return states == {psutil.STATUS_SLEEPING} and before == (
            worker.num_ctx_switches(),
            worker.cpu_times(),
        )

    wait_until(lambda: not_gone(rests))


def not_gone(look):
    try:
        return look()
    except psutil.NoSuchProcess:
        # The last isolate's thread has just ended.
        return False


@pytest.mark.parametrize("imports", [IMPORT, "import 'lib/long';"])
def test_the_script_is_loaded_before_its_run_and_the_run_pays_for_it(host, imports):
    add(host, "long", f"export const text = '{'x' * 40_000}'")
    store(host, f"{imports}let sum = 0; for (let i = 0; i < 2e8; i++) sum ^= i; export default () => 1")
    first = host.run("probe")
    worker = worker_of(host)
    wait_until(lambda: sum(worker.cpu_times()[:2]) * 1000 > first.usage.cpu_ms * 1.2)
    second = host.run("probe")
    assert (second.output, worker_of(host)) == (1, worker)
    assert second.usage.cpu_ms > first.usage.cpu_ms / 5


@pytest.mark.parametrize(
    "reading",
    [
        "Date.now()",
        "new Date().getTime()",
        "Temporal.Now.instant().epochMilliseconds",
        "performance.timeOrigin",
        "new File([], 'a').lastModified",
        "fromText(format.formatToParts().map((part) => part.value).join(''))",
        "fromText(format.format())",
    ],
)
def test_the_clock_at_the_top_level_is_the_runs(host, reading):
    fields = "year: 'numeric', month: '2-digit', day: '2-digit', hour: '2-digit', minute: '2-digit'"
    store(
        host,
        f"""{IMPORT}
        const format = new Intl.DateTimeFormat("en-CA", {{
          {fields}, second: "2-digit", fractionalSecondDigits: 3, hourCycle: "h23" }});
        const fromText = (text) => Date.parse(text.replace(", ", "T") + "Z");
        const loadedAt = {reading};
        export default () => loadedAt""",
    )
    host.run("probe")
    wait_for_load(host)
    began = int(time.time() * 1000)
    assert began <= host.run("probe").output <= time.time() * 1000


def test_a_timer_at_the_top_level_starts_with_the_run(host):
    store(
        host, f"{IMPORT}const rung = new Promise((ring) => setTimeout(ring, 25)); export default () => rung"
    )
    host.run("probe")
    wait_for_load(host)
    assert host.run("probe").usage.wall_ms >= 23


def test_each_run_has_its_own_state_context_log_and_random_numbers(host):
    store(
        host,
        f"""{IMPORT}
        Papa.runs = (Papa.runs ?? 0) + 1;
        const text = Buffer.from("hi").toString("hex");
        console.log("loading");
        const [who, drawn] = [context.username, Math.random()];
        export default () => ({{ runs: Papa.runs, text, who, drawn }})""",
    )
    drawn = set()
    for name in ("ana", "bo", "cy"):
        run = host.run("probe", context=Context(username=name))
        wait_for_load(host)
        drawn.add(run.output["drawn"])
        assert run.output == {"runs": 1, "text": "6869", "who": name, "drawn": run.output["drawn"]}
        assert [line.message for line in run.logs] == ["loading"]
    assert len(drawn) == 3
    assert host.replays.run(host.runs.get(run.id), host.tools.get("probe")).run.output == run.output


def test_a_request_at_the_top_level_is_made_by_runs_alone(host, web_server):
    url = web_server.on("/count", lambda _: str(len(web_server.requests)))
    store(host, f"{IMPORT}const count = await (await fetch('{url}')).text(); export default () => count")
    for count in (1, 2, 3):
        assert host.run("probe").output == str(count)
        wait_for_load(host)
        assert len(web_server.requests) == count


def test_errors_keep_their_place_and_an_edit_counts_at_once(host):
    script = IMPORT + "export default ({ n }) => {\n  if (n) throw new Error('No.');\n  return 'old'; }"
    tool = store(host, script, parameters=[{"name": "n", "type": "number", "description": "n"}])
    errors = [host.run("probe", {"n": n}).error for n in (1, 0, 1)]
    assert (errors[0].line, errors[1], errors[2]) == (3, None, errors[0])
    edited = tool.spec.model_copy(update={"script": script.replace("old", "new")})
    host.tools.save(edited, author="test", tool_id=tool.id)
    assert host.run("probe", {"n": 0}).output == "new"


def test_a_worker_that_dies_while_it_waits_costs_no_run(host):
    store(host, f"{IMPORT}export default () => 1")
    host.run("probe")
    worker = worker_of(host)
    worker.kill()
    wait_until(lambda: has_ended(worker))
    assert host.run("probe").output == 1


def test_later_loads_use_the_code_cache(host):
    """Parsing takes most of a load's memory, and page faults count that however busy the machine is."""
    store(host, "import { z } from 'zod'; export default () => z.string().parse('a')")
    host.run("probe")
    stat, faults = Path(f"/proc/{worker_of(host).pid}/stat"), []
    for _ in range(3):
        wait_for_load(host)
        faults.append(int(stat.read_text().split()[9]))
        assert host.run("probe").output == "a"
    assert faults[2] - faults[1] < faults[0] / 4


def test_only_so_many_idle_workers_hold_a_program(home, monkeypatch):
    monkeypatch.setattr(pool, "MAX_LOADED_AHEAD", 2)
    with Toolhost(worker_idle_seconds=600) as host:
        for number in range(4):
            store(host, f"{IMPORT}export default () => {number}", f"tool_{number}")
        others = host.pool.idle
        assert [host.run(f"tool_{number}").output for number in (0, 1, 2, 3, 0)] == [0, 1, 2, 3, 0]
        assert host.pool.idle == others + 2


@pytest.mark.parametrize(
    "value",
    [
        """'["_load",'.padEnd(20_000)""",
        # A long call goes in pieces of 16,384 characters, and here the last begins with the inner list.
        """['x'.repeat(16_384 - '["storage.set",["k",["",'.length), ['_load', 1]]""",
    ],
    ids=["a long text", "the end of a long call"],
)
def test_data_is_never_taken_for_a_request_for_a_module(host, value):
    store(host, f"{IMPORT}export default () => (storage.set('k', {value}), storage.get('k').length > 1)")
    assert [host.run("probe").output for _ in range(3)] == [True] * 3


def test_reading_the_clock_asks_the_host_in_the_first_run_alone(host, monkeypatch):
    asked, answer = [], HostCalls.answer
    monkeypatch.setattr(HostCalls, "answer", lambda *call: asked.append(call[1]) or answer(*call))
    store(host, f"{IMPORT}export default () => performance.timeOrigin <= Date.now()")
    assert host.run("probe").output is True
    assert "_readings" in asked
    asked.clear()
    assert (host.run("probe").output, asked) == (True, [])


def test_the_types_of_a_models_code_are_removed_in_a_worker_that_runs_no_script(host):
    without_types = host.runner.modules().compiler.without_types
    assert without_types("let a: number = 1").split() == ["let", "a", "=", "1"]
    worker = worker_of(host)
    with pytest.raises(ScriptSyntaxError):
        without_types("let b: = 2")
    assert without_types("let c: string = 'c'").split() == ["let", "c", "=", "'c'"]
    assert worker_of(host) == worker
    assert output_of(host, "return 1") == 1
    assert worker_of(host) != worker
