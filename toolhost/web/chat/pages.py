"""Reading, rating and deleting one's conversations."""

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from toolhost.admin import conversations
from toolhost.errors import ToolhostError
from toolhost.personas.access import context_of
from toolhost.personas.transcript import Rating
from toolhost.web.chat.own import (
    own_conversation,
    own_conversations,
    own_persona,
    own_personas,
    render_page,
    report,
)
from toolhost.web.current import current_host
from toolhost.web.downloads import download
from toolhost.web.html.fields import filled_in
from toolhost.web.html.images import image_response
from toolhost.web.html.responses import done
from toolhost.web.html.turns import turns_of, wanted_turn
from toolhost.web.people.access import current_person

IMAGE_SECONDS = 30

blueprint = Blueprint("pages", __name__)


class Verdict(BaseModel):
    rating: Rating | None = None


@blueprint.get("", strict_slashes=False)
def index() -> str:
    personas = own_personas()
    if "conversation_id" in request.args:
        persona = personas.get(own_conversation().persona_id or 0)
        return render_page("chat/conversation.html", persona=persona, **_turns())
    if "persona" in request.args:
        return render_page(
            "chat/conversation.html", persona=own_persona(request.args.get("persona", type=int))
        )
    if len(personas) == 1:
        return render_page("chat/conversation.html", persona=personas.popitem()[1])
    return render_page("chat/personas.html", personas=personas.values())


@blueprint.get("/conversations")
def listed() -> str:
    return render_template("chat/conversations.html", conversations=own_conversations())


@blueprint.get("/turns")
def turns() -> str:
    return render_template("chat/turns.html", **_turns())


@blueprint.get("/files/<int:file_id>")
def file(file_id: int) -> Response:
    return download(current_host().services.attachments.get(own_conversation().id, file_id))


@blueprint.get("/images/<name>")
def image(name: str) -> Response:
    """One that a live forum holds must be open there to this person."""
    services = current_host().services

    def read() -> bytes | None:
        try:
            return services.uploads.read(name, context_of(services, current_person()), IMAGE_SECONDS)
        except ToolhostError as error:
            report(error)
            return None

    return image_response(name, read)


@blueprint.post("/turns/<int:turn>/rating")
def rate(turn: int) -> str:
    conversation, rating = own_conversation(), Verdict.model_validate(filled_in(["rating"])).rating
    current_host().personas.conversations.rate(
        conversation.id, turn, rating, owner=current_person().reference
    )
    return render_template("chat/rating.html", id=conversation.id, number=turn, rating=rating)


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    conversations.delete_own(current_host(), current_person(), request.values["conversation_id"])
    return done("Deleted the conversation.")


def _turns() -> dict[str, object]:
    transcript = current_host().personas.conversations.get(own_conversation().id)
    return {"transcript": transcript, "turns": turns_of(transcript, wanted_turn(transcript))}
