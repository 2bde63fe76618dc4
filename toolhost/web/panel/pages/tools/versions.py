"""A tool's versions."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import tools
from toolhost.tools.spec import StoredTool
from toolhost.web.current import current_caller, current_host
from toolhost.web.panel.access import readable
from toolhost.web.panel.versions import Versioned

RIGHTS_NOTE = "Grants, hosts, limits, approval and parallel calls stay as they are now."

blueprint = readable(Blueprint("versions", __name__, url_prefix="/tools/<int:tool_id>/versions"))


@blueprint.get("")
def index(tool_id: int) -> str:
    tool = current_host().tools.get_by_id(tool_id)
    editor = url_for("panel.tools.edit", tool_id=tool_id)
    return _versioned(tool).page(
        [("Tools", url_for("panel.tools.index")), (tool.spec.name, editor)],
        lambda number: url_for(".restore", tool_id=tool_id, number=number),
    )


@blueprint.post("/<int:number>/restore")
def restore(tool_id: int, number: int) -> ResponseReturnValue:
    host, base_version = current_host(), request.form.get("base_version", type=int)
    before = _versioned(host.tools.get_by_id(tool_id))
    after = tools.restore(host, current_caller(), tool_id, number, base_version=base_version)
    before.announce_restored(number, after.version)
    return redirect(url_for("panel.tools.edit", tool_id=tool_id, restored=number))


def _versioned(tool: StoredTool) -> Versioned:
    return Versioned(current_host().tools, tool.id, tool.spec.tool_name, tool.version, RIGHTS_NOTE)
