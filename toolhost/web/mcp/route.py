"""MCP over Streamable HTTP."""

import json
import secrets

from flask import Response, g, request
from werkzeug.exceptions import MethodNotAllowed

from toolhost.personas.access import context_of
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.inputs import read_json_bytes
from toolhost.web.endpoints.resource import Resource
from toolhost.web.mcp import access
from toolhost.web.mcp.access import SESSION_HEADER

resource = Resource("MCP", scope="tools", url_prefix="", admit=access.admit_key_or_person)
resource.before_request(access.check_origin)
resource.after_request(access.finish_response)


@resource.operation("POST /mcp")
def serve_mcp() -> Response:
    """Answer one MCP message

    Streamable HTTP, with no state. It offers the tools that this key may run, or with an OAuth access token
    those of the person who allowed the client. With `?mode=code` it offers `search_tools` and `run_code` in
    their place.
    """
    from toolhost.web.mcp.cancellations import Cancellations
    from toolhost.web.mcp.exchange import Exchange
    from toolhost.web.mcp.server import ToolServer, mode_of

    host, mode = current_host(), mode_of(request.args.get("mode"))
    if person := g.get("person"):
        caller = access.caller_through_client(person)
        tools = ToolServer(host, caller, mode, lambda: context_of(host.services, person))
    else:
        caller = current_caller()
        tools = ToolServer(host, caller, mode)
    cancellations = Cancellations(host.services.database, caller, request.headers.get(SESSION_HEADER, ""))
    body = read_json_bytes()
    response = Exchange(tools, cancellations, access.revocation_check(), body).response()
    if response.status_code == 202:
        cancellations.note(body)
    elif _is_handshake(body):
        # Only a label for the client's cancellations. It is stored nowhere, and no request needs it.
        response.headers[SESSION_HEADER] = secrets.token_hex(16)
    return response


def _is_handshake(body: bytes) -> bool:
    if b'"initialize"' not in body:
        return False
    try:
        return bool(json.loads(body)["method"] == "initialize")
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


@resource.route("/mcp", methods=["GET", "DELETE"])
def refuse_other_methods() -> Response:
    """Flask's own 405 would lack the CORS headers, and a browser would report a failure."""
    raise MethodNotAllowed(["POST"], "There is no stream to listen to, and no session to end.")
