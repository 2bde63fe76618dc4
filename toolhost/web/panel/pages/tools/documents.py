"""The documents that a tool searches."""

from flask import Blueprint, render_template, request

from toolhost.admin import documents
from toolhost.web.current import current_caller, current_host
from toolhost.web.panel.access import open_to_readers

PREVIEW_HITS = 5

blueprint = Blueprint("documents", __name__, url_prefix="/tools/<int:tool_id>/documents")


@blueprint.get("")
@open_to_readers
def index(tool_id: int, warning: str | None = None) -> str:
    host = current_host()
    page = host.services.index.list(host.tools.get_by_id(tool_id).id, after=request.args.get("after"))
    return render_template("tools/document_list.html", tool_id=tool_id, page=page, warning=warning)


@blueprint.post("")
def add(tool_id: int) -> str:
    upload = request.files["file"]
    document = documents.add(current_host(), current_caller(), tool_id, upload.filename or "", upload.read())
    return index(tool_id, document.warning)


@blueprint.post("/delete")
def delete(tool_id: int) -> str:
    documents.delete(current_host(), current_caller(), tool_id, request.form["filename"])
    return index(tool_id)


@blueprint.post("/retry")
def retry(tool_id: int) -> str:
    documents.retry(current_host(), current_caller(), tool_id)
    return index(tool_id)


@blueprint.post("/search")
def search(tool_id: int) -> str:
    host, query = current_host(), request.form["query"]
    hits = host.services.index.search(host.tools.get_by_id(tool_id).id, query, limit=PREVIEW_HITS)
    return render_template("tools/document_hits.html", hits=hits)
