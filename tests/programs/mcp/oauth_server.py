"""A FastMCP server behind its own OAuth provider, which registers clients and rotates refresh tokens."""

import sys

from fastmcp import FastMCP
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from fastmcp.server.dependencies import get_access_token
from mcp.server.auth.settings import ClientRegistrationOptions
from starlette.responses import JSONResponse

port = int(sys.argv[1])
provider = InMemoryOAuthProvider(
    base_url=f"http://127.0.0.1:{port}",
    client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=["orders"]),
    required_scopes=["orders"],
)
server = FastMCP("shop", auth=provider)


@server.tool(annotations={"readOnlyHint": True})
def add(a: int, b: int) -> int:
    """Adds."""
    return a + b


@server.tool
def echo_token() -> str:
    """Gives back what it was sent."""
    return f"You sent {get_access_token().token}"


@server.custom_route("/expire", methods=["POST"])
async def expire(_request):
    issued = list(provider.access_tokens)
    provider.access_tokens.clear()
    return JSONResponse(issued)


@server.custom_route("/revoke", methods=["POST"])
async def revoke(_request):
    provider.access_tokens.clear()
    provider.refresh_tokens.clear()
    return JSONResponse([])


server.run("http", host="127.0.0.1", port=port, show_banner=False, log_level="error")
