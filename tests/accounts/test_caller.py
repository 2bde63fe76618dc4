import pytest

from tests.support.scripts import key_caller, output_of, run_body, spec_of
from toolhost.accounts.caller import PYTHON, Caller
from toolhost.context import Context
from toolhost.tools.presets import PRESETS
from toolhost.tools.run import RunOptions
from toolhost.tools.spec import Tool


@pytest.mark.parametrize(
    ("caller", "context", "expected"),
    [
        (key_caller(7), {}, "key:7"),
        (key_caller(7), {"username": "Sam", "user_id": 42}, "user:42"),
        (key_caller(7), {"username": "Sam"}, "username:sam"),
        (key_caller(7), {"username": "key:8"}, "username:key:8"),
        (Caller.of_forum("automation", 3, "Nightly"), {"post_id": 1}, "automation:3"),
        (PYTHON, {}, "local"),
        (Caller.local("cli"), {}, "local"),
    ],
)
def test_a_script_knows_the_user_or_else_who_calls(host, caller, context, expected):
    assert output_of(host, "return context.caller", context=context, options={"caller": caller}) == expected


def test_a_client_cannot_choose_the_caller(host):
    options = {"caller": key_caller(7)}
    run = run_body(host, "return context.caller", context={"caller": "key:8"}, options=options)
    assert run.output == "key:7"
    assert "is ignored" in run.logs[0].message


@pytest.mark.parametrize("recorded_body", ["return context.caller", "return 1"])
def test_a_run_records_its_caller_and_replays_as_that_caller(host, recorded_body):
    recorded = host.runs.get(run_body(host, recorded_body, options={"caller": key_caller(7)}).id)
    assert recorded.caller == key_caller(7).identity
    draft = Tool(spec_of("function invoke() { return context.caller }"))
    assert host.replays.run(recorded, draft).run.output == "key:7"


def test_one_keys_notes_are_out_of_anothers_reach(host):
    tool = host.tools.save(
        next(one.spec for one in PRESETS if one.spec.tool_name == "remember"), author="test"
    )

    def remember(key_id, note, **context):
        options = RunOptions(context=Context(**context), caller=key_caller(key_id))
        return host.runner.run(tool, {"subject": "pin", "note": note}, options).output

    assert remember(1, "1234") == [{"subject": "pin", "note": "1234"}]
    remember(1, "5678", username="ann/x")
    assert remember(2, "") == remember(2, "", username="ann") == []
    hook = RunOptions(entry="customContext", caller=key_caller(1))
    assert host.runner.run(tool, None, hook).output.endswith("- pin: 1234")
