"""`toolhost mcp`."""

import click

from toolhost.accounts.caller import Caller
from toolhost.accounts.scopes import ALL, TAG_PREFIX, Scopes
from toolhost.host import Toolhost


@click.command("mcp")
@click.option(
    "--tool", "tools", multiple=True, help="Offer this tool or tag:NAME; '*' is every ordinary one."
)
@click.option(
    "--mode", type=click.Choice(["direct", "code"]), help="With code, offer search_tools and run_code."
)
def mcp_command(tools: tuple[str, ...], mode: str | None) -> None:
    """Serve tools to an MCP client over stdin and stdout.

    Without --tool it offers every enabled tool that has no grant and needs no approval.
    """
    import anyio

    from toolhost.web.mcp.server import ToolServer, mode_of
    from toolhost.web.mcp.stdio import serve_stdio

    with Toolhost() as host:
        for tool_name in set(tools) - {ALL}:
            if not tool_name.startswith(TAG_PREFIX):
                host.tools.get(tool_name)
        caller = Caller(kind="local", id="mcp", name="toolhost mcp", scopes=Scopes(tools=tools or (ALL,)))
        anyio.run(serve_stdio, ToolServer(host, caller, mode_of(mode)))
