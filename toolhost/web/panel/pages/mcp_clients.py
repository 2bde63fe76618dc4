"""The MCP clients that people have allowed."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.admin import mcp_clients
from toolhost.text import counted
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.responses import done
from toolhost.web.mcp.oauth import discovery

blueprint = Blueprint("mcp_clients", __name__, url_prefix="/mcp-clients")


@blueprint.get("")
def index() -> str:
    page = current_host().services.authorizations.list(after=request.args.get("after"))
    return render_template("clients/index.html", page=page, mcp_url=discovery.offered_resource())


@blueprint.post("/<int:authorization_id>/revoke")
def revoke(authorization_id: int) -> ResponseReturnValue:
    for_everyone = "for_everyone" in request.form
    revoked = mcp_clients.revoke(
        current_host(), current_caller(), authorization_id, for_everyone=for_everyone
    )
    return done(f"Revoked {counted(len(revoked), 'authorization')} of {revoked[0].client_name}.")
