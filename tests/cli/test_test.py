import json

import pytest

from tests.support.replays import script_of
from tests.support.scripts import cli, store

pytestmark = pytest.mark.slow


@pytest.fixture
def tools(host):
    """`good` passes its test, and `bad` was broken after its test was saved."""
    for name in ("good", "bad"):
        tool = store(host, script_of("storage.get('a'); return {total: 1}"), name)
        host.tests.keep(tool.id, host.run(name), author="ada", name=f"{name} \x1b[2J sum")
    broken = tool.spec.changed(script=script_of("try { storage.list() } catch {} return {total: 2}"))
    host.tools.save(broken, author="ada", tool_id=tool.id)


def test_a_failure_prints_its_diff_and_exits_with_1(tools):
    result = cli("test")
    assert result.returncode == 1
    assert result.stdout.splitlines() == [
        "FAIL  bad: bad \\u001b[2J sum",
        "      not sent: storage.list(). The recorded run made no such call.",
        "      output (- expected, + got):",
        "         {",
        '        -  "total": 1',
        '        +  "total": 2',
        "         }",
        '      no longer called: storage.get("a")',
        "ok    good: good \\u001b[2J sum",
        "1 passed, 1 failed",
    ]


def test_one_tool_can_be_tested_alone_as_json(tools):
    result = cli("test", "good", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["status"], report["passed"], report["failed"]) == (0, "ok", 1, 0)
    assert report["tools"][0]["verdicts"][0]["matches"] is True


def test_having_no_tests_is_no_failure_but_an_unknown_tool_is(home):
    result = cli("test")
    assert (result.returncode, result.stdout) == (0, "")
    assert "no saved tests" in result.stderr
    unknown = cli("test", "nothing", "--json")
    assert (unknown.returncode, json.loads(unknown.stdout)["error"]["kind"]) == (1, "not_found")
