"""The personas, and the editor's page."""

from typing import Any

from flask import Blueprint, jsonify, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel
from werkzeug.utils import secure_filename

from toolhost.admin import personas
from toolhost.documents.formats import READERS
from toolhost.personas.conversations import ConversationFilter
from toolhost.personas.spec import Persona, StoredPersona
from toolhost.validation import invalid_input
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.responses import done
from toolhost.web.panel.access import can_edit, draft_owner, open_to_readers
from toolhost.web.panel.exports import download
from toolhost.web.panel.pages.conversations.pages import waiting_for_approval
from toolhost.web.panel.pages.personas.offers import attached_to

RECENT_CONVERSATIONS = 30
_FIRST_PROMPT = (
    "You are a helpful assistant on {site_title}. Use your tools when they help, and answer briefly."
)

blueprint = Blueprint("personas", __name__, url_prefix="/personas")


class SaveRequest(BaseModel):
    spec: dict[str, Any]
    persona_id: int | None = None
    base_version: int | None = None


@blueprint.get("")
@open_to_readers
def index() -> str:
    store = current_host().personas.store
    page = store.list(search=request.args.get("q", ""), after=request.args.get("after"))
    return render_template("personas/index.html", page=page, waiting=waiting_for_approval())


@blueprint.get("/new")
def new() -> str:
    blank = Persona(system_prompt=_FIRST_PROMPT)
    return _editor(None, blank, {"spec": blank.model_dump(mode="json") | {"name": ""}})


@blueprint.get("/<int:persona_id>")
@open_to_readers
def edit(persona_id: int) -> str:
    persona = current_host().personas.store.get(persona_id)
    return _editor(persona, persona.spec, persona.model_dump(mode="json"))


@blueprint.get("/<int:persona_id>/saved")
def saved(persona_id: int) -> ResponseReturnValue:
    return jsonify(current_host().personas.store.get(persona_id).model_dump(mode="json"))


@blueprint.post("/save")
def save() -> ResponseReturnValue:
    draft = SaveRequest.model_validate(request.get_json())
    with invalid_input("Not saved"):
        spec = Persona.model_validate(draft.spec)
    persona = personas.save(
        current_host(), current_caller(), spec, persona_id=draft.persona_id, base_version=draft.base_version
    )
    html = render_template(
        "personas/editor_updates.html", persona=persona, is_first_save=not draft.persona_id
    )
    return jsonify(id=persona.id, version=persona.version, html=html)


@blueprint.get("/<int:persona_id>/conversations")
@open_to_readers
def conversations(persona_id: int) -> str:
    host = current_host()
    name = host.personas.store.get(persona_id).spec.name
    page = host.personas.conversations.list(ConversationFilter(persona=name), limit=RECENT_CONVERSATIONS)
    return render_template("personas/conversations.html", name=name, page=page)


@blueprint.post("/<int:persona_id>/delete")
def delete(persona_id: int) -> ResponseReturnValue:
    name = personas.delete(current_host(), current_caller(), persona_id).spec.name
    return done(f"Deleted {name}. Its conversations are kept.")


@blueprint.get("/<int:persona_id>/export")
@open_to_readers
def export(persona_id: int) -> ResponseReturnValue:
    document = current_host().personas.import_export.export(persona_id)
    name = secure_filename(document["agent"]["name"]) or "export"
    return download(document, f"{name}.persona.json", url_for(".edit", persona_id=persona_id))


def _editor(persona: StoredPersona | None, spec: Persona, opened: dict[str, Any]) -> str:
    setup = {
        "opened": opened,
        "attached": [offer.model_dump() for offer in attached_to(spec)],
        "canEdit": can_edit(),
        "owner": draft_owner(),
        "url": url_for(".index"),
    }
    models = current_host().services.models.list()
    return render_template(
        "personas/editor.html", persona=persona, setup=setup, models=models, document_endings=list(READERS)
    )
