"""Whether the connection to a Discourse site works, and what its webhook has delivered."""

from flask import Blueprint, render_template, request
from pydantic import BaseModel

from toolhost.admin.forum_check import check_forum
from toolhost.automations.deliveries import Outcome
from toolhost.validation import invalid_input
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import filled_in

blueprint = Blueprint("forum_connection", __name__)


class _Filter(BaseModel):
    outcome: Outcome | None = None
    after: str | None = None


@blueprint.get("/settings/forum/key")
def key_state() -> str:
    """Loaded after the page, which so never waits for the site."""
    return render_template("settings/forum_key.html", state=current_host().services.forums.key_state())


@blueprint.post("/settings/forum/check")
def check() -> str:
    category = request.form.get("category", "").strip() or None
    result = check_forum(current_host(), current_caller(), category)
    return render_template("settings/forum_check.html", result=result)


@blueprint.get("/logs/deliveries")
def deliveries() -> str:
    with invalid_input("Filter"):
        wanted = _Filter.model_validate(filled_in(_Filter.model_fields))
    return render_template(
        "logs/deliveries.html", page=current_host().automations.deliveries.list(**dict(wanted))
    )
