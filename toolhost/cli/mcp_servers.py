"""The commands under `toolhost connection` that are for MCP servers."""

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import mcp_servers
from toolhost.cli.output import json_option, note, print_json, print_table, say
from toolhost.host import Toolhost
from toolhost.text import clip
from toolhost.tools.from_mcp import visible


@click.command("tools")
@click.argument("name")
@json_option
def list_tools(name: str, as_json: bool) -> None:
    """Ask an MCP server for its tools."""
    with Toolhost() as host:
        tools = mcp_servers.refresh(host, CLI, name)
    if as_json:
        print_json([tool.model_dump(mode="json") for tool in tools])
        return
    rows = [
        (
            visible(tool.name),
            tool.status,
            tool.tool_name or "",
            "yes" if tool.definition.read_only else "no",
            visible(clip(" ".join(tool.definition.description.split()), 60)),
        )
        for tool in tools
    ]
    print_table(["Tool", "Status", "Here", "Read-only", "Description"], rows)
    if any(tool.status == "held" for tool in tools):
        note("To see and accept the change to a held tool: toolhost connection accept NAME TOOL")


@click.command("pick")
@click.argument("name")
@click.argument("tool_names", nargs=-1, metavar="TOOL...")
@click.option("--all", "everything", is_flag=True, help="Every tool that the server has now.")
def pick(name: str, tool_names: tuple[str, ...], everything: bool) -> None:
    """Add tools of an MCP server to this site's. `toolhost delete` takes one away again."""
    if bool(tool_names) == everything:
        raise click.UsageError("Name the server's tools, or give --all.")
    with Toolhost() as host:
        listed = [tool.name for tool in mcp_servers.refresh(host, CLI, name) if tool.status != "gone"]
        picked = mcp_servers.pick(host, CLI, name, dict.fromkeys(tool_names or listed))
    for tool in picked:
        say(f"Picked {tool.spec.tool_name}{', which needs approval' if tool.spec.requires_approval else ''}.")


@click.command("accept")
@click.argument("name")
@click.argument("tool_name", metavar="TOOL")
@click.option("--yes", is_flag=True, help="Do not ask.")
def accept(name: str, tool_name: str, yes: bool) -> None:
    """Show how an MCP server has changed a held tool, and accept that."""
    with Toolhost() as host:
        tools = mcp_servers.refresh(host, CLI, name)
        held = [tool for tool in tools if tool_name in (tool.name, tool.tool_name) and tool.status == "held"]
        if not held:
            raise click.ClickException(f"{name} has no held tool named {tool_name}.")
        for tool in held:
            say(f"{tool.tool_name}:\n{tool.diff}")
        if not yes:
            click.confirm("Accept this?", abort=True)
        accepted = mcp_servers.accept(host, CLI, name, {tool.name: tool.version for tool in held})
    for each in accepted:
        say(f"Saved {each.spec.tool_name} as version {each.version}.")


COMMANDS = (list_tools, pick, accept)
