"""The two ways to reach a ToolServer."""

import logging
import sys
from typing import Any

from a2wsgi import ASGIMiddleware
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from toolhost.web.mcp.server import ToolServer

SERVER = "toolhost.mcp_server"
"""The key in the WSGI environment that holds the ToolServer for a request's API key."""

# The SDK would log the start and the end of each request's manager.
logging.getLogger("mcp").setLevel(logging.WARNING)


async def serve_stdio(tools: ToolServer) -> None:
    server = tools.protocol_server()
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _serve_request(scope: Any, receive: Any, send: Any) -> None:
    """Nothing outlives the request, so any node can answer the next one."""
    server = scope["wsgi_environ"][SERVER].protocol_server()
    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=sys.maxsize
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)


http_app = ASGIMiddleware(_serve_request)
