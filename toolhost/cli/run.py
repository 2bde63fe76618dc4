"""`toolhost run`. Most imports wait until the sandbox is starting, so that both happen at once."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from toolhost.accounts.scopes import Grant
from toolhost.cli.output import json_option, note, print_json, say
from toolhost.cli.sites import server_option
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
@click.option(
    "--secret",
    "secrets",
    metavar="ALIAS=NAME",
    multiple=True,
    callback=_pairs,
    help="For a file or a folder.",
)
@click.option(
    "--connection", "connections", metavar="ALIAS=NAME", multiple=True, callback=_pairs, help="Likewise."
)
@click.option(
    "--simulate-writes", is_flag=True, help="Likewise: do not write to the forum, storage or uploads."
)
@click.option("--save-test", "test_name", metavar="NAME", help="Keep this run as a test of the tool.")
@click.option("--watch", is_flag=True, help="Run again whenever one of its files changes.")
@server_option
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
    secrets: dict[str, str],
    connections: dict[str, str],
    simulate_writes: bool,
    test_name: str | None,
    watch: bool,
    server: str | None,
    as_json: bool,
) -> None:
    """Run a tool. TARGET is a stored tool_name, a tool's folder, a .js or .ts file, or an export file."""
    arguments, show = (params or {}) | pairs, _show_json if as_json else _show
    is_trial = secrets or connections or simulate_writes or watch
    if _is_path(target):
        path = Path(target)
        if is_trial or test_name is not None or server is not None or _is_in_project(path):
            from toolhost.cli.run_files import FileRun

            trial = FileRun(
                path,
                arguments,
                context,
                files,
                grants,
                secrets,
                connections,
                simulate_writes,
                test_name,
                show,
            )
            if watch:
                trial.watch(server)
            ctx.exit(0 if watch or trial.once(server) else 1)
    elif is_trial:
        raise click.UsageError(
            "--secret, --connection, --simulate-writes and --watch need a file or a folder."
        )
    elif server is not None:
        if files or grants or test_name is not None:
            raise click.UsageError("With --server, --file, --grant and --save-test need a tool's folder.")
        from toolhost.cli.run_files import run_on_server

        show(run := run_on_server(server, target, arguments, context))
        ctx.exit(1 if run.error else 0)

    fork_servers = ctx.with_resource(closing(ForkServers(precompile=False)))
    # V8 loads while the rest is imported.
    fork_servers.start(Limits().heap_mb)
    from toolhost.host import Toolhost

    with Toolhost(fork_servers=fork_servers) as host:
        tool = _find(host, target)
        if grants:
            tool = replace(tool, spec=tool.spec.changed(grants=(*tool.spec.grants, *grants)))
        run = host.run(
            tool, arguments, files=files, context=context, source="cli", test=test_name is not None
        )
        show(run)
        if test_name is not None:
            from toolhost.accounts.caller import CLI
            from toolhost.admin import saved_tests

            note(f"Saved the test {saved_tests.keep(host, CLI, tool, run.id, test_name).name}")
    ctx.exit(1 if run.error else 0)


def _is_path(target: str) -> bool:
    """A tool_name has no dot or slash, so the two kinds of target cannot be confused."""
    return "." in target or "/" in target


def _is_in_project(path: Path) -> bool:
    return path.is_dir() or (path.stem in ("script", "tool") and path.with_name("tool.yaml").exists())


def _find(host: Toolhost, target: str) -> Tool:
    if not _is_path(target):
        return host.tools.get(target)
    from toolhost.modules.program import TYPESCRIPT_SUFFIXES
    from toolhost.tools.script_file import read_tool

    tool = read_tool(path := Path(target))
    if path.suffix.lower() in TYPESCRIPT_SUFFIXES:
        host.modules.compiler.check_suffix(tool.spec.script, path.suffix)
    return tool


def _show_json(run: Run) -> None:
    print_json(run.model_dump(mode="json"))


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
