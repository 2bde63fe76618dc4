"""Tools that run on a forum event or a schedule."""

from pydantic import Field

from toolhost.automations.spec import Automation, AutomationSpec, Firing
from toolhost.context import RecordId
from toolhost.db.paging import Page
from toolhost.web.current import current_host
from toolhost.web.endpoints.access import audit, current_key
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
    automation = current_host().automations.store.save(body)
    audit("automation.create", body.name)
    return automation


@resource.operation("GET /automations/<int:automation_id>")
def get_automation(automation_id: int) -> Automation:
    """Read an automation, with its next run and its last result"""
    return current_host().automations.store.get(automation_id)


@resource.operation("PUT /automations/<int:automation_id>")
def update_automation(automation_id: int, body: AutomationSpec) -> Automation:
    """Change an automation"""
    automation = current_host().automations.store.save(body, automation_id)
    audit("automation.save", body.name)
    return automation


@resource.operation("PATCH /automations/<int:automation_id>")
def switch_automation(automation_id: int, body: AutomationSwitch) -> Automation:
    """Switch an automation on or off"""
    automation = current_host().automations.store.set_enabled(automation_id, body.enabled)
    audit("automation.enable" if body.enabled else "automation.disable", automation.spec.name)
    return automation


@resource.operation("DELETE /automations/<int:automation_id>")
def delete_automation(automation_id: int) -> None:
    """Delete an automation"""
    audit("automation.delete", current_host().automations.store.delete(automation_id).spec.name)


@resource.operation("POST /automations/<int:automation_id>/run")
def run_automation(automation_id: int, body: Occasion) -> Firing:
    """Run an automation now

    The answer comes when the tool has ended. Its writes are real.
    """
    automations = current_host().automations
    audit("automation.run", automations.store.get(automation_id).spec.name)
    return automations.firings.run_now(automation_id, by=current_key().actor, post_id=body.post_id)


@resource.operation("GET /automations/<int:automation_id>/firings")
def list_firings(automation_id: int, query: Paging) -> Page[Firing]:
    """List what set an automation off and what came of it, newest first"""
    return current_host().automations.store.firings(automation_id, **dict(query))
