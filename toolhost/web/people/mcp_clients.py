"""The MCP clients that someone has allowed, on a page of their own."""

from flask import Blueprint, flash, redirect, url_for
from flask.typing import ResponseReturnValue

from toolhost.accounts.authorizations import MAX_PER_PERSON
from toolhost.admin import mcp_clients
from toolhost.web.chat.own import render_page
from toolhost.web.current import current_host
from toolhost.web.mcp.oauth import discovery
from toolhost.web.people.access import current_person, for_people

blueprint = for_people(Blueprint("own_clients", __name__, url_prefix="/account/clients"))


@blueprint.get("")
def index() -> str:
    page = current_host().services.authorizations.list(current_person().reference, limit=MAX_PER_PERSON)
    return render_page("clients/own.html", clients=page.items, mcp_url=discovery.offered_resource())


@blueprint.post("/<int:authorization_id>/revoke")
def revoke(authorization_id: int) -> ResponseReturnValue:
    flash(
        f"Revoked {mcp_clients.revoke_own(current_host(), current_person(), authorization_id).client_name}."
    )
    return redirect(url_for(".index"))
