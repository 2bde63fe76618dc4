"""A tool's saved tests. `tool` is the stored tool, or a draft with its id."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import audited
from toolhost.host import Toolhost
from toolhost.tools.saved_tests import OUTCOME_FIELDS, SavedTest, Verdict
from toolhost.tools.spec import Tool


def keep(host: Toolhost, caller: Caller, tool: Tool, run_id: str, name: str = "") -> SavedTest:
    run = host.runs.get(run_id)
    with audited(host, caller) as audit:
        test = host.tests.keep(tool.id or 0, run, author=caller.actor, name=name)
        audit.event("test.create", _subject(host, test), f"From the run {run_id}.")
        return test


def accept(host: Toolhost, caller: Caller, tool: Tool, test_id: int) -> Verdict:
    """From now on, the test expects what `tool` gives."""
    with audited(host, caller, deferred=True) as audit:
        _, expected = host.tests.get(tool.id, test_id)
        verdict = host.tests.accept(tool, test_id)
        before, after = (
            run.model_dump(mode="json", include={*OUTCOME_FIELDS}) for run in (expected, verdict.run)
        )
        # What a run gives may be a user's data, which must not outlast the test.
        changed = ", ".join(sorted(part for part in OUTCOME_FIELDS if before.get(part) != after.get(part)))
        audit.event("test.accept", _subject(host, verdict.test), f"Changed: {changed or 'nothing'}.")
        return verdict


def delete(host: Toolhost, caller: Caller, tool: Tool, test_id: int) -> SavedTest:
    with audited(host, caller) as audit:
        test = host.tests.delete(tool.id or 0, test_id)
        audit.event("test.delete", _subject(host, test))
        return test


def _subject(host: Toolhost, test: SavedTest) -> str:
    return f"{host.tools.get_by_id(test.tool_id).spec.tool_name}: {test.name}"
