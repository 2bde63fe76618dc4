import pytest

from tests.support.scripts import output_of, run_body, run_script


@pytest.mark.parametrize(
    "script",
    [
        "function invoke(p) { return p.n + 1 }",
        "async function invoke(p) { await null; return p.n + 1 }",
        "const invoke = (p) => Promise.resolve(p.n + 1)",
        "'use strict'; let invoke = (p) => ({ then: (give) => give(p.n + 1) }) // no newline",
        "function invoke(p) { undeclared = p.n; with ({ one: 1 }) return undeclared + one }",
    ],
)
def test_invoke_may_be_written_in_any_way(host, script):
    assert run_script(host, script, {"n": 1}).output == 2


@pytest.mark.parametrize(
    ("expression", "output"),
    [
        ("undefined", None),
        ("''", ""),
        ("false", False),
        ("new Date(0)", "1970-01-01T00:00:00.000Z"),
        ("({ error: 'no' })", {"error": "no"}),
        ("[new Map([['a', new Set([1])]]), {}]", [{"a": [1]}, {}]),
        ("({ error: new TypeError('no') })", {"error": {"name": "TypeError", "message": "no"}}),
    ],
)
def test_a_result_is_its_json(host, expression, output):
    assert output_of(host, f"return {expression}") == output


def test_details_sees_what_invoke_left_and_is_sanitised(host):
    script = """let city;
        function invoke(p) { city = p.city }
        const details = async () => `<b onclick="x()">${city}</b><a href="javascript:x()">!</a>`"""
    run = run_script(host, script, {"city": "Oslo<script>x()</script>"})
    assert run.details == '<b>Oslo</b><a rel="noopener noreferrer">!</a>'


@pytest.mark.parametrize("body", ["throw new Error('x')", "for (;;);", "for (a = []; ; ) a.push({})"])
def test_a_failing_details_does_not_lose_the_result(host, body):
    run = run_script(
        host, f"const invoke = () => 42; function details() {{ {body} }}", limits={"cpu_ms": 300}
    )
    assert (run.status, run.output, run.details) == ("ok", 42, "")
    assert run.logs[0].message.startswith("details() failed: ")


def test_a_variable_named_details_is_no_entry_point(host):
    run = run_script(host, "const details = { a: 1 }; const invoke = () => details")
    assert (run.output, run.details, run.logs) == ({"a": 1}, "", [])


@pytest.mark.parametrize("entry", ["customSystemMessage", "customContext"])
def test_prompt_hooks_read_the_context_and_may_not_write(host, entry):
    def hook(body):
        script = f"const invoke = 1; function {entry}() {{ {body} }}"
        return run_script(host, script, context={"username": "ann"}, options={"entry": entry})

    assert hook("return `Hi ${context.username}`").output == "Hi ann"
    assert hook("storage.set('a', 1)").error.kind == "permission"
    assert run_script(host, "function invoke() {}", options={"entry": entry}).status == "ok"


def test_timers_fire_in_order_and_can_be_cleared(host):
    body = """const order = [];
        setTimeout(() => order.push('late'), 200);
        clearTimeout(setTimeout(() => order.push('never'), 1));
        setTimeout((word) => order.push(word), 0, 'first');
        setTimeout(() => order.push('second'));
        Promise.resolve().then(() => order.push('microtask'));
        await new Promise((wake) => setTimeout(wake, 300));
        setTimeout(() => {}, 1e9);
        return order"""
    assert output_of(host, body) == ["microtask", "first", "second", "late"]


def test_a_test_run_measures_the_heap(host):
    run = run_body(host, "kept = new Array(5e5).fill(1)", options={"test": True})
    assert 2_000_000 < run.usage.heap_bytes < 5_000_000


def test_the_log_names_the_arguments_that_are_not_declared(host):
    parameters = [{"name": name, "type": "number", "description": name} for name in ("a", "b")]
    run = run_body(host, "return params", {"a": 1, "b": None, "c": 3, "d": 4}, parameters=parameters)
    (line,) = run.logs
    assert (run.output, line.level) == ({"a": 1}, "warn")
    assert line.message.endswith("which the tool does not declare: c, d.")
