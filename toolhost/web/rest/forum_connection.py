"""Whether the connection to a Discourse site works, and what its webhook has delivered."""

from pydantic import Field

from toolhost.admin.forum_check import check_forum
from toolhost.automations.deliveries import Delivery, Outcome
from toolhost.db.paging import Page
from toolhost.forum.check.findings import ForumCheck, KeyState
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.inputs import Input, Paging
from toolhost.web.endpoints.resource import Resource

resource = Resource("Forum connection")


class CheckRequest(Input):
    category: str | None = Field(
        default=None,
        min_length=1,
        max_length=255,
        description="A category in which to try writing too. Without it, nothing is written.",
    )


class DeliveryQuery(Paging):
    outcome: Outcome | None = None


@resource.operation("GET /site/forum/key")
def get_forum_key_state() -> KeyState:
    """Ask the live site whether it still takes the API key"""
    return current_host().services.forums.key_state()


@resource.operation("POST /site/forum/check")
def run_forum_check(body: CheckRequest) -> ForumCheck:
    """Try each route that toolhost relies on against the live site"""
    return check_forum(current_host(), current_caller(), body.category)


@resource.operation("GET /logs/deliveries")
def list_deliveries(query: DeliveryQuery) -> Page[Delivery]:
    """List the webhook's deliveries with what became of each, newest first"""
    return current_host().automations.deliveries.list(**dict(query))
