"""The tools on an MCP server's page."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.admin import mcp_servers
from toolhost.errors import InvalidError, ToolhostError
from toolhost.text import counted
from toolhost.tools.from_mcp import readable, visible
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.responses import done

blueprint = Blueprint("mcp_servers", __name__, url_prefix="/connections/mcp")


@blueprint.post("/refresh")
def refresh() -> ResponseReturnValue:
    """A server that is down still shows what it last listed."""
    host, name, failure = current_host(), request.args["name"], None
    before = host.services.connection_store.get(name).spec
    try:
        mcp_servers.refresh(host, current_caller(), name)
    except ToolhostError as error:
        failure = str(error)
    if host.services.connection_store.get(name).spec != before:
        return done(
            "The server asks you to sign in, so OAuth is now on.", "panel.connections.edit", name=name
        )
    shown = {"tools": mcp_servers.tools_of(host, name), "readable": readable, "visible": visible}
    return render_template("connections/mcp_tools.html", name=name, failure=failure, **shown)


@blueprint.post("/pick")
def pick() -> ResponseReturnValue:
    name = request.args["name"]
    if not (seen := _seen()):
        raise InvalidError("Tick the tools to add.")
    picked = mcp_servers.pick(current_host(), current_caller(), name, seen)
    return done(f"Added {counted(len(picked), 'tool')}.", "panel.connections.edit", name=name)


@blueprint.post("/accept")
def accept() -> ResponseReturnValue:
    name = request.args["name"]
    accepted = mcp_servers.accept(current_host(), current_caller(), name, _seen())
    return done(
        f"Accepted the change to {', '.join(tool.spec.tool_name for tool in accepted)}.",
        "panel.connections.edit",
        name=name,
    )


def _seen() -> dict[str, str]:
    fields = (each.partition(":") for each in request.form.getlist("tool"))
    return {name: version for version, _, name in fields}
