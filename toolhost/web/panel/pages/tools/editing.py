"""What the editor asks of the server while it is open."""

import json

from flask import Blueprint, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field

from toolhost.admin import tools
from toolhost.errors import ArgumentsError, InvalidError
from toolhost.models.tokens import count_tokens
from toolhost.personas.toolbox import OfferedTool, authored_text
from toolhost.web.current import current_caller, current_host
from toolhost.web.panel.access import open_to_readers
from toolhost.web.panel.pages.secrets import secret_names
from toolhost.web.panel.pages.tools.draft import DraftRequest, Saved
from toolhost.web.panel.pages.tools.examples import example_arguments
from toolhost.web.panel.pages.tools.hints import hints_on
from toolhost.web.panel.snippets import tool_snippets

blueprint = Blueprint("editing", __name__, url_prefix="/tools")


class SaveRequest(DraftRequest):
    base_version: int | None = None
    base_bindings: dict[str, str] = Field(default_factory=dict)
    base_connections: dict[str, str] = Field(default_factory=dict)


class SnippetsRequest(BaseModel):
    arguments: str


@blueprint.post("/save")
def save() -> ResponseReturnValue:
    draft = SaveRequest.posted()
    tool = tools.save(
        current_host(),
        current_caller(),
        draft.finished_spec(),
        tool_id=draft.tool_id,
        base_version=draft.base_version,
        bindings=draft.secret_bindings,
        base_bindings=draft.base_bindings,
        connections=draft.connection_bindings,
        base_connections=draft.base_connections,
    )
    html = render_template("tools/editor_updates.html", tool=tool)
    return jsonify(id=tool.id, version=tool.version, html=html)


@blueprint.get("/<int:tool_id>/saved")
def saved(tool_id: int) -> ResponseReturnValue:
    return jsonify(Saved.of(current_host().tools.get_by_id(tool_id)).model_dump())


@blueprint.post("/model-view")
@open_to_readers
def model_view() -> str:
    draft = DraftRequest.posted()
    try:
        tool = draft.tool()
    except InvalidError as error:
        return render_template("tools/model_view.html", mistake=error)
    offer = OfferedTool(tool).offer()
    told = {"name": offer.name, "description": offer.description, "parameters": offer.schema}
    tokens = count_tokens(json.dumps(told, ensure_ascii=False))
    return render_template(
        "tools/model_view.html",
        authored=authored_text(tool, current_host().runner),
        spec=tool.spec,
        told=told,
        tokens=tokens,
        hints=hints_on(tool.spec),
    )


@blueprint.post("/<int:tool_id>/snippets")
@open_to_readers
def snippets(tool_id: int) -> str:
    """With the bench's arguments, if the saved tool takes them."""
    spec = current_host().tools.get_by_id(tool_id).spec
    try:
        arguments = spec.check_arguments(SnippetsRequest.model_validate(request.get_json()).arguments)
    except ArgumentsError:
        arguments = example_arguments(spec)
    return render_template("tools/snippets.html", snippets=tool_snippets(spec, arguments))


@blueprint.get("/secrets")
def offered_secrets() -> ResponseReturnValue:
    return jsonify(secret_names())
