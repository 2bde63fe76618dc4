from hypothesis import given
from hypothesis import strategies as st

from tests.support.replays import replay_body
from tests.support.scripts import run_body, run_script, spec_of
from toolhost.tools.replay.differences import MAX_SHOWN_LINES, diff_of
from toolhost.tools.spec import Tool


def diffs(replayed):
    return {difference.part: difference.diff for difference in replayed.differences}


def test_output_details_and_custom_raw_each_have_a_diff(host):
    script = """function invoke() { chain.setCustomRaw('raw 1'); return {same: true, total: 1} }
        function details() { return '<b>1</b>' }"""
    replayed = host.replays.run(run_script(host, script), Tool(spec_of(script.replace("1", "2"))))
    assert diffs(replayed) == {
        "output": ' {\n   "same": true,\n-  "total": 1\n+  "total": 2\n }',
        "details": "-<b>1</b>\n+<b>2</b>",
        "custom_raw": "-raw 1\n+raw 2",
    }


def test_a_mended_error_shows_as_removed(host):
    replayed = replay_body(host, run_body(host, "throw new Error('Oops')"), "return 5")
    assert diffs(replayed) == {"error": "-script: Oops", "output": "+5"}


def test_the_line_of_an_error_and_the_order_of_keys_are_no_difference(host):
    assert replay_body(host, run_body(host, "null.x"), "\n\nnull.x").matches
    assert replay_body(host, run_body(host, "return {a: 1, b: 2}"), "return {b: 2, a: 1}").matches


def test_values_that_only_look_alike_differ(host):
    run = run_body(host, "return 1")
    assert not replay_body(host, run, "return true").matches
    assert not replay_body(host, run, "return '1'").matches


def test_a_change_far_into_a_large_value_is_shown_briefly():
    lines = "\n".join(map(str, range(100_000)))
    assert diff_of(lines + "\nold", lines + "\nnew") == " 99997\n 99998\n 99999\n-old\n+new"
    assert diff_of("x" * 900_000 + "old", "x" * 900_000 + "new").endswith("\n-old\n+new")


def test_a_long_diff_is_cut():
    diff = diff_of("a\n" * 50_000, "b\n" * 50_000).split("\n")
    assert (len(diff), diff[-1]) == (MAX_SHOWN_LINES + 1, " … and more")


@given(st.text("ab-+@\n"), st.text("ab-+@\n"))
def test_texts_have_a_diff_exactly_when_they_differ(before, after):
    marked = [line for line in diff_of(before, after).split("\n") if line.startswith(("-", "+"))]
    assert bool(marked) == (before != after)
