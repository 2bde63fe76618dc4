"""The documents that a tool or a persona searches."""

from flask import Blueprint, render_template, request

from toolhost.admin import documents
from toolhost.documents.owners import Owner
from toolhost.web.current import current_caller, current_host
from toolhost.web.panel.access import open_to_readers

PREVIEW_HITS = 5

blueprint = Blueprint(
    "documents", __name__, url_prefix="/<any(tools, personas):kind>/<int:owner_id>/documents"
)


@blueprint.get("")
@open_to_readers
def index(kind: str, owner_id: int, warning: str | None = None) -> str:
    page = current_host().services.index.list(_owner(kind, owner_id), after=request.args.get("after"))
    place = {"kind": kind, "owner_id": owner_id}
    return render_template("documents/list.html", place=place, page=page, warning=warning)


@blueprint.post("")
def add(kind: str, owner_id: int) -> str:
    upload, owner = request.files["file"], _owner(kind, owner_id)
    document = documents.add(current_host(), current_caller(), owner, upload.filename or "", upload.read())
    return index(kind, owner_id, document.warning)


@blueprint.post("/delete")
def delete(kind: str, owner_id: int) -> str:
    documents.delete(current_host(), current_caller(), _owner(kind, owner_id), request.form["filename"])
    return index(kind, owner_id)


@blueprint.post("/retry")
def retry(kind: str, owner_id: int) -> str:
    documents.retry(current_host(), current_caller(), _owner(kind, owner_id))
    return index(kind, owner_id)


@blueprint.post("/search")
def search(kind: str, owner_id: int) -> str:
    index, query = current_host().services.index, request.form["query"]
    hits = index.search(_owner(kind, owner_id), query, limit=PREVIEW_HITS)
    return render_template("documents/hits.html", hits=hits)


def _owner(kind: str, owner_id: int) -> Owner:
    if kind == "tools":
        return Owner("tool", current_host().tools.get_by_id(owner_id).id)
    return Owner("persona", current_host().personas.store.get(owner_id).id)
