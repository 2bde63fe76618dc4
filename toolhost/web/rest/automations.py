"""Tools that run on a forum event or a schedule."""

from pydantic import Field

from toolhost.admin import automations
from toolhost.automations.spec import Automation, AutomationSpec, Firing
from toolhost.context import RecordId
from toolhost.db.paging import Page
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Automations")


class AutomationSwitch(Input):
    enabled: bool


class Occasion(Input):
    post_id: RecordId | None = Field(default=None, description="Run as if this post had set it off.")


@resource.operation("GET /automations")
def list_automations(query: Paging) -> Page[Automation]:
    """List the automations, by name"""
    return current_host().automations.store.list(**dict(query))


@resource.operation("POST /automations", status=201)
def create_automation(body: AutomationSpec) -> Automation:
    """Add an automation"""
    return automations.save(current_host(), current_caller(), body)


@resource.operation("GET /automations/<int:automation_id>")
def get_automation(automation_id: int) -> Automation:
    """Read an automation, with its next run and its last result"""
    return tagged(current_host().automations.store.get(automation_id), automations.version)


@resource.operation("PUT /automations/<int:automation_id>", headers=IF_MATCH)
def update_automation(automation_id: int, body: AutomationSpec) -> Automation:
    """Change an automation"""
    saved = automations.save(
        current_host(), current_caller(), body, automation_id, base_version=base_version()
    )
    return tagged(saved, automations.version)


@resource.operation("PATCH /automations/<int:automation_id>")
def switch_automation(automation_id: int, body: AutomationSwitch) -> Automation:
    """Switch an automation on or off"""
    return automations.set_enabled(current_host(), current_caller(), automation_id, body.enabled)


@resource.operation("DELETE /automations/<int:automation_id>", headers=IF_MATCH)
def delete_automation(automation_id: int) -> None:
    """Delete an automation"""
    automations.delete(current_host(), current_caller(), automation_id, base_version=base_version())


@resource.operation("POST /automations/<int:automation_id>/run")
def run_automation(automation_id: int, body: Occasion) -> Firing:
    """Run an automation now

    The answer comes when the tool has ended. Its writes are real.
    """
    return automations.run_now(current_host(), current_caller(), automation_id, post_id=body.post_id)


@resource.operation("GET /automations/<int:automation_id>/firings")
def list_firings(automation_id: int, query: Paging) -> Page[Firing]:
    """List what set an automation off and what came of it, newest first"""
    return current_host().automations.store.firings(automation_id, **dict(query))
