"""What a tool keeps between runs. Keys name users, so read-only accounts do not see them."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.admin import storage
from toolhost.text import counted
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.responses import done

blueprint = Blueprint("storage", __name__, url_prefix="/tools/<int:tool_id>/storage")


@blueprint.get("")
def index(tool_id: int) -> str:
    host, prefix = current_host(), request.args.get("prefix", "")
    page = storage.space_of(host, tool_id).list(prefix=prefix, after=request.args.get("after"))
    return render_template("tools/storage.html", tool=host.tools.get_by_id(tool_id), page=page, prefix=prefix)


@blueprint.post("/clear")
def clear(tool_id: int) -> ResponseReturnValue:
    count = storage.clear(current_host(), current_caller(), tool_id, request.form.get("prefix", ""))
    return done(f"Deleted {counted(count, 'key')}.", ".index", tool_id=tool_id)


@blueprint.post("/<key_id>/delete")
def delete(tool_id: int, key_id: str) -> ResponseReturnValue:
    storage.delete(current_host(), current_caller(), tool_id, key_id)
    return done("Deleted 1 key.", ".index", tool_id=tool_id, prefix=request.form.get("prefix") or None)
