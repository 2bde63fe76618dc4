"""Finding and reading conversations. An id can be any text, so it travels in the query."""

from contextlib import suppress
from typing import get_args

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.admin import conversations
from toolhost.db.paging import Page
from toolhost.errors import InvalidError, NotFoundError
from toolhost.models.messages import parse_json
from toolhost.personas.conversations import ConversationFilter
from toolhost.personas.transcript import ChatSource, Conversation, Transcript
from toolhost.validation import invalid_input
from toolhost.web.current import current_caller, current_host
from toolhost.web.downloads import download
from toolhost.web.html.fields import end_of_day, filled_in, start_of_day
from toolhost.web.html.responses import done
from toolhost.web.html.turns import turns_of, wanted_turn
from toolhost.web.panel.access import readable

REQUESTS_PER_PAGE = 10
_FILTERS = ("text", "username", "persona", "source", "status", "waits_for", "rating", "post_id", "topic_id")

blueprint = readable(Blueprint("conversations", __name__, url_prefix="/conversations"))


@blueprint.get("")
def index() -> str:
    around = {"waiting": waiting_for_approval(), "sources": get_args(ChatSource)}
    try:
        wanted = _filter()
    except InvalidError as mistake:
        return render_template("conversations/index.html", mistake=mistake, **around)
    page = current_host().personas.conversations.list(wanted, after=request.args.get("after"))
    return render_template(
        "conversations/index.html", page=page, is_filtered=bool(wanted.model_fields_set), **around
    )


@blueprint.get("/show")
def show() -> str:
    return _with_turns("conversations/show.html")


@blueprint.get("/turns")
def turns() -> str:
    return _with_turns("conversations/turns.html")


@blueprint.get("/requests")
def requests() -> str:
    transcript = _wanted()
    page = current_host().personas.conversations.requests(
        transcript.id, after=request.args.get("after"), limit=REQUESTS_PER_PAGE
    )
    sent = [(one, parse_json(one.body)) for one in page.items]
    return render_template("conversations/requests.html", transcript=transcript, page=page, sent=sent)


@blueprint.get("/calls/<int:use_id>")
def call(use_id: int) -> str:
    """What a tool call opens to."""
    host, run, limits = current_host(), None, None
    use = _wanted().tool_use(use_id)
    # Runs are removed sooner than conversations, and a tool may be gone or built in.
    with suppress(NotFoundError):
        run = host.runs.get(use.run_id or "")
        limits = host.tools.get(use.tool_name).spec.limits.applied_to(host.settings.limits)
    return render_template("conversations/call.html", use=use, run=run, limits=limits)


@blueprint.get("/files/<int:file_id>")
def file(file_id: int) -> ResponseReturnValue:
    return download(current_host().services.attachments.get(request.args["conversation_id"], file_id))


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    conversations.delete(current_host(), current_caller(), request.args["conversation_id"])
    return done("Deleted the conversation.")


def waiting_for_approval() -> Page[Conversation]:
    return current_host().personas.conversations.list(ConversationFilter(waits_for="admin"), limit=20)


def _wanted() -> Transcript:
    return current_host().personas.conversations.get(request.args["conversation_id"])


def _with_turns(template: str) -> str:
    transcript = _wanted()
    return render_template(
        template, transcript=transcript, turns=turns_of(transcript, wanted_turn(transcript))
    )


def _filter() -> ConversationFilter:
    filters: dict[str, object] = dict(filled_in(_FILTERS))
    for name, moment_of in (("since", start_of_day), ("until", end_of_day)):
        if day := request.args.get(name):
            filters[name] = moment_of(day)
    with invalid_input("Check the filters"):
        return ConversationFilter.model_validate(filters)
