"""The tools, the ways to start one, and the editor's page."""

from typing import get_args

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import tools
from toolhost.documents.formats import READERS
from toolhost.tools.import_export.classic import export_tool
from toolhost.tools.presets import PRESETS, Preset
from toolhost.tools.spec import StoredTool
from toolhost.tools.types.formats import FORMATS
from toolhost.tools.types.model import TypeName
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.responses import done
from toolhost.web.panel.access import can_edit, draft_owner, open_to_readers
from toolhost.web.panel.exports import download
from toolhost.web.panel.pages.scripts import scripts_url
from toolhost.web.panel.pages.tools.draft import Draft, Saved, blank_spec

blueprint = Blueprint("tools", __name__, url_prefix="/tools")


@blueprint.get("")
@open_to_readers
def index() -> str:
    page = current_host().tools.list(search=request.args.get("q", ""), after=request.args.get("after"))
    return render_template("tools/index.html", page=page, presets=PRESETS)


@blueprint.get("/start")
def start() -> str:
    return render_template("tools/start.html", presets=PRESETS)


@blueprint.get("/new")
def new() -> str:
    if (name := request.args.get("preset")) is None:
        return _editor(Draft(spec=blank_spec()))
    preset = next((each for each in PRESETS if each.spec.tool_name == name), None)
    if preset is None:
        abort(404, "There is no such preset.")
    return _editor(Draft(spec=preset.spec.model_dump(mode="json")), preset=preset)


@blueprint.get("/<int:tool_id>")
@open_to_readers
def edit(tool_id: int) -> str:
    tool = current_host().tools.get_by_id(tool_id)
    return _editor(Saved.of(tool), tool)


@blueprint.get("/named/<tool_name>")
@open_to_readers
def by_name(tool_name: str) -> ResponseReturnValue:
    """Keys, personas and automations list a tool by its name."""
    return redirect(url_for(".edit", tool_id=current_host().tools.get(tool_name).id))


@blueprint.post("/<int:tool_id>/enabled")
def switch(tool_id: int) -> str:
    tool = tools.set_enabled(current_host(), current_caller(), tool_id, request.form["enabled"] == "true")
    return render_template("tools/editor_updates.html", tool=tool)


@blueprint.post("/<int:tool_id>/delete")
def delete(tool_id: int) -> ResponseReturnValue:
    spec = tools.delete(current_host(), current_caller(), tool_id).spec
    return done(f"Deleted {spec.name}.")


@blueprint.get("/<int:tool_id>/export")
@open_to_readers
def export(tool_id: int) -> ResponseReturnValue:
    tool = current_host().tools.get_by_id(tool_id)
    document = export_tool(tool, current_host().modules)
    return download(document, f"{tool.spec.tool_name}.tool.json", url_for(".edit", tool_id=tool_id))


def _editor(opened: Draft, tool: StoredTool | None = None, preset: Preset | None = None) -> str:
    host = current_host()
    setup = {
        "opened": opened.model_dump(),
        "sample": preset and preset.sample,
        "canEdit": can_edit(),
        "owner": draft_owner(),
        "types": get_args(TypeName),
        "formats": {name: form.wanted for name, form in FORMATS.items()},
        "toolsUrl": url_for(".index"),
        "scriptsUrl": scripts_url(),
    }
    return render_template(
        "tools/editor.html",
        tool=tool,
        preset=preset,
        setup=setup,
        limits=host.settings.limits,
        test_count=len(host.tests.of(tool.id)) if tool else 0,
        document_endings=list(READERS),
    )
