"""The bench's saved tests. Each answer is the whole suite, replayed against the draft."""

from flask import Blueprint, jsonify, render_template
from flask.typing import ResponseReturnValue

from toolhost.admin import saved_tests
from toolhost.tools.spec import Tool
from toolhost.web.current import current_caller, current_host
from toolhost.web.panel.pages.tools.draft import DraftRequest, RunRequest

blueprint = Blueprint("saved_tests", __name__, url_prefix="/tools/tests")


@blueprint.post("/run")
def run() -> ResponseReturnValue:
    return _suite(DraftRequest.posted().tool())


@blueprint.post("/keep")
def keep() -> ResponseReturnValue:
    draft = RunRequest.posted()
    tool = draft.tool()
    saved_tests.keep(current_host(), current_caller(), tool, draft.run_id)
    return _suite(tool)


@blueprint.post("/<int:test_id>/accept")
def accept(test_id: int) -> ResponseReturnValue:
    tool = DraftRequest.posted().tool()
    saved_tests.accept(current_host(), current_caller(), tool, test_id)
    return _suite(tool)


@blueprint.post("/<int:test_id>/delete")
def delete(test_id: int) -> ResponseReturnValue:
    tool = DraftRequest.posted().tool()
    saved_tests.delete(current_host(), current_caller(), tool, test_id)
    return _suite(tool)


def _suite(tool: Tool) -> ResponseReturnValue:
    suite = current_host().tests.run_all(tool)
    html = render_template("tools/saved_tests.html", suite=suite)
    return jsonify(html=html, passed=suite.passed, failed=suite.failed)
