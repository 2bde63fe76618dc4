import threading

import pytest

from tests.support.personas import store_body
from tests.support.scripts import key_caller
from tests.support.web_server import Reply
from toolhost import Toolhost
from toolhost.accounts.caller import PYTHON
from toolhost.admin import tools as admin_tools
from toolhost.errors import ConflictError, NotFoundError
from toolhost.stopping import StopSignal
from toolhost.tools.host_calls import HostCalls
from toolhost.tools.run import RunOptions
from toolhost.tools.spec import Tool

ANYTHING = [{"name": "value", "type": "json"}]


def caller_of(host, body, *uses, **fields):
    return store_body(host, "outer", body, uses=uses, **fields)


def test_a_call_gives_the_output_and_both_runs_know_each_other(host):
    store_body(host, "echo", "return [params.value, context.caller]", parameters=ANYTHING)
    tool = caller_of(host, "return await tools.echo({ value: 1234567890123456789n })", "echo")
    run = host.runner.run(tool, {}, RunOptions(caller=key_caller(7)))
    assert run.output == [1234567890123456789, "key:7"]
    (call,) = run.calls
    assert (call.name, host.runs.get(call.run_id).parent_id) == ("tools.echo", run.id)


def test_a_tool_that_is_not_stored_yet_is_named_with_what_to_do(host):
    stored = caller_of(host, "return tools.later()")
    run = host.run(Tool(stored.spec.model_copy(update={"uses": ("later",)})))
    assert run.error.message == "There is no tool named 'later' to call. Save it first."


@pytest.mark.parametrize(("ending", "warnings"), [("return 1", 1), ("throw Error('no')", 0)])
def test_only_a_run_that_succeeds_is_told_to_await_its_calls(host, ending, warnings):
    store_body(host, "one", "return 1", parallel_safe=True)
    run = host.run(caller_of(host, f"tools.one(); {ending}", "one"))
    assert ["did not await" in line.message for line in run.logs] == [True] * warnings


def test_the_other_tools_error_is_thrown_at_the_call(host):
    store_body(
        host, "typed", "throw new Error('out of stock')", parameters=[{"name": "n", "type": "integer"}]
    )
    body = "const { code } = await tools.typed({ n: 'x' }).catch((e) => e);"
    body += "console.log(code)\nawait tools.typed()"
    run = host.run(caller_of(host, body, "typed"))
    assert (run.logs[0].message, run.error.message, run.error.line) == ("arguments", "out of stock", 2)


@pytest.mark.parametrize(
    ("fields", "uses", "scopes", "reason"),
    [
        ({}, [], ["*"], "not listed under"),
        ({}, ["inner"], ["outer"], "may not run inner"),
        ({"grants": ["forum_admin"]}, ["inner"], ["*"], "may not run inner"),
        ({"requires_approval": True}, ["inner"], ["outer", "inner"], "needs approval"),
    ],
)
def test_a_call_gains_no_right(host, fields, uses, scopes, reason):
    store_body(host, "inner", "return 1", **fields)
    tool = caller_of(host, "return await tools.inner()", *uses)
    run = host.runner.run(tool, {}, RunOptions(caller=key_caller(tools=scopes)))
    assert run.error.kind == "permission" and reason in run.error.message
    assert len(host.history.search().items) == 1


def test_a_secret_does_not_pass_to_the_other_tool(host):
    store_body(host, "size", "return params.value.length", parameters=ANYTHING)
    body = "secrets.mask('a-long-private-value'); return await tools.size({ value: 'a-long-private-value' })"
    assert host.run(caller_of(host, body, "size")).output == len("REDACTED")


def test_calls_of_parallel_safe_tools_overlap(host, web_server):
    together = threading.Barrier(3, timeout=20)
    web_server.on("/meet", lambda _request: Reply(str(together.wait())))
    store_body(host, "meet", f"return +http.get('{web_server.url}/meet').body", parallel_safe=True)
    tool = caller_of(host, "return (await Promise.all([1, 2, 3].map(() => tools.meet()))).sort()", "meet")
    assert host.run(tool).output == [0, 1, 2]


def test_other_calls_run_in_order_with_the_arguments_that_they_were_given(host):
    body = "const all = storage.get('all') ?? []; sleep(20 - 5 * params.value);"
    body += "storage.set('all', [...all, params.value])"
    store_body(host, "add", f"{body}; return storage.get('all')", parameters=ANYTHING)
    body = (
        "const p = {}; return (await Promise.all([1, 2, 3].map((n) => (p.value = n, tools.add(p))))).at(-1)"
    )
    assert host.run(caller_of(host, body, "add")).output == [1, 2, 3]


def test_a_call_that_is_not_parallel_safe_overlaps_with_none_before_or_after_it(host, monkeypatch):
    asked, answer = [], HostCalls.answer
    monkeypatch.setattr(HostCalls, "answer", lambda *call: asked.append(call[1]) or answer(*call))
    store_body(host, "safe", "return 1", parallel_safe=True)
    store_body(host, "alone", "return 2")
    body = "return Promise.all([tools.safe(), tools.safe(), tools.alone(), tools.safe(), tools.safe()])"
    assert host.run(caller_of(host, body, "safe", "alone")).output == [1, 1, 2, 1, 1]
    together = ["_start", "_start", "_take", "_take"]
    assert [name for name in asked if name in together] == [*together, "_start", "_take", *together]


def test_depth_count_and_workers_are_shared(home):
    with Toolhost(limits={"tool_calls": 20, "tool_depth": 3}, max_workers=2) as host:
        body = "return (await Promise.all([1, 2, 3].map(() => tools.outer().catch((e) => e.message)))).flat()"
        messages = set(host.run(caller_of(host, body, "outer", parallel_safe=True)).output)
        assert len(host.history.search().items) == 21
    assert "A run and the tools that it calls can make at most 20 tool calls." in messages
    assert len(messages) == 1 or "Tools can call tools only 3 levels deep." in messages


def test_a_run_waits_for_a_call_that_it_left_behind(host):
    store_body(host, "slow", "sleep(50); return 1")
    run = host.run(caller_of(host, "tools.slow(); tools.slow(); return 'early'", "slow"))
    assert [(call.name, call.error) for call in run.calls] == [("tools.slow", None)]


def test_a_replay_runs_no_other_tool_and_the_bench_simulates_its_writes(host):
    store_body(host, "count", "const n = (storage.get('n') ?? 0) + 1; storage.set('n', n); return n")
    tool = caller_of(host, "return await tools.count()", "count")
    assert host.runner.run(tool, {}, RunOptions("bench", caller=PYTHON, simulate_writes=True)).output == 1
    run = host.run(tool)
    assert host.replays.run(host.runs.get(run.id), tool).matches
    assert (run.output, host.run("count").output) == (1, 2)


@pytest.mark.parametrize(
    "value",
    [
        {"rows": [{"id": 2**63, "name": 'é😀"\\', "share": 1.5e300, "note": None}] * 500},
        {"$bytes": "AAAA"},
        {"\0blob": 0},
        ['"' * 20_000],
        {"Set-Cookie": "session=a1b2c3d4e5f6g7h8i9"},
    ],
    ids=["rows", "as bytes are recorded", "as a blob is sent", "large string", "cookie"],
)
def test_a_result_comes_whole_also_in_a_replay(host, value):
    store_body(host, "echo", "return params.value", parameters=ANYTHING)
    tool = caller_of(host, "return await tools.echo(params)", "echo", parameters=ANYTHING)
    run = host.runs.get(host.run(tool, {"value": value}).id)
    assert run.output == value and host.replays.run(run, tool).matches
    assert "a1b2c3" not in run.recording.model_dump_json()


def test_a_tool_that_is_called_can_be_renamed_but_not_deleted(host):
    inner = store_body(host, "inner", "return 'first'")
    tool = caller_of(host, "return await tools.inner()", "inner")
    host.tools.save(inner.spec.changed(name="moved", tool_name="moved"), author="test", tool_id=inner.id)
    store_body(host, "inner", "return 'second'")
    assert host.run(tool).output == "first"
    with pytest.raises(ConflictError, match="called by outer"):
        host.tools.delete(inner.id)
    with pytest.raises(NotFoundError, match="absent"):
        admin_tools.save(host, PYTHON, tool.spec.changed(uses=["absent"]), tool_id=tool.id)


def test_stop_reaches_the_runs_beneath(host, web_server):
    stop = StopSignal()
    web_server.on("/stop", lambda _request: stop.send() or Reply("stopped"))
    body = f"try {{ http.get('{web_server.url}/stop') }} catch {{}}; sleep(200); storage.set('went on', true)"
    store_body(host, "inner", body)
    store_body(host, "middle", "await tools.inner()", uses=["inner"])
    with stop.applied():
        host.run(caller_of(host, "await tools.middle()", "middle"))
    assert [host.runs.get(run.id).error.kind for run in host.history.search().items] == ["stopped"] * 3
