import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import psutil
import pytest

from tests.support.needs import shared_file
from tests.support.scripts import output_of, run_body, run_script
from toolhost import Toolhost

SHORT = {"limits": {"cpu_ms": 150}}


@pytest.mark.parametrize(
    "script",
    [
        "function invoke() { do {} while (1) }",
        "for (;;);\nfunction invoke() {}",
        "function invoke() { while (1) try { while (1); } finally { continue } }",
        "function invoke() { return /^(x|x)*y/.test('x'.repeat(60)) }",
        "function invoke() { const again = () => Promise.resolve().then(() => void again()); again() }",
        "function invoke() { return { get slow() { for (;;); } } }",
        "function invoke() { throw { toString() { for (;;); } } }",
        "function invoke() { for (const a = new Float64Array(1e6).map(Math.random); ; ) a.toSorted() }",
        "function invoke() { return new Promise(function again() { setTimeout(again) }) }",
        "function invoke() { for (const text = 'x'.repeat(1e6); ; ) crypto.sha256(text) }",
    ],
)
def test_cpu_runs_out_wherever_a_script_spins(host, script):
    assert run_script(host, script, **SHORT).error.kind == "timeout"


@pytest.mark.parametrize(
    "body",
    [
        "for (const all = new Map(); ; ) all.set(all.size, [all.size])",
        "return Array.from({ length: 5e8 }).length",
        "globalThis.kept = 'abc'.repeat(5e6); return kept.indexOf('z')",
        "return 'abc'.repeat(1e8).indexOf('z')",
        "for (const all = []; ; ) all.push(new Uint8Array(1e6).fill(7))",
        "const b = new ArrayBuffer(0, { maxByteLength: 1e9 }); b.resize(1e9); new Uint8Array(b).fill(1)",
        "for (const all = []; ; ) all.push(new Intl.DateTimeFormat('de', { dateStyle: 'full' }))",
        "try { for (const all = []; ; ) all.push({}) } catch { return 'caught' }",
    ],
)
def test_memory_runs_out_however_a_script_takes_it(host, body):
    assert run_body(host, body).error.kind == "memory"


def test_garbage_does_not_count_against_the_heap(host):
    body = "n = 0; for (i = 0; i < 60; i++) n += Array.from({ length: 2e4 }, () => [i]).length; return n"
    assert output_of(host, body) == 1_200_000


def test_garbage_outside_the_heap_is_collected_too(host):
    body = "for (let i = 0; i < 4000; i++) new Date(i).toLocaleString('fr', { era: 'long' }); return 'done'"
    assert output_of(host, body, limits={"cpu_ms": 20_000}) == "done"


def test_a_tool_may_have_a_larger_heap(host):
    body = "return Array.from({ length: 20_000 }, (_, i) => new Array(250).fill(i)).length"
    assert run_body(host, body).error.kind == "memory"
    assert output_of(host, body, limits={"heap_mb": 64}) == 20_000


def test_the_cpu_clock_stands_still_during_host_calls(host):
    run = run_body(host, "sleep(200); await new Promise((wake) => setTimeout(wake, 200)); return 1", **SHORT)
    assert run.output == 1
    assert run.usage.wall_ms >= 400 > run.usage.cpu_ms


def test_work_that_the_host_only_computes_is_charged_to_the_script(host):
    body = "for (let i = 0; i < 5; i++) llm.truncate('word '.repeat(1e5), 9e4)"
    run_body(host, body, limits={"cpu_ms": 60_000})
    before = time.thread_time()
    run = run_body(host, body, limits={"cpu_ms": 60_000})
    assert run.usage.cpu_ms > 0.5 * (time.thread_time() - before) * 1000


@pytest.mark.parametrize(
    "body",
    [
        "for (;;) try { sleep(60000) } catch {}",
        "await new Promise((wake) => setTimeout(wake, 1e9))",
        "for (;;);",
    ],
)
def test_the_wall_deadline_cannot_be_caught_or_waited_out(home, body):
    with Toolhost(limits={"wall_seconds": 0.5}) as host:
        assert run_body(host, body).error.kind == "deadline"


@pytest.mark.parametrize(
    ("ending", "cpu_ms", "kind"),
    [("for (;;);", 600, "timeout"), ("for (a = []; ; ) a.push({})", 60_000, "memory")],
)
def test_logs_and_calls_outlive_the_worker(host, ending, cpu_ms, kind):
    run = run_body(host, f"console.log('so far'); sleep(1); {ending}", limits={"cpu_ms": cpu_ms})
    assert run.error.kind == kind
    assert [line.message for line in run.logs] == ["so far"]
    assert [call.name for call in run.calls] == ["sleep"]


def test_too_many_host_calls_are_refused(home):
    with Toolhost(limits={"host_calls": 50}) as host:
        run = run_body(host, "for (;;) chain.setCustomRaw('x')")
    assert (run.error.kind, len(run.calls)) == ("limit", 50)


@pytest.mark.slow
def test_the_shared_runaways_end_as_stated_while_healthy_runs_go_on(host):
    cases = json.loads(shared_file("cases/runaway.json").read_text())
    done = Event()

    def stay_healthy():
        outputs, peak = set(), 0
        while not done.is_set():
            outputs.add(output_of(host, "return 'fine'"))
            for child in psutil.Process().children(recursive=True):
                try:
                    # Not the browser or the servers that other tests have left running.
                    if any("forkserver_process" in word for word in child.cmdline()):
                        peak = max(peak, child.memory_info().rss)
                except psutil.NoSuchProcess:
                    continue
            time.sleep(0.02)
        return outputs, peak

    with ThreadPoolExecutor(4) as threads:
        healthy = threads.submit(stay_healthy)
        runs = list(threads.map(lambda case: run_script(host, case["script"]), cases))
        done.set()
    endings = [run.error.kind if run.error else run.output for run in runs]
    assert endings == [case.get("error_kind", case.get("output")) for case in cases]
    outputs, peak = healthy.result()
    assert outputs == {"fine"}
    assert 0 < peak < 150 * 2**20
