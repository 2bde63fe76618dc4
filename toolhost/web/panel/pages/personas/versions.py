"""A persona's versions."""

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import personas
from toolhost.web.current import current_caller, current_host
from toolhost.web.panel.access import readable
from toolhost.web.panel.versions import Versioned

RIGHTS_NOTE = "A version includes the persona's tools and who may talk to it."

blueprint = readable(
    Blueprint("persona_versions", __name__, url_prefix="/personas/<int:persona_id>/versions")
)


@blueprint.get("")
def index(persona_id: int) -> str:
    persona = _versioned(persona_id)
    return persona.page(
        [("Personas", url_for("panel.personas.index")), (persona.name, _editor_url(persona_id))],
        lambda number: url_for(".restore", persona_id=persona_id, number=number),
    )


@blueprint.post("/<int:number>/restore")
def restore(persona_id: int, number: int) -> ResponseReturnValue:
    before, base_version = _versioned(persona_id), request.form.get("base_version", type=int)
    after = personas.restore(current_host(), current_caller(), persona_id, number, base_version=base_version)
    before.announce_restored(number, after.version)
    return redirect(_editor_url(persona_id))


def _versioned(persona_id: int) -> Versioned:
    store = current_host().personas.store
    persona = store.get(persona_id)
    return Versioned(store, persona_id, persona.spec.name, persona.version, RIGHTS_NOTE)


def _editor_url(persona_id: int) -> str:
    return url_for("panel.personas.edit", persona_id=persona_id)
