import re
from pathlib import Path

import psutil
import pytest

from tests.support.personas import store_body
from tests.support.scripts import output_of, spec_of
from tests.support.waiting import wait_until
from toolhost.bindings.catalog import BINDINGS, FOR_CODE
from toolhost.tools.code import code_report, code_to_replay, code_tool
from toolhost.tools.types.typescript import method_of

PAGE = [{"name": "page", "type": "integer"}]


def run_code(host, code):
    return host.run(
        code_tool({tool.spec.tool_name: tool for tool in host.tools.enabled()}.get), {"code": code}
    )


def test_code_calls_tools_and_gives_what_it_returns_and_logs(host):
    store_body(host, "rows", "return [params.page, params.page * 10]", parameters=PAGE)
    code = """const all: number[] = [];
        for (const page of [1, 2]) all.push(...await tools.rows({ page }));
        console.log(new URL("https://a.example/b").pathname);
        return all.reduce((a, b) => a + b);"""
    run = run_code(host, code)
    assert code_report(run) == {"result": 33, "logs": ["/b"]}
    assert host.replays.run(host.runs.get(run.id), code_to_replay()).matches


def test_an_error_comes_with_its_line_and_the_calls_that_have_run(host):
    store_body(host, "pay", "if (params.page > 1) throw new Error('declined')", parameters=PAGE)
    run = run_code(
        host, "await tools.pay({ page: 1 })\nawait tools.pay({ page: 2 })\nawait tools.pay({ page: 3 })"
    )
    assert code_report(run) == {
        "error": "declined",
        "line": 2,
        "calls_already_run": ['tools.pay({"page": 1}): done', 'tools.pay({"page": 2}): failed'],
    }


@pytest.mark.parametrize(
    ("code", "kind", "line"),
    [
        ("let a: number = 1\nreturn a +;", "syntax", 2),
        ("\nawait tools.absent()", "script", 2),
        ("\nimport x from 'luxon'; x()", "syntax", 2),
    ],
)
def test_a_mistake_names_its_line(host, code, kind, line):
    error = run_code(host, code).error
    assert (error.kind, error.line) == (kind, line)


def test_a_call_without_arguments_is_told_without_any(host):
    store_body(host, "ping", "")
    report = code_report(run_code(host, "await tools.ping(); throw 1"))
    assert report["calls_already_run"] == ["tools.ping(): done"]


def test_a_markdown_fence_around_the_code_is_ignored(host):
    assert run_code(host, "```ts\r\nconst a: string = '```'\r\nreturn a\r\n```\r\n").output == "```"
    assert run_code(host, "\n```\nabsent()\n```").error.line == 3


def test_code_has_no_binding_that_reaches_outside(host):
    names = [name for binding in BINDINGS.keys() - FOR_CODE for name in BINDINGS[binding].globals]
    assert {"fetch", "http", "secrets", "storage", "discourse", "context", "llm", "upload"} <= set(names)
    assert run_code(host, f"return {names}.filter((name) => name in globalThis)").output == []


def test_the_host_refuses_such_a_call_in_any_case(host, monkeypatch):
    monkeypatch.setattr("toolhost.tools.code._without_bindings", lambda: b"0")
    assert run_code(host, "return storage.get('a')").error.kind == "permission"


def has_room_for_compiled_code(pid):
    """Python's own callbacks take a page or two of such memory."""
    spans = re.findall(r"^(\w+)-(\w+) rwx", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE)
    return sum(int(end, 16) - int(start, 16) for start, end in spans) > 100_000


@pytest.mark.skipif(not Path("/proc").exists(), reason="Reads a process's memory map")
def test_each_run_has_a_process_of_its_own_that_was_built_ahead_and_compiles_nothing(host):
    host.pool.expect_untrusted()
    served = set()
    for _ in range(3):
        wait_until(lambda: host.pool.idle == 2)
        ready = set(host.pool.idle_pids())
        assert not any(map(has_room_for_compiled_code, ready))
        assert run_code(host, "return 1").output == 1
        (pid,) = ready - set(host.pool.idle_pids())
        served.add(pid)
    wait_until(lambda: not any(map(psutil.pid_exists, served)))
    assert len(served) == 3
    output_of(host, "for (let i = 0; i < 1e6; i++);")
    assert any(map(has_room_for_compiled_code, host.pool.idle_pids()))


def test_a_signature_is_written_in_typescript():
    node = {
        "name": "Node",
        "fields": [{"name": "next", "type": "struct", "struct": "Node", "nullable": True}],
    }
    parameters = [
        {"name": "per-page", "type": "integer", "required": True, "description": "At most 100 */"},
        {"name": "states", "type": "array", "enum": ["open", "closed"]},
    ]
    spec = spec_of("1", parameters=parameters, structs=[node], returns={"type": "struct", "struct": "Node"})
    assert method_of(spec) == (
        '/** A tool under test. */ probe(params: { /** At most 100 * / */ "per-page": number; '
        'states?: Array<"open" | "closed"> }): Promise<{ next?: any /* Node again */ | null }>;'
    )


@pytest.mark.parametrize(
    "code",
    [
        "return new Set<number>([1, 2, 3]).size",
        "return [1, 2].reduce<number>((a, b) => a + b, 0)",
        "return new Map<string, number>([['a', 3]]).get('a')",
        "const n = 2; return n < 3 && 4 > (n) ? 3 : 0",
    ],
)
def test_type_arguments_are_not_taken_for_comparisons(host, code):
    assert code_report(run_code(host, code)) == {"result": 3}


def test_a_syntax_error_that_is_thrown_repeats_no_call(host):
    store_body(host, "count", "storage.set('n', (storage.get('n') ?? 0) + 1); return storage.get('n')")
    assert code_report(run_code(host, "await tools.count(); JSON.parse('{')"))["calls_already_run"]
    assert host.run("count").output == 2
