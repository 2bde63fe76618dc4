"""The ways to make a persona speak. Each answers with a stream of changes to the page."""

from flask import Blueprint, Response, request

from toolhost.admin import conversations
from toolhost.personas.options import ChatOptions
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import attached_files, filled_in, multiline
from toolhost.web.html.turn_updates import Updates
from toolhost.web.panel.pages.tools.contexts import PickedContext

blueprint = Blueprint("chat", __name__)


@blueprint.post("/personas/<int:persona_id>/say")
def say(persona_id: int) -> Response:
    personas = current_host().personas
    name = personas.store.get(persona_id).spec.name
    context = PickedContext.model_validate(filled_in(["username"])).resolved()
    files = attached_files()
    options = ChatOptions(
        "panel", context, request.form.get("conversation_id") or None, caller=current_caller(), files=files
    )
    return Updates().stream(personas.stream(name, multiline(request.form["message"]), options))


@blueprint.post("/conversations/calls/<int:use_id>/<any(approve, decline):decision>")
def decide(use_id: int, decision: str) -> Response:
    conversation_id = request.args["conversation_id"]
    events = conversations.decide(
        current_host(), current_caller(), conversation_id, use_id, approved=decision == "approve"
    )
    return Updates().stream(events)


@blueprint.post("/conversations/resume")
def resume() -> Response:
    return Updates().stream(current_host().personas.resume(request.args["conversation_id"]))


@blueprint.post("/conversations/stop")
def stop() -> Response:
    conversations.stop(current_host(), current_caller(), request.args["conversation_id"])
    return Response(status=204)
