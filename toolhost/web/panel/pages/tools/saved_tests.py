"""The bench's saved tests. Each answer is the whole suite, replayed against the draft."""

from flask import Blueprint, jsonify, render_template
from flask.typing import ResponseReturnValue

from toolhost.tools.spec import Tool
from toolhost.web.current import current_host
from toolhost.web.panel.access import audit, current_admin
from toolhost.web.panel.pages.tools.draft import DraftRequest, RunRequest

blueprint = Blueprint("saved_tests", __name__, url_prefix="/tools/tests")


@blueprint.post("/run")
def run() -> ResponseReturnValue:
    return _suite(DraftRequest.posted().tool())


@blueprint.post("/keep")
def keep() -> ResponseReturnValue:
    host, draft = current_host(), RunRequest.posted()
    tool = draft.tool()
    test = host.tests.keep(tool.id or 0, host.runs.get(draft.run_id), author=current_admin().username)
    audit("test.create", f"{tool.spec.tool_name}: {test.name}")
    return _suite(tool)


@blueprint.post("/<int:test_id>/accept")
def accept(test_id: int) -> ResponseReturnValue:
    tool = DraftRequest.posted().tool()
    test = current_host().tests.accept(tool, test_id).test
    audit("test.accept", f"{tool.spec.tool_name}: {test.name}")
    return _suite(tool)


@blueprint.post("/<int:test_id>/delete")
def delete(test_id: int) -> ResponseReturnValue:
    tool = DraftRequest.posted().tool()
    test = current_host().tests.delete(tool.id or 0, test_id)
    audit("test.delete", f"{tool.spec.tool_name}: {test.name}")
    return _suite(tool)


def _suite(tool: Tool) -> ResponseReturnValue:
    suite = current_host().tests.run_all(tool)
    html = render_template("tools/saved_tests.html", suite=suite)
    return jsonify(html=html, passed=suite.passed, failed=suite.failed)
