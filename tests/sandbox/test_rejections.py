import pytest

from tests.support.scripts import run_body, run_script


def logged(run):
    return [line.message.removeprefix("Unhandled promise rejection: ") for line in run.logs]


def test_each_rejection_that_nothing_catches_is_logged_with_its_line(host):
    run = run_body(host, "[1, 2].forEach(async (n) => {\n throw new Error(`nö ${n}`) }); return 'done'")
    assert (run.output, [line.level for line in run.logs]) == ("done", ["error", "error"])
    assert run.logs[0].message == "Unhandled promise rejection: Error: nö 1 (line 2)"
    assert run_body(host, "return 1").logs == []


@pytest.mark.parametrize(
    ("script", "start"),
    [
        ("function invoke() { (async () => { await 0; null.x })() }", "TypeError: Cannot read"),
        ("Promise.reject('early'); function invoke() {}", "early"),
        ("function invoke() { Promise.reject(7); throw 8 }", "7"),
        ("function invoke() {} function details() { Promise.reject('late') }", "late"),
        ("function invoke() { (async () => secrets.get('x'))() }", "Error: Credential alias"),
        ("function invoke() { Promise.reject('x'.repeat(20000)) }", "a reason that is too long"),
        ("function invoke() { const f = () => f(); (async () => f())() }", "RangeError: Maximum call"),
        ("function invoke() { Promise.reject({ get message() { for (;;); } }) }", "#<Object>"),
    ],
)
def test_a_rejection_is_logged_wherever_it_comes_from(host, script, start):
    (line,) = logged(run_script(host, script))
    assert line.startswith(start)


@pytest.mark.parametrize(
    "body",
    [
        "try { await (async () => { throw 1 })() } catch {}",
        "const late = Promise.reject(1); await new Promise((go) => setTimeout(go, 1)); late.catch(() => {})",
        "await Promise.allSettled(Array.from({ length: 50 }, async () => { throw 1 }))",
        "throw new Error('the run fails with this')",
    ],
)
def test_a_rejection_that_is_handled_is_not_logged(host, body):
    assert run_body(host, body).logs == []


def test_past_twenty_they_are_only_counted(host):
    lines = logged(run_body(host, "for (let i = 0; i < 50; i++) Promise.reject(i)"))
    assert (len(lines), lines[-1]) == (21, "Unhandled promise rejections not shown: 30.")


def test_a_secret_in_a_rejection_is_masked(host):
    (line,) = logged(run_body(host, "Promise.reject(new Error(secrets.mask('ticket-77')))"))
    assert line == "Error: REDACTED (line 1)"
