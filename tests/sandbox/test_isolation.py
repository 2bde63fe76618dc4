import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.scripts import output_of, run_script
from toolhost import Toolhost

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="seccomp and /proc are Linux's")


def test_nothing_that_a_run_changes_reaches_the_next(home):
    spoil = "leak = 1; Object.prototype.leak = 2; Array.prototype.map = null; chain.leak = 3; Symbol.for('x')"
    look = "return [typeof leak, ({}).leak, typeof [].map, chain.leak, RegExp.$1]"
    with Toolhost(max_workers=1) as host:
        output_of(host, f"/(secret)/.test('secret'); {spoil}")
        (worker,) = host.pool.idle_pids()
        assert output_of(host, look) == ["undefined", None, "function", None, ""]
        assert host.pool.idle_pids() == [worker]


def test_what_could_get_round_the_limits_is_gone(host):
    names = ["WebAssembly", "SharedArrayBuffer", "Atomics", "gc", "$gc", "require", "process", "MODULE_OF"]
    assert output_of(host, f"return {names}.filter((name) => eval(`typeof ${{name}}`) !== 'undefined')") == []


@pytest.mark.parametrize(
    "declaration",
    [
        "const storage = 7",
        "let storage = 7",
        "var storage = 7",
        "storage = 7",
        "function storage() {} storage = 7",
    ],
)
def test_a_script_may_declare_one_of_our_names(host, declaration):
    assert run_script(host, f"{declaration}; function invoke() {{ return storage }}").output == 7


def test_host_calls_work_in_a_script_that_replaces_built_ins(host):
    script = "const JSON = 1; var Uint8Array = 2; function invoke() { return sleep(1) }"
    assert run_script(host, script).output == {"slept": 1}


@pytest.mark.parametrize(
    "start",
    [
        "Object.prototype.toJSON = () => 'object'",
        "Array.prototype.toJSON = () => 'array'",
        "Object.prototype.toJSON = () => 'object'; Array.prototype.toJSON = () => 'array'",
        "Object.prototype.get = Object.prototype.clone = () => 1",
        "const gc = 1",
    ],
)
def test_host_calls_work_in_a_script_that_extends_built_ins(host, start):
    script = f"""{start};
        function invoke() {{
            storage.set('key', structuredClone({{ list: [1, {{ at: new Date(0) }}] }}));
            return `${{storage.get('key').list[1].at}} ${{crypto.base64Encode(new Uint8Array([255]))}}`;
        }}"""
    run = run_script(host, script)
    assert (run.error, run.output) == (None, "1970-01-01T00:00:00.000Z /w==")


def test_each_run_has_its_own_random_numbers(host):
    draws = [output_of(host, "return [Math.random(), Math.random()]") for _ in range(20)]
    numbers = {number for draw in draws for number in draw}
    assert len(numbers) == 40
    assert 0 <= min(numbers) < 0.3 < 0.7 < max(numbers) < 1


@linux_only
def test_a_worker_holds_no_secrets_and_no_other_sockets(host, monkeypatch):
    monkeypatch.setenv("SOME_PASSWORD", "hunter2")
    output_of(host, "")
    worker = psutil.Process(host.pool.idle_pids()[0])
    assert "SOME_PASSWORD" not in worker.environ()
    assert sorted(path.name for path in Path(f"/proc/{worker.pid}/fd").iterdir()) == ["0", "1", "2"]


@pytest.mark.slow
@linux_only
@pytest.mark.parametrize(
    "attempt",
    [
        "open(sys.executable)",
        "socket.socket()",
        "os.fork()",
        "os.execv('/bin/true', ['true'])",
        "os.kill(os.getpid(), 0)",
    ],
)
def test_the_second_wall_refuses_without_killing(attempt):
    program = f"""
import os, socket, sys, threading
from toolhost.sandbox.isolation import Isolation
Isolation(10).apply()
thread = threading.Thread(target=print, args=("threads work",))
thread.start()
thread.join()
try:
    {attempt}
except PermissionError:
    print("refused")
"""
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert finished.stdout == "threads work\nrefused\n"


def test_ordinary_code_never_trips_the_second_wall(host):
    bodies = [
        "return new Intl.NumberFormat('ja-JP', { style: 'currency', currency: 'JPY' }).format(1e6)",
        "return [...new Intl.Segmenter('th', { granularity: 'word' }).segment('สวัสดีครับ')].length",
        "return Temporal.Instant.fromEpochMilliseconds(0).toZonedDateTimeISO('Asia/Kathmandu').toString()",
        "return new Date(0).toLocaleString('ar-EG', { timeZone: 'Africa/Cairo' })",
        "let sum = 0; for (let i = 0; i < 2e6; i++) sum += i % 7; return sum",
        "return /\\p{Script=Greek}+/u.exec('abc αβγ')[0].normalize('NFD').toUpperCase()",
        "return (7n ** 500n).toString().length",
    ]
    first = [output_of(host, body) for body in bodies]
    assert first[2] == "1970-01-01T05:30:00+05:30[Asia/Kathmandu]"
    for _ in range(15):
        assert [output_of(host, body) for body in bodies] == first


@pytest.mark.parametrize("ending", ["later(); throw 'failed'", "return { toJSON: later }"])
@pytest.mark.parametrize("leftover", ["for (;;) try { console.log('late') } catch {}", "for (;;);"])
def test_what_a_run_leaves_pending_cannot_touch_the_next(home, ending, leftover):
    script = f"""const later = () => void Promise.resolve().then(() => {{ {leftover} }});
        function invoke() {{ console.log('early'); {ending} }}"""
    with Toolhost(max_workers=1, limits={"wall_seconds": 20}) as host:
        for _ in range(10):
            assert [line.message for line in run_script(host, script).logs] == ["early"]
            following = run_script(host, "const invoke = () => 'untouched'")
            assert (following.output, following.logs) == ("untouched", [])


@pytest.mark.parametrize("name", ["Object", "Array", "Map", "Date", "Error", "JSON", "String", "Math"])
def test_our_globals_work_in_a_script_that_declares_a_built_in(host, name):
    script = f"""const {name} = 1;
        async function invoke() {{
            console.log({{ a: [1] }}, 2);
            await new Promise((resolve) => setTimeout(resolve, 1));
            return [new Set([3]), new URL('http://a.test/b').pathname];
        }}"""
    run = run_script(host, script)
    assert (run.error, run.output, run.logs[0].message) == (None, [[3], "/b"], '{"a":[1]} 2')


@pytest.mark.parametrize("start", ["const Object = 1", "Object.freeze(Object.prototype)"])
def test_the_scripts_own_error_is_reported_whatever_it_did_to_object(host, start):
    error = run_script(host, f"{start};\nfunction invoke() {{ throw new Error('mine') }}").error
    assert (error.message, error.line) == ("mine", 2)


def test_timers_left_by_invoke_do_not_fire_in_details(host):
    script = """function invoke() { setTimeout(() => { throw 'late' }, 0) }
        const details = () => new Promise((resolve) => setTimeout(resolve, 5, 'shown'))"""
    run = run_script(host, script)
    assert (run.details, run.logs) == ("shown", [])


@pytest.mark.slow
def test_a_forked_host_neither_uses_nor_ends_its_parents_workers(home):
    program = """
import os
from tests.support.scripts import run_body
from toolhost import Toolhost
with Toolhost(max_workers=1) as host:
    run_body(host, "")
    workers = host.pool.idle_pids()
    if os.fork() == 0:
        print(run_body(host, "").error.message, flush=True)
        host.pool.close()
        os._exit(0)
    os.wait()
    print(run_body(host, "return 1").output, host.pool.idle_pids() == workers)
"""
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    refusal, parent = finished.stdout.splitlines()
    assert "Open a new Toolhost" in refusal
    assert parent == "1 True"


def test_an_interrupt_while_a_worker_starts_does_not_confuse_later_runs(host, monkeypatch):
    def interrupt(_channel):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("toolhost.sandbox.wire.Channel.receive_bytes", interrupt)
        with pytest.raises(KeyboardInterrupt):
            run_script(host, "const invoke = () => 1")
    assert output_of(host, "return 2") == 2
