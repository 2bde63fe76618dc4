"""Test runs, replays and saved tests: of a stored tool, or of a draft that is not saved."""

from typing import Any

from pydantic import Field

from toolhost.admin import saved_tests
from toolhost.context import Context
from toolhost.db.paging import Page
from toolhost.errors import InvalidError
from toolhost.tools.code import code_to_replay, is_code
from toolhost.tools.replay import Replayed
from toolhost.tools.run import EntryPoint, RunOptions
from toolhost.tools.saved_tests import SavedTest, SuiteResult, Verdict
from toolhost.tools.spec import StoredTool, Tool, ToolSpec
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.access import current_key
from toolhost.web.endpoints.inputs import Input
from toolhost.web.endpoints.resource import Resource
from toolhost.web.rest.runs import TracedRun

resource = Resource("Testing")


class Draft(Input):
    spec: ToolSpec | None = Field(default=None, description="Runs in place of the stored version.")

    def in_place_of(self, stored: StoredTool | None) -> Tool:
        if self.spec:
            return Tool(self.spec, stored.id if stored else None)
        if stored is None:
            raise InvalidError("No stored tool is named here, so send a draft as `spec`.")
        return stored


class DraftRun(Draft):
    tool_name: str | None = Field(
        default=None, description="The stored tool, whose secrets, documents and storage a draft uses."
    )
    params: Any = None
    context: Context = Context()
    entry: EntryPoint = "invoke"
    real_writes: bool = Field(
        default=False, description="Forum, upload, storage and persona writes are simulated without it."
    )
    connection_bindings: dict[str, str] | None = Field(
        default=None, description="In place of the stored ones."
    )
    secret_bindings: dict[str, str] | None = Field(default=None, description="In place of the stored ones.")


class NewTest(Input):
    run_id: str
    name: str = Field(default="", description="Left out, the test is named after its arguments.")


class ExpectedRun(SavedTest):
    expected: TracedRun


@resource.operation("POST /test-runs")
def run_draft(body: DraftRun) -> TracedRun:
    """Run a tool or a draft as the test bench does

    HTTP requests are real. The answer is 200 whatever the arguments or the script did.
    """
    host = current_host()
    tool = body.in_place_of(None if body.tool_name is None else host.tools.get(body.tool_name))
    options = RunOptions(
        "bench",
        body.entry,
        body.context,
        caller=current_key().caller,
        test=True,
        simulate_writes=not body.real_writes,
        connection_bindings=body.connection_bindings,
        secret_bindings=body.secret_bindings,
    )
    return TracedRun(**dict(host.runner.run(tool, body.params, options)))


@resource.operation("POST /runs/<run_id>/replay")
def replay_run(run_id: str, body: Draft) -> Replayed:
    """Replay a run on its recorded replies, with no side effects"""
    host = current_host()
    tool_id = host.history.listing(run_id).tool_id
    stored = next(iter(host.tools.get_many([tool_id] if tool_id else [])), None)
    run = host.runs.get(run_id)
    return host.replays.run(run, code_to_replay() if is_code(run) else body.in_place_of(stored))


@resource.operation("GET /tools/<tool_name>/tests")
def list_tests(tool_name: str) -> Page[SavedTest]:
    """List a tool's saved tests"""
    host = current_host()
    return Page(items=[*host.tests.of(host.tools.get(tool_name).id)])


@resource.operation("POST /tools/<tool_name>/tests", status=201)
def create_test(tool_name: str, body: NewTest) -> SavedTest:
    """Keep a run as a test"""
    host = current_host()
    return saved_tests.keep(host, current_caller(), host.tools.get(tool_name), body.run_id, body.name)


@resource.operation("POST /tools/<tool_name>/tests/run")
def run_tests(tool_name: str, body: Draft) -> SuiteResult:
    """Run a tool's saved tests, offline"""
    host = current_host()
    return host.tests.run_all(body.in_place_of(host.tools.get(tool_name)))


@resource.operation("GET /tools/<tool_name>/tests/<int:test_id>")
def get_test(tool_name: str, test_id: int) -> ExpectedRun:
    """Read a test with the run that it expects"""
    host = current_host()
    test, expected = host.tests.get(host.tools.get(tool_name).id, test_id)
    return ExpectedRun(**dict(test), expected=TracedRun(**dict(expected)))


@resource.operation("POST /tools/<tool_name>/tests/<int:test_id>/accept")
def accept_result(tool_name: str, test_id: int, body: Draft) -> Verdict:
    """Make a test expect what the tool gives now"""
    host = current_host()
    return saved_tests.accept(host, current_caller(), body.in_place_of(host.tools.get(tool_name)), test_id)


@resource.operation("DELETE /tools/<tool_name>/tests/<int:test_id>")
def delete_test(tool_name: str, test_id: int) -> None:
    """Delete a test"""
    host = current_host()
    saved_tests.delete(host, current_caller(), host.tools.get(tool_name), test_id)
