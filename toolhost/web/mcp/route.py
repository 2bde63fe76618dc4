"""MCP over Streamable HTTP."""

import json
import secrets
from wsgiref.types import WSGIEnvironment

from flask import Response, g, request
from werkzeug.datastructures import EnvironHeaders
from werkzeug.exceptions import MethodNotAllowed

from toolhost.host import Toolhost
from toolhost.web.current import current_host
from toolhost.web.endpoints.access import admitted_key, bearer_token, current_key
from toolhost.web.endpoints.inputs import read_json_bytes
from toolhost.web.endpoints.resource import Resource
from toolhost.web.endpoints.shortcuts import raise_failure_of_shortcut, small_body
from toolhost.web.mcp import access
from toolhost.web.mcp.access import SESSION_HEADER

_MODES = {"": None, "mode=direct": "direct", "mode=code": "code"}

resource = Resource("MCP", scope="tools", url_prefix="", admit=access.admit_key_or_person)
resource.before_request(raise_failure_of_shortcut)
resource.before_request(access.check_origin)
resource.after_request(access.finish_response)


@resource.operation("POST /mcp")
def serve_mcp() -> Response:
    """Answer one MCP message

    Streamable HTTP, with no state. It offers the tools that this key may run, or with an OAuth access token
    those of the person who allowed the client. With `?mode=code` it offers `search_tools` and `run_code` in
    their place.
    """
    admission = g.get("admission") or access.Admission.of_key(current_host().services, current_key())
    return _answer(current_host(), admission, request.args.get("mode"), request.environ, read_json_bytes())


def mcp_shortcut(host: Toolhost, environ: WSGIEnvironment) -> Response | None:
    """For a key, from a client that is no web page."""
    query = environ.get("QUERY_STRING", "")
    if environ["PATH_INFO"] != "/mcp" or query not in _MODES or "HTTP_ORIGIN" in environ:
        return None
    if access.is_access_token(token := bearer_token(environ)):
        return None
    admission = access.Admission.of_key(host.services, admitted_key(host.services, token, "tools"))
    return _answer(host, admission, _MODES[query], environ, small_body(environ))


def _answer(
    host: Toolhost, admission: access.Admission, mode: str | None, environ: WSGIEnvironment, body: bytes
) -> Response:
    from toolhost.web.mcp.cancellations import Cancellations
    from toolhost.web.mcp.post_handler import PostHandler
    from toolhost.web.mcp.server import ToolServer, mode_of

    headers = {name.lower(): value for name, value in EnvironHeaders(environ)}
    tools = ToolServer(host, admission.caller, mode_of(mode), admission.context)
    session = headers.get(SESSION_HEADER.lower(), "")
    cancellations = Cancellations(host.services.database, admission.caller, session)
    response = PostHandler(tools, cancellations, admission.is_revoked, headers, body).response()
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
