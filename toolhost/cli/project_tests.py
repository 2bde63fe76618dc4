"""`toolhost test` for a project's folder."""

from pathlib import Path

from toolhost.cli.findings import findings_of, print_counts, print_findings
from toolhost.cli.output import note, print_json, say
from toolhost.cli.sites import site_at
from toolhost.errors import InvalidError, NotFoundError
from toolhost.project import requests, writing
from toolhost.project.files import write_text
from toolhost.project.folder import Folder, read_project, tool_at
from toolhost.project.items import ToolTestItem, name_in, owner_of
from toolhost.project.junit import Case, junit_xml
from toolhost.project.local import empty_site
from toolhost.project.messages import Checked
from toolhost.project.recorded_test import Outcome
from toolhost.tools.saved_tests import refuse_unacceptable


def test_folder(path: Path, *, accept: bool, junit: Path | None, server: str | None, as_json: bool) -> bool:
    """Whether all passed. `path` is a project, or a tool in one."""
    root, tool_name = tool_at(path) or (path, None)
    folder = read_project(root, tool=tool_name, documents=False)
    suite = requests.suite_of(folder)
    with empty_site() if server is None else site_at(server) as site:
        results = site.test(suite).results
    if not results:
        raise NotFoundError(
            f"{path} has no tests. Record one with `toolhost run {root}/tools/NAME --save-test TITLE`."
        )
    accepted = []
    for position, result in enumerate(results):
        if not as_json:
            print_checked(folder, result)
        if accept and not result.passed and (passing := _accepted(folder, result)):
            results[position] = passing
            accepted.append(result.key)
    failed = sum(not result.passed for result in results)
    passed = len(results) - failed
    if junit:
        write_text(junit, junit_xml(_case(folder, result) for result in results))
    if as_json:
        counts = {"passed": passed, "failed": failed, "accepted": accepted}
        shown = [result.model_dump(mode="json") for result in results]
        print_json({"status": "error" if failed else "ok", **counts, "results": shown})
    else:
        print_counts(passed, failed, len(accepted) if accept else None)
    return not failed


def print_checked(folder: Folder, result: Checked) -> None:
    if result.replayed is None:
        say(f"FAIL  {_problem(folder, result)}")
        return
    origin = "" if result.key in folder.items else " (a test that only the site has)"
    verdict = "ok  " if result.passed else "FAIL"
    say(f"{verdict}  {name_in(owner_of(result.key))}: {name_in(result.key)}{origin}")
    print_findings(result.replayed)


def _problem(folder: Folder, result: Checked) -> str:
    place = folder.files[result.key][-1] if result.key in folder.files else result.key
    return f"{place}{f':{result.line}' if result.line else ''}: {result.problem}"


def _accepted(folder: Folder, result: Checked) -> Checked | None:
    item = folder.items[result.key]
    if result.replayed is None or not isinstance(item, ToolTestItem):
        return None
    try:
        refuse_unacceptable(result.replayed)
    except InvalidError as error:
        note(f"      Not accepted. {error}")
        return None
    test = item.test.model_copy(update={"expect": Outcome.of(result.replayed.run)})
    writing.write(folder, ToolTestItem(owner=item.owner, test=test))
    return Checked(key=result.key, replayed=result.replayed.model_copy(update={"differences": []}))


def _case(folder: Folder, result: Checked) -> Case:
    suite, file = owner_of(result.key).removeprefix("tools/"), str(folder.files[result.key][-1])
    if result.replayed is None:
        return Case(suite, "Loads", 0, _problem(folder, result), file)
    failure = "" if result.passed else "\n".join(findings_of(result.replayed))
    return Case(suite, name_in(result.key), result.replayed.run.usage.wall_ms / 1000, failure, file)
