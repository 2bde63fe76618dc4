"""toolhost test"""

import click

from toolhost.cli.output import json_option, note, plain, print_json, say
from toolhost.host import Toolhost
from toolhost.tools.saved_tests import SuiteResult, Verdict

_COLOURS = {"-": "red", "+": "green"}


@click.command("test")
@click.argument("tool_name", metavar="[TOOL]", required=False)
@json_option
@click.pass_context
def test_command(ctx: click.Context, tool_name: str | None, as_json: bool) -> None:
    """Replay the saved tests of TOOL, or of every tool. Nothing is sent or written."""
    suites = []
    with Toolhost() as host:
        tools = (
            [host.tools.get(tool_name)] if tool_name else host.tools.get_many(host.tests.tested_tool_ids())
        )
        for tool in tools:
            suites.append(host.tests.run_all(tool))
            if not as_json:
                _print_suite(suites[-1])
    passed, failed = sum(suite.passed for suite in suites), sum(suite.failed for suite in suites)
    if as_json:
        results = [suite.model_dump(mode="json") for suite in suites]
        print_json(
            {"status": "error" if failed else "ok", "passed": passed, "failed": failed, "tools": results}
        )
    elif passed or failed:
        say(f"{passed} passed, {failed} failed")
    else:
        note("There are no saved tests. In the panel, run a tool and choose Save as test.")
    ctx.exit(1 if failed else 0)


def _print_suite(suite: SuiteResult) -> None:
    for verdict in suite.verdicts:
        say(f"{'ok  ' if verdict.matches else 'FAIL'}  {suite.tool_name}: {verdict.test.name}")
        print_findings(verdict)


def print_findings(verdict: Verdict) -> None:
    for call in verdict.missing:
        say(f"      not sent: {call.name}({call.arguments}). {call.reason}")
    for difference in verdict.differences:
        error = verdict.run.error if difference.part == "error" else None
        place = f" on {error.place}" if error and error.line else ""
        say(f"      {difference.part}{place} (- expected, + got):")
        _print_diff(difference.diff)
    for call in verdict.by_order:
        say(f"      matched only by order: {call.name}({call.arguments})")
        if not verdict.matches:
            _print_diff(call.diff)
    for call in verdict.unused:
        say(f"      no longer called: {call.name}({call.arguments})")


def _print_diff(diff: str) -> None:
    for line in diff.split("\n"):
        click.secho(f"        {plain(line)}", fg=_COLOURS.get(line[:1]))
