import pytest

from tests.support.node import assert_bodies_agree_with_node
from tests.support.replays import replay_body
from tests.support.scripts import output_of, run_body, run_script
from toolhost.bindings.catalog import BINDINGS

NAMES = [name for binding in BINDINGS.values() for name in binding.globals]


@pytest.mark.parametrize(
    "form", ["var {} = 1;", "let {} = 1;", "{} = 1;", "function {}() {{}}", "class {} {{}}"]
)
def test_a_script_may_declare_every_global_itself(host, form):
    declarations = "".join(form.format(name) for name in NAMES)
    run = run_script(host, f"{declarations} function invoke() {{ return [{','.join(NAMES)}].map(String) }}")
    assert all(text == "1" or text.endswith("{}") for text in run.output), run


def test_a_scripts_own_var_starts_out_undefined(host):
    script = """var performance, Buffer = Buffer || "mine", console = console || "mine";
        function invoke() { return [typeof performance, Buffer, typeof console] }"""
    assert run_script(host, script).output == ["undefined", "mine", "object"]


def test_a_script_can_test_for_a_global(host):
    body = """return [typeof Buffer, "setInterval" in self, typeof window, "window" in self,
        self === globalThis, Buffer === self.Buffer, self.hasOwnProperty("Buffer"), `${self}`]"""
    assert output_of(host, body) == [
        "function",
        True,
        "undefined",
        False,
        True,
        True,
        True,
        "[object Object]",
    ]


@pytest.mark.parametrize(
    "world", ["this", "globalThis", "Function('return th' + 'is')()", "(0, eval)('th' + 'is')"]
)
def test_a_global_is_found_under_a_computed_name(host, world):
    assert output_of(host, f"return [typeof {world}['Bl' + 'ob'], 'Bl' + 'ob' in {{}}]") == [
        "function",
        False,
    ]


def test_an_unknown_name_is_still_an_error_and_a_known_one_can_be_replaced(host):
    assert run_body(host, "return nowhere").error.message == "ReferenceError: nowhere is not defined"
    assert "nowhere is not defined" in run_body(host, "'use strict'; nowhere = 1").error.message
    assert output_of(host, "'use strict'; Buffer = 1; return Buffer") == 1


def test_microtasks_intervals_and_random_values_agree_with_node(host):
    assert_bodies_agree_with_node(
        host,
        [
            """const order = [];
            setTimeout(() => order.push("timer")); queueMicrotask(() => order.push("micro"));
            order.push("now"); await new Promise((done) => setTimeout(done, 5)); return order""",
            "queueMicrotask(1)",
            """let ticks = 0;
            const id = setInterval((step) => (ticks += step) === 6 && clearInterval(id), 1, 2);
            while (ticks < 6) await new Promise((done) => setTimeout(done, 2));
            await new Promise((done) => setTimeout(done, 5)); return ticks""",
            """const all = new Uint32Array(6), part = all.subarray(1, 5);
            return [crypto.getRandomValues(part) === part, all[0], all[5], new Set(part).size]""",
            "crypto.getRandomValues(new Float32Array(1))",
            "crypto.getRandomValues(new Uint8Array(65537))",
        ],
    )


def test_what_a_microtask_throws_is_logged(host):
    run = run_body(host, "queueMicrotask(() => { throw new Error('Oops') }); await 0; return 1")
    assert (run.output, run.logs[0].level) == (1, "error")
    assert run.logs[0].message.startswith("Uncaught Error: Oops")


def test_random_values_and_the_clock_replay(host):
    body = """const started = performance.now();
        const values = Array.from({ length: 5000 }, () => crypto.getRandomValues(new BigUint64Array(1))[0]);
        sleep(5);
        return [new Set(values).size, `${values.at(-1)}`, performance.now() - started]"""
    run = run_body(host, body, options={"test": True})
    assert run.output[0] == 5000
    assert run.output[2] >= 4
    assert replay_body(host, run, body).run.output == run.output
