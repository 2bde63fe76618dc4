"""Runs the unsaved draft."""

from flask import Blueprint, Response, jsonify, render_template
from flask.typing import ResponseReturnValue

from toolhost.tools.replay.findings import Replayed
from toolhost.tools.replay.replays import recording_of
from toolhost.tools.run import EntryPoint, Run, RunOptions
from toolhost.tools.saved_tests import SavedTest
from toolhost.tools.spec import Tool
from toolhost.uploads.given import EncodedFile
from toolhost.web.current import current_host
from toolhost.web.panel.access import current_admin
from toolhost.web.panel.formats import pretty_json
from toolhost.web.panel.pages.tools.contexts import PickedContext
from toolhost.web.panel.pages.tools.draft import DraftRequest, RunRequest

blueprint = Blueprint("bench", __name__, url_prefix="/tools")


class BenchRequest(DraftRequest):
    arguments: str
    """JSON text, since a browser would round a long number."""
    entry: EntryPoint = "invoke"
    context: PickedContext = PickedContext()
    files: tuple[EncodedFile, ...] = ()
    real_writes: bool = False


@blueprint.post("/run")
def run() -> ResponseReturnValue:
    draft = BenchRequest.posted()
    tool = draft.tool()
    options = RunOptions(
        source="bench",
        entry=draft.entry,
        context=draft.context.resolved(),
        caller=current_admin().caller,
        test=True,
        simulate_writes=not draft.real_writes,
        connection_bindings=draft.connection_bindings,
        secret_bindings=draft.secret_bindings,
    )
    host = current_host()
    result = host.runner.run(tool, draft.arguments, host.with_files(options, draft.files))
    return jsonify(_shown(tool, result, simulated=options.simulate_writes))


@blueprint.post("/replay")
def replay() -> ResponseReturnValue:
    host, draft = current_host(), RunRequest.posted()
    tool, recorded = draft.tool(), host.runs.get(draft.run_id)
    return _compared(tool, host.replays.run(recorded, tool), recorded)


@blueprint.post("/tests/<int:test_id>/trace")
def trace_test(test_id: int) -> ResponseReturnValue:
    tests, tool = current_host().tests, DraftRequest.posted().tool()
    test, expected = tests.get(tool.id, test_id)
    return _compared(tool, tests.run(tool, test_id), expected, test)


def _compared(tool: Tool, replayed: Replayed, recorded: Run, test: SavedTest | None = None) -> Response:
    recording = recording_of(recorded)
    arguments = pretty_json(recording.params or {})
    given = {"entry": recording.entry, "arguments": arguments, "context": recording.context}
    shown = _shown(tool, replayed.run, replayed=replayed, recorded=recorded, test=test)
    return jsonify(shown | {"given": given})


def _shown(tool: Tool, run: Run, **more: object) -> dict[str, object]:
    limits = tool.spec.limits.applied_to(current_host().settings.limits)
    html = render_template("tools/bench_result.html", run=run, limits=limits, **more)
    return {"html": html, "error": run.error and run.error.model_dump()}
