"""What a tool or a persona still needs, above its editor."""

from flask import Blueprint, render_template

from toolhost.admin import imports
from toolhost.tools.import_export.kept_todo import Owner
from toolhost.web.current import current_caller, current_host

blueprint = Blueprint("todo", __name__, url_prefix="/todo")


@blueprint.get("/<any(tool, persona):owner>/<int:owner_id>")
def show(owner: Owner, owner_id: int) -> str:
    host = current_host()
    record = host.tools.get_by_id(owner_id) if owner == "tool" else host.personas.store.get(owner_id)
    return render_template("todo.html", owner=owner, record=record)


@blueprint.post("/<int:todo_id>/done")
def tick_off(todo_id: int) -> str:
    item = imports.tick_off(current_host(), current_caller(), todo_id)
    return show(item.owner, item.owner_id)
