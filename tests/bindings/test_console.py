import pytest

from tests.support.scripts import run_body


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'a', 1, null, undefined, 2n", "a 1 null undefined 2"),
        ("'%s has %d', 'it', 3, 'more'", "it has 3 more"),
        ("'100%s'", "100%s"),
        ("{ a: [1, new Set([2])], f() {} }", '{"a":[1,[2]],"f":"[Function f]"}'),
        ("((a) => (a.self = a))({})", '{"self":"[Circular]"}'),
        ("((a) => [a, a])({ n: 1 })", '[{"n":1},{"n":1}]'),
        ("'😀'[0] + '\\0'", "\ufffd\ufffd"),
    ],
)
def test_values_are_shown_readably(host, arguments, message):
    assert run_body(host, f"console.log({arguments})").logs[0].message == message


def test_each_line_has_its_level(host):
    run = run_body(host, "for (const level in console) console[level]('x')")
    assert [line.level for line in run.logs[:5]] == ["log", "debug", "info", "warn", "error"]
    assert run.error is None


def test_a_flood_is_cut_and_the_run_goes_on(host):
    run = run_body(host, "for (let i = 0; i < 1e5; i++) console.log('x'.repeat(1000)); return 'done'")
    assert run.output == "done"
    assert sum(len(line.message) for line in run.logs) < 202_000
    assert "The console is cut here" in run.logs[-1].message
