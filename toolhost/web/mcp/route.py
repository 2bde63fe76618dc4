"""MCP over Streamable HTTP."""

from io import BytesIO

from flask import Response, request

from toolhost.web.current import current_host
from toolhost.web.endpoints.access import current_key
from toolhost.web.endpoints.inputs import read_json_bytes
from toolhost.web.endpoints.resource import Resource

resource = Resource("MCP", scope="tools", url_prefix="")


@resource.operation("POST /mcp")
def serve_mcp() -> Response:
    """Answer one MCP message

    Streamable HTTP, with no session. It offers the tools that this key may run. With `?mode=code` it offers
    `search_tools` and `run_code` in their place.
    """
    from toolhost.web.mcp.server import ToolServer, mode_of
    from toolhost.web.mcp.transports import SERVER, http_app

    # Read here, because the bridge to ASGI knows neither our size limit nor chunked bodies.
    body = read_json_bytes()
    environ = request.environ | {
        "wsgi.input": BytesIO(body),
        "CONTENT_LENGTH": str(len(body)),
        SERVER: ToolServer(current_host(), current_key().caller, mode_of(request.args.get("mode"))),
    }
    return Response.from_app(http_app, environ, buffered=True)  # type: ignore[arg-type, return-value]
