"""toolhost test"""

from pathlib import Path
from typing import Any

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import saved_tests
from toolhost.cli.findings import findings_of, print_counts, print_findings
from toolhost.cli.output import json_option, note, print_json, say
from toolhost.cli.project_tests import test_folder
from toolhost.cli.sites import server_option
from toolhost.errors import InvalidError
from toolhost.host import Toolhost
from toolhost.project.files import write_text
from toolhost.project.folder import is_project
from toolhost.project.junit import Case, junit_xml
from toolhost.tools.saved_tests import SuiteResult, Verdict
from toolhost.tools.spec import Tool


@click.command("test")
@click.argument("target", metavar="[DIR | TOOL | PERSONA]", required=False)
@click.option("--accept", is_flag=True, help="Make the failing tests expect the new results.")
@click.option("--junit", metavar="FILE", type=click.Path(path_type=Path), help="Also write JUnit XML.")
@click.option(
    "--personas", is_flag=True, help="Run the tests of a folder's or the site's personas, or of one."
)
@click.option("--model", "models", multiple=True, metavar="NAME", help="For --personas: ask this model.")
@click.option("--version", "versions", multiple=True, type=int, help="For --personas: compare with this one.")
@click.option("--only", multiple=True, metavar="NAME", help="For --personas: run only this test.")
@click.option("--times", type=int, help="For --personas: trials of each test.")
@click.option("--at-once", type=int, help="For --personas: trials under way at one time.")
@server_option
@json_option
@click.pass_context
def test_command(
    ctx: click.Context,
    /,
    target: str | None,
    accept: bool,
    junit: Path | None,
    server: str | None,
    as_json: bool,
    personas: bool,
    **for_personas: Any,
) -> None:
    """Replay the tests of a project's folder, of a stored TOOL, or of all. Nothing is sent or written.

    With --personas, real models are asked, and paid for.
    """
    if personas and not accept:
        from toolhost.cli.persona_test_runs import PersonaRun, test_personas

        run = PersonaRun(**for_personas)
        passed = test_personas(target, run, junit_file=junit, server=server, as_json=as_json)
    elif personas:
        raise click.UsageError("--accept is for the tests of tools.")
    elif any(value not in (None, ()) for value in for_personas.values()):
        raise click.UsageError("--model, --version, --only, --times and --at-once need --personas.")
    elif _is_folder(target):
        passed = test_folder(Path(target or "."), accept=accept, junit=junit, server=server, as_json=as_json)
    elif server is not None:
        raise click.UsageError("--server needs a project's folder.")
    else:
        passed = _test_stored(target, accept, junit, as_json)
    ctx.exit(0 if passed else 1)


def _is_folder(target: str | None) -> bool:
    if target is None:
        # Many other folders have a lib or a tools.
        return any(Path().glob("tools/*/tool.y*ml"))
    return "." in target or "/" in target or "-" in target or is_project(Path(target))


def _test_stored(tool_name: str | None, accept: bool, junit: Path | None, as_json: bool) -> bool:
    suites, accepted = [], 0
    with Toolhost() as host:
        tools = (
            [host.tools.get(tool_name)] if tool_name else host.tools.get_many(host.tests.tested_tool_ids())
        )
        for tool in tools:
            suite = host.tests.run_all(tool)
            if not as_json:
                _print_suite(suite)
            if accept and (
                count := sum(_accept(host, tool, each) for each in suite.verdicts if not each.matches)
            ):
                suite, accepted = host.tests.run_all(tool), accepted + count
            suites.append(suite)
    passed, failed = sum(suite.passed for suite in suites), sum(suite.failed for suite in suites)
    if as_json:
        results = [suite.model_dump(mode="json") for suite in suites]
        print_json(
            {"status": "error" if failed else "ok", "passed": passed, "failed": failed, "tools": results}
        )
    elif passed or failed:
        print_counts(passed, failed, accepted if accept else None)
    else:
        note("There are no saved tests. In the panel, run a tool and choose Save as test.")
    if junit:
        write_text(junit, junit_xml(case for suite in suites for case in _cases(suite)))
    return not failed


def _accept(host: Toolhost, tool: Tool, verdict: Verdict) -> bool:
    try:
        saved_tests.accept(host, CLI, tool, verdict.test.id)
    except InvalidError as error:
        note(f"{verdict.test.name} is not accepted. {error}")
        return False
    return True


def _print_suite(suite: SuiteResult) -> None:
    for verdict in suite.verdicts:
        say(f"{'ok  ' if verdict.matches else 'FAIL'}  {suite.tool_name}: {verdict.test.name}")
        print_findings(verdict)


def _cases(suite: SuiteResult) -> list[Case]:
    return [
        Case(
            suite.tool_name,
            verdict.test.name,
            verdict.run.usage.wall_ms / 1000,
            "" if verdict.matches else "\n".join(findings_of(verdict)),
        )
        for verdict in suite.verdicts
    ]
