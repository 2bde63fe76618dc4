"""Libraries: the list, the editor and the versions."""

from typing import Any

from flask import Blueprint, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from toolhost.admin import libraries
from toolhost.modules.libraries import Library, LibrarySpec
from toolhost.modules.program import LIBRARY_PREFIX
from toolhost.tools.impact import BreaksToolsError
from toolhost.validation import invalid_input
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.responses import done
from toolhost.web.panel.access import can_edit, draft_owner, open_to_readers
from toolhost.web.panel.pages.scripts import scripts_url
from toolhost.web.panel.versions import Versioned

RESTORE_NOTE = "The library keeps its name."
USERS_SHOWN = 200
_BLANK_SCRIPT = (
    "// Tools import what a library exports. It may be TypeScript, and may import other libraries.\n"
    "export function greet(name: string): string {\n  return `Hello, ${name}`;\n}\n"
)

blueprint = Blueprint("libraries", __name__, url_prefix="/libraries")


class SaveRequest(BaseModel):
    spec: dict[str, Any]
    library_id: int | None = None
    base_version: int | None = None
    force: bool = False


@blueprint.get("")
@open_to_readers
def index() -> str:
    page = current_host().modules.libraries.list(after=request.args.get("after"))
    return render_template("libraries/index.html", page=page)


@blueprint.get("/new")
def new() -> str:
    name = request.args.get("name", "")
    return _editor({"spec": {"name": name, "description": "", "script": _BLANK_SCRIPT}})


@blueprint.get("/<int:library_id>")
@open_to_readers
def edit(library_id: int) -> str:
    """With an earlier `version`, which a run may have used, it shows that one and cannot save."""
    store = current_host().modules.libraries
    library = store.get_by_id(library_id)
    number = request.args.get("version", library.version, type=int)
    if number == library.version:
        return _editor(library.model_dump(), library)
    spec = store.version(library_id, number).spec
    return _editor(Library(id=library_id, version=number, spec=spec).model_dump(), library, earlier=number)


@blueprint.get(f"/{LIBRARY_PREFIX}<name>")
@open_to_readers
def by_name(name: str) -> ResponseReturnValue:
    """Runs and scripts know a library only by its name."""
    place: dict[str, Any] = {key: request.args.get(key) for key in ("version", "line", "column")}
    return redirect(url_for(".edit", library_id=current_host().modules.libraries.get(name).id, **place))


@blueprint.post("/save")
def save() -> ResponseReturnValue:
    draft = SaveRequest.model_validate(request.get_json())
    with invalid_input("Not saved"):
        spec = LibrarySpec.model_validate(draft.spec)
    try:
        library = libraries.save(current_host(), current_caller(), spec, **draft.model_dump(exclude={"spec"}))
    except BreaksToolsError as error:
        html = render_template("libraries/breaks.html", impact=error.impact)
        return jsonify(error={"message": str(error), "html": html}), 409
    html = render_template("libraries/editor_updates.html", library=library, **_users_of(library))
    return jsonify(id=library.id, version=library.version, html=html)


@blueprint.get("/<int:library_id>/saved")
def saved(library_id: int) -> ResponseReturnValue:
    return jsonify(current_host().modules.libraries.get_by_id(library_id).model_dump())


@blueprint.post("/<int:library_id>/delete")
def delete(library_id: int) -> ResponseReturnValue:
    return done(f"Deleted {libraries.delete(current_host(), current_caller(), library_id).spec.specifier}.")


@blueprint.get("/<int:library_id>/versions")
@open_to_readers
def versions(library_id: int) -> str:
    record = _versioned(library_id)
    return record.page(
        [("Libraries", url_for(".index")), (record.name, url_for(".edit", library_id=library_id))],
        lambda number: url_for(".restore", library_id=library_id, number=number),
    )


@blueprint.post("/<int:library_id>/versions/<int:number>/restore")
def restore(library_id: int, number: int) -> ResponseReturnValue:
    record, base_version = _versioned(library_id), request.form.get("base_version", type=int)
    force = request.form.get("force") == "true"
    try:
        newest = libraries.restore(
            current_host(), current_caller(), library_id, number, base_version=base_version, force=force
        )
    except BreaksToolsError as error:
        page = render_template("libraries/restore_breaks.html", impact=error.impact, number=number)
        return page, {"HX-Retarget": "#comparison", "HX-Reswap": "innerHTML"}
    record.announce_restored(number, newest.version)
    return redirect(url_for(".edit", library_id=library_id))


def _versioned(library_id: int) -> Versioned:
    store = current_host().modules.libraries
    library = store.get_by_id(library_id)
    return Versioned(store, library_id, library.spec.specifier, library.version, RESTORE_NOTE)


def _users_of(library: Library) -> dict[str, Any]:
    host = current_host()
    users = host.modules.users(library.spec.specifier)
    return {"users": users, "tools": [host.tools.get(name) for name in users.tools[:USERS_SHOWN]]}


def _editor(opened: dict[str, Any], library: Library | None = None, earlier: int | None = None) -> str:
    setup = {
        "opened": opened,
        "canEdit": can_edit() and not earlier,
        "isEarlier": bool(earlier),
        "owner": draft_owner(),
        "url": url_for(".index"),
        "scriptsUrl": scripts_url(),
    }
    users = _users_of(library) if library else {}
    return render_template("libraries/editor.html", library=library, earlier=earlier, setup=setup, **users)
