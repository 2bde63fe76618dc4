"""Someone else's MCP server, on the official SDK, with as many tools as it is told."""

import sys

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

port, count = map(int, sys.argv[1:])
server = MCPServer("outside", log_level="ERROR")


async def add(a: int, b: int, currency: str = "EUR", rounded: bool = False, note: str | None = None) -> int:
    """Adds two amounts of money. Both are in the smallest unit of the currency, as is the sum."""
    return a + b


for number in range(count):
    server.add_tool(add, name=f"add_{number}", annotations=ToolAnnotations(read_only_hint=True))
server.run("streamable-http", port=port)
