"""The record of runs: search and charts, one run's trace, its replay, and keeping it as a test."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import saved_tests
from toolhost.db.base import now
from toolhost.errors import InvalidError, NotFoundError
from toolhost.limits import Limits
from toolhost.tools.code import code_to_replay, is_code
from toolhost.tools.run_history import SOURCES, RunFilter
from toolhost.tools.spec import StoredTool, Tool
from toolhost.tools.statistics.periods import WINDOWS, window_since
from toolhost.validation import invalid_input
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import filled_in
from toolhost.web.panel.access import readable
from toolhost.web.panel.charts import charts_of

SUGGESTED_TOOLS = 8

blueprint = readable(Blueprint("runs", __name__, url_prefix="/runs"))


@blueprint.get("")
def index() -> ResponseReturnValue:
    host, query = current_host(), request.args
    tool_name = query.get("tool", "").strip()
    try:
        tool_id = host.tools.get(tool_name).id if tool_name else None
    except NotFoundError:
        suggestions = host.tools.list(search=tool_name, limit=SUGGESTED_TOOLS).items
        return render_template("runs/index.html", sources=SOURCES, page=None, suggestions=suggestions)

    given = filled_in(("outcome", "source", "since", "until"))
    try:
        with invalid_input("Check the filters"):
            wanted = RunFilter.model_validate({**given, "tool_id": tool_id})
    except InvalidError as mistake:
        return render_template("runs/index.html", sources=SOURCES, mistake=mistake)

    page = host.history.search(wanted, after=query.get("after"))
    oldest = page.items[-1].started_at if page.items else now()
    fitting = window_since(oldest.timestamp(), now().timestamp()) if given else "day"
    window = next((each for each in WINDOWS if each == query.get("window")), fitting)
    statistics = None if query.get("after") else host.statistics.matching(wanted, window)
    return render_template(
        "runs/index.html",
        sources=SOURCES,
        page=page,
        is_filtered=bool(given or query.get("after")),
        tool_name=tool_name,
        tool_id=tool_id,
        window=window,
        statistics=statistics,
        charts=statistics and charts_of(statistics, wanted),
    )


@blueprint.get("/<run_id>")
def show(run_id: str) -> ResponseReturnValue:
    run, tool = current_host().runs.get(run_id), _tool_of(run_id)
    limits = _limits_of(tool)
    return render_template("runs/show.html", run=run, tool=tool, limits=limits, is_code=is_code(run))


@blueprint.get("/<run_id>/nested")
def nested(run_id: str) -> ResponseReturnValue:
    try:
        run, tool = current_host().runs.get(run_id), _tool_of(run_id)
    except NotFoundError:
        return render_template("runs/nested.html", run=None)
    return render_template("runs/nested.html", run=run, limits=_limits_of(tool))


@blueprint.post("/<run_id>/replay")
def replay(run_id: str) -> ResponseReturnValue:
    run = current_host().runs.get(run_id)
    tool = code_to_replay() if is_code(run) else _required_tool_of(run_id)
    replayed = current_host().replays.run(run, tool)
    return render_template("runs/replayed.html", replayed=replayed, tool=tool, limits=_limits_of(tool))


@blueprint.post("/<run_id>/test")
def keep(run_id: str) -> ResponseReturnValue:
    host, tool = current_host(), _required_tool_of(run_id)
    test = saved_tests.keep(host, current_caller(), tool, run_id, request.form.get("name", ""))
    saved = f"Saved as the test “{test.name}”."
    if host.tests.run(tool, test.id).matches:
        flash(f"{saved} Version {tool.version} passes it.")
    else:
        flash(f"{saved} Version {tool.version} fails it: the editor shows the difference.", "warn")
    return redirect(url_for(".show", run_id=run_id))


def _limits_of(tool: Tool | None) -> Limits | None:
    return tool.spec.limits.applied_to(current_host().settings.limits) if tool else None


def _tool_of(run_id: str) -> StoredTool | None:
    host = current_host()
    tool_id = host.history.listing(run_id).tool_id
    return next(iter(host.tools.get_many([tool_id])), None) if tool_id else None


def _required_tool_of(run_id: str) -> StoredTool:
    if tool := _tool_of(run_id):
        return tool
    raise NotFoundError("The tool of this run is not stored here: it was deleted, or never saved.")
