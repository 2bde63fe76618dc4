"""`toolhost run`. Most imports wait until the sandbox is starting, so that both happen at once."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from toolhost.accounts.scopes import Grant
from toolhost.cli.output import json_option, note, print_json, say
from toolhost.limits import Limits
from toolhost.sandbox.forkservers import ForkServers
from toolhost.tools.types.scalars import parse_json

if TYPE_CHECKING:
    from toolhost.host import Toolhost
    from toolhost.tools.run import Run
    from toolhost.tools.spec import Tool


def _json_object(_ctx: click.Context, _option: click.Parameter, text: str | None) -> dict[str, object] | None:
    try:
        value = parse_json(text) if text else None
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON: {error}") from None
    if not isinstance(value, dict | None):
        raise click.BadParameter("it must be a JSON object.")
    return value


def _pairs(_ctx: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


@click.command("run")
@click.argument("target")
@click.option("--params", metavar="JSON", callback=_json_object, help="The arguments, as a JSON object.")
@click.option("-p", "pairs", metavar="NAME=VALUE", multiple=True, callback=_pairs, help="One argument.")
@click.option("--context", metavar="JSON", callback=_json_object, help="Who asks, and where.")
@click.option("--file", "files", metavar="PATH", multiple=True, help="A file for context.attachments.")
@click.option(
    "--grant", "grants", multiple=True, type=click.Choice(get_args(Grant)), help="For this run only."
)
@json_option
@click.pass_context
def run_command(
    ctx: click.Context,
    target: str,
    params: dict[str, object] | None,
    pairs: dict[str, str],
    context: dict[str, object] | None,
    files: tuple[str, ...],
    grants: tuple[Grant, ...],
    as_json: bool,
) -> None:
    """Run a tool. TARGET is a stored tool_name, a .js or .ts file, or an export file."""
    fork_servers = ctx.with_resource(closing(ForkServers()))
    # V8 loads while the rest is imported.
    fork_servers.start(Limits().heap_mb)
    from toolhost.host import Toolhost

    with Toolhost(fork_servers=fork_servers) as host:
        tool = _find(host, target)
        if grants:
            tool = replace(tool, spec=tool.spec.changed(grants=(*tool.spec.grants, *grants)))
        run = host.run(tool, (params or {}) | pairs, files=files, context=context, source="cli")
    if as_json:
        print_json(run.model_dump(mode="json"))
    else:
        _show(run)
    ctx.exit(1 if run.error else 0)


def _find(host: Toolhost, target: str) -> Tool:
    """A tool_name has no dot or slash, so the two kinds of target cannot be confused."""
    if "." not in target and "/" not in target:
        return host.tools.get(target)
    from toolhost.tools.script_file import read_tool

    return read_tool(Path(target))


def _show(run: Run) -> None:
    """Only the output goes to stdout, so it can be piped."""
    for line in run.logs:
        note(f"[{line.level}] {line.message}")
    if run.error:
        place = f" at {run.error.place}" if run.error.line else ""
        note(f"Error ({run.error.kind}){place}: {run.error.message}")
        return
    if isinstance(run.output, str):
        say(run.output)
    else:
        print_json(run.output)
    for label, text in (("details", run.details), ("custom raw", run.custom_raw)):
        if text:
            note(f"[{label}] {text}")
