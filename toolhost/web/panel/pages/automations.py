"""Automations."""

from collections.abc import Mapping
from zoneinfo import ZoneInfo

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ValidationError

from toolhost.admin import automations
from toolhost.automations.schedule import Cron, TimeZone, in_words, next_time, time_zones
from toolhost.automations.spec import Automation, AutomationSpec
from toolhost.context import Context
from toolhost.db.base import now
from toolhost.tools.signature import read_arguments
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, filled_in, lines_in
from toolhost.web.html.problems import plainly
from toolhost.web.html.responses import done

MAX_SUGGESTED_TOOLS = 50
FIRINGS_SHOWN = 20

blueprint = Blueprint("automations", __name__, url_prefix="/automations")


@blueprint.context_processor
def _for_templates() -> dict[str, object]:
    return {"in_words": in_words, "hears_events": _hears_events}


@blueprint.get("")
def index() -> str:
    page = current_host().automations.store.list(after=request.args.get("after"))
    return render_template("automations/index.html", page=page)


@blueprint.get("/new")
def new() -> str:
    return _editor(None)


@blueprint.get("/<int:automation_id>")
def edit(automation_id: int) -> str:
    return _editor(current_host().automations.store.get(automation_id))


@blueprint.post("/new")
@blueprint.post("/<int:automation_id>")
def save(automation_id: int | None = None) -> ResponseReturnValue:
    automation = automations.save(
        current_host(), current_caller(), _posted(), automation_id, base_version=base_version()
    )
    return done(f"Saved {automation.spec.name}.", ".edit", automation_id=automation.id)


@blueprint.get("/schedule")
def schedule() -> str:
    """What a schedule means, while it is being typed."""
    meaning = _meaning(filled_in(["cron", "time_zone"]))
    return render_template("automations/schedule.html", enabled="enabled" in request.args, **meaning)


@blueprint.get("/tools")
def tool_names() -> str:
    """Suggestions for what has been typed so far."""
    page = current_host().tools.list(search=request.args.get("tool_name", ""), limit=MAX_SUGGESTED_TOOLS)
    return render_template("automations/tool_names.html", tools=page.items)


@blueprint.post("/<int:automation_id>/enabled")
def switch(automation_id: int) -> ResponseReturnValue:
    enabled = "enabled" in request.form
    name = automations.set_enabled(current_host(), current_caller(), automation_id, enabled).spec.name
    return done(f"{name} is {'on' if enabled else 'off'}.")


@blueprint.post("/<int:automation_id>/run")
def run(automation_id: int) -> str:
    host = current_host()
    post_id = Context.model_validate(filled_in(["post_id"])).post_id
    automations.run_now(host, current_caller(), automation_id, post_id=post_id)
    return render_template(
        "automations/firings.html", firings=host.automations.store.firings(automation_id, limit=FIRINGS_SHOWN)
    )


@blueprint.post("/<int:automation_id>/delete")
def delete(automation_id: int) -> ResponseReturnValue:
    name = automations.delete(
        current_host(), current_caller(), automation_id, base_version=base_version()
    ).spec.name
    return done(f"Deleted {name}.")


def _editor(automation: Automation | None) -> str:
    host = current_host()
    return render_template(
        "automations/edit.html",
        automation=automation,
        version=automation and automations.version(automation),
        firings=automation and host.automations.store.firings(automation.id, limit=FIRINGS_SHOWN),
        time_zones=time_zones(),
        personas=[one.spec.name for one in host.personas.store.all()],
    )


def _posted() -> AutomationSpec:
    """The form also sends the fields that its trigger and its action hide."""
    form, trigger = request.form, request.form.get("trigger")
    when = filled_in(["cron", "time_zone"]) if trigger == "schedule" else {}
    in_categories = trigger not in ("schedule", "private_message_created")
    if form.get("action") == "persona":
        action: Mapping[str, object] = filled_in(["persona", "reply"])
    else:
        action = {**filled_in(["tool_name"]), "params": read_arguments(form.get("params"))}
    return AutomationSpec.model_validate(
        {
            **filled_in(["name", "trigger"]),
            **when,
            **action,
            "categories": lines_in(form.get("categories", "")) if in_categories else [],
            "enabled": "enabled" in form,
        }
    )


class _Schedule(BaseModel):
    cron: Cron
    time_zone: TimeZone = "UTC"


def _meaning(fields: dict[str, str]) -> dict[str, object]:
    try:
        schedule = _Schedule.model_validate(fields)
    except ValidationError as error:
        return {"problem": plainly(error)}
    upcoming = next_time(schedule.cron, schedule.time_zone, now())
    return {"cron": schedule.cron, "upcoming": upcoming.astimezone(ZoneInfo(schedule.time_zone))}


def _hears_events() -> bool:
    live_forum = current_host().services.site.get().live_forum
    return bool(live_forum and live_forum.webhook_secret)
