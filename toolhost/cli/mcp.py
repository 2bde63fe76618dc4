"""`toolhost mcp`."""

import click

from toolhost.accounts.caller import Caller
from toolhost.accounts.scopes import ALL, Scopes
from toolhost.host import Toolhost


@click.command("mcp")
@click.option("--tool", "tools", multiple=True, help="Offer this tool; '*' is every ordinary one.")
def mcp_command(tools: tuple[str, ...]) -> None:
    """Serve tools to an MCP client over stdin and stdout.

    Without --tool it offers every enabled tool that has no grant and needs no approval.
    """
    import anyio

    from toolhost.web.mcp.server import ToolServer
    from toolhost.web.mcp.transports import serve_stdio

    with Toolhost() as host:
        for tool_name in set(tools) - {ALL}:
            host.tools.get(tool_name)
        caller = Caller(kind="local", id="mcp", name="toolhost mcp", scopes=Scopes(tools=tools or (ALL,)))
        anyio.run(serve_stdio, ToolServer(host, caller))
