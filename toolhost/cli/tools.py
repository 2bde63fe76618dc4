"""toolhost list, delete, enable, disable, set"""

from collections.abc import Iterable
from functools import partial
from typing import Any, get_args

import click

from toolhost.accounts.caller import CLI
from toolhost.accounts.scopes import Grant
from toolhost.admin import tools
from toolhost.admin.access import ReachedTool
from toolhost.cli.output import json_option, print_json, print_list, print_table, say
from toolhost.db.paging import every_item
from toolhost.errors import NotFoundError
from toolhost.host import Toolhost
from toolhost.tools.signature import Approver
from toolhost.tools.spec import ADMIN_FIELDS, ToolLimits, ToolSpec
from toolhost.tools.store import ToolListing
from toolhost.vault.hosts import normal_hosts

_GRANT = click.Choice(get_args(Grant))
_OF_CALLS = ("requires_approval", "approver", "parallel_safe", "read_only")
_LIMIT = click.IntRange(min=0)


@click.command("list")
@click.argument("words", nargs=-1)
@json_option
def list_command(words: tuple[str, ...], as_json: bool) -> None:
    """List the tools, or those whose names, summary or description hold WORDS."""
    with Toolhost() as host:
        listed = list(every_item(partial(host.tools.list, search=" ".join(words))))
    print_list(
        listed,
        ("Tool", "Version", "State", "Summary"),
        lambda tool: (tool.tool_name, tool.version, _state(tool), tool.summary),
        empty="No tool matches." if words else "No tools yet. Add one with `toolhost import FILE`.",
        as_json=as_json,
    )


def _state(tool: ToolListing) -> str:
    state = "enabled" if tool.enabled else "disabled"
    if tool.held:
        state += ", held since its MCP server changed"
    return ", ".join([state, *needs_of(tool)])


def needs_of(tool: ToolListing | ReachedTool) -> list[str]:
    aliases = {"a connection": tool.unready_connections, "a secret": tool.unbound_aliases}
    return [f"needs {what} for {', '.join(names)}" for what, names in aliases.items() if names]


@click.command("delete")
@click.argument("tool_name", metavar="TOOL")
def delete_command(tool_name: str) -> None:
    """Delete a tool with its versions, documents and tests."""
    with Toolhost() as host:
        tools.delete(host, CLI, host.tools.get(tool_name).id)
    say(f"Deleted {tool_name}.")


@click.command("enable")
@click.argument("tool_name", metavar="TOOL")
def enable_command(tool_name: str) -> None:
    """Let a disabled tool run again."""
    _set_enabled(tool_name, True)


@click.command("disable")
@click.argument("tool_name", metavar="TOOL")
def disable_command(tool_name: str) -> None:
    """Stop a tool from running, and keep it."""
    _set_enabled(tool_name, False)


@click.command("set")
@click.argument("tool_name", metavar="TOOL")
@click.option("--grant", multiple=True, type=_GRANT, help="Give a grant.")
@click.option("--revoke", multiple=True, type=_GRANT, help="Take a grant away.")
@click.option("--allow-host", multiple=True, metavar="HOST", help="Add to the only hosts that it may reach.")
@click.option("--private-host", multiple=True, metavar="HOST", help="Open a private host to this tool.")
@click.option("--remove-host", multiple=True, metavar="HOST", help="Take a host off both lists.")
@click.option("--tag", multiple=True, help="Add a tag.")
@click.option("--untag", multiple=True, metavar="TAG", help="Take a tag off.")
@click.option("--use", multiple=True, metavar="TOOL", help="Let it call this tool.")
@click.option("--unuse", multiple=True, metavar="TOOL", help="No longer let it call this tool.")
@click.option("--cpu-ms", type=_LIMIT, help="CPU time for each entry point; 0 for the site's limit.")
@click.option("--heap-mb", type=_LIMIT, help="Heap; 0 for the site's limit.")
@click.option("--http-requests", type=_LIMIT, help="HTTP requests in a run; 0 for the site's limit.")
@click.option(
    "--approval/--no-approval", "requires_approval", default=None, help="Each call must be approved."
)
@click.option(
    "--approver", type=click.Choice(get_args(Approver)), help="Who approves each call. It implies --approval."
)
@click.option("--parallel-safe/--no-parallel-safe", default=None, help="Calls of one turn may overlap.")
@click.option("--read-only/--no-read-only", default=None, help="Tell MCP clients that it changes nothing.")
@json_option
def set_command(tool_name: str, as_json: bool, **options: Any) -> None:
    """Change what only an admin may set, and show it."""
    with Toolhost() as host:
        tool = tools.update(host, CLI, tool_name, lambda spec: _with_options(spec, options))
    settings = tool.spec.model_dump(mode="json", include={*ADMIN_FIELDS, "tags", "uses"})
    if as_json:
        print_json({"tool_name": tool_name, "version": tool.version, **settings})
        return
    limits = tool.spec.limits.applied_to(host.settings.limits)
    print_table(
        [tool_name, f"version {tool.version}"],
        [
            ["Grants", ", ".join(tool.spec.grants) or "none"],
            ["Allowed hosts", ", ".join(tool.spec.allowed_hosts) or "any public host"],
            ["Private hosts", ", ".join(tool.spec.private_hosts) or "none"],
            [
                "Limits",
                f"{limits.cpu_ms} ms of CPU, {limits.heap_mb} MB, {limits.http_requests} HTTP requests",
            ],
            ["Tags", ", ".join(tool.spec.tags) or "none"],
            ["Calls", ", ".join(tool.spec.uses) or "no other tool"],
            ["Needs approval", f"yes, the {tool.spec.approver}'s" if tool.spec.requires_approval else "no"],
            ["Parallel-safe", "yes" if tool.spec.parallel_safe else "no"],
            ["Read-only", "yes" if tool.spec.read_only else "no"],
        ],
    )


def _set_enabled(tool_name: str, enabled: bool) -> None:
    with Toolhost() as host:
        tools.set_enabled(host, CLI, host.tools.get(tool_name).id, enabled)
    say(f"{'Enabled' if enabled else 'Disabled'} {tool_name}.")


def _with_options(spec: ToolSpec, options: dict[str, Any]) -> ToolSpec:
    removed = normal_hosts(options["remove_host"])
    for host in removed:
        if host not in (*spec.allowed_hosts, *spec.private_hosts):
            raise NotFoundError(f"{spec.tool_name} does not list the host {host}.")
    limits = {name: options[name] or None for name in ToolLimits.model_fields if options[name] is not None}
    calls = {"requires_approval": True} if options["approver"] else {}
    calls |= {name: options[name] for name in _OF_CALLS if options[name] is not None}
    return spec.changed(
        grants=_edited(spec.grants, options["grant"], options["revoke"]),
        allowed_hosts=_edited(spec.allowed_hosts, options["allow_host"], removed),
        private_hosts=_edited(spec.private_hosts, options["private_host"], removed),
        tags=_edited(spec.tags, options["tag"], map(str.lower, options["untag"])),
        uses=_edited(spec.uses, options["use"], options["unuse"]),
        limits=dict(spec.limits) | limits,
        **({"approver": "admin"} if options["requires_approval"] is False else {}) | calls,
    )


def _edited(values: Iterable[str], added: Iterable[str], removed: Iterable[str]) -> list[str]:
    return list({*values, *added} - {*removed})
