"""toolhost import, toolhost export"""

import textwrap
from functools import partial
from pathlib import Path
from typing import get_args

import click

from toolhost.accounts.caller import CLI
from toolhost.accounts.scopes import Grant
from toolhost.admin import forum_import, imports
from toolhost.cli.findings import print_findings, showing_breaks
from toolhost.cli.output import json_option, note, print_json, say
from toolhost.host import Toolhost
from toolhost.text import counted
from toolhost.tools.import_export.classic import reasons_in
from toolhost.tools.import_export.files import read_export
from toolhost.tools.import_export.report import Imported, ImportReport

_DONE = {"created": "Created", "updated": "Updated", "unchanged": "Unchanged:"}
_PREVIEWED = {
    "created": "Would create",
    "updated": "Would update",
    "unchanged": "Unchanged:",
    "clash": "Needs --force to update",
}


@click.command("import")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--from-forum", is_flag=True, help="Take the connected site's tools and agents, in place of files."
)
@click.option(
    "--skip", multiple=True, metavar="NAME", help="With --from-forum: leave this tool or agent out."
)
@click.option("--force", is_flag=True, help="Save as a new version what is stored and differs.")
@click.option("--allow-failures", is_flag=True, help="With --force: even if that breaks saved tests.")
@click.option(
    "--grant", "grants", multiple=True, type=click.Choice(get_args(Grant)), help="Give the tools this grant."
)
@click.option("--preview", is_flag=True, help="Say what would happen, and change nothing.")
@json_option
def import_command(
    files: tuple[Path, ...],
    from_forum: bool,
    skip: tuple[str, ...],
    force: bool,
    allow_failures: bool,
    grants: tuple[Grant, ...],
    preview: bool,
    as_json: bool,
) -> None:
    """Import tools and personas from export files, or from the connected site: all of them, or none."""
    if bool(files) == from_forum:
        raise click.UsageError("Give either FILE... or --from-forum.")
    if skip and not from_forum:
        raise click.UsageError("--skip goes with --from-forum.")
    with Toolhost() as host, showing_breaks(as_json):
        if from_forum:
            run = partial(forum_import.import_from_forum, host, CLI, skip=skip)
        else:
            run = partial(imports.import_exports, host, CLI, [read_export(file) for file in files])
        report = run(force=force, grants=grants, preview=preview, allow_failures=allow_failures)
    if as_json:
        print_json(report.model_dump(mode="json"))
    else:
        _print_report(report)


@click.command("export")
@click.argument("name")
def export_command(name: str) -> None:
    """Print a tool or a persona as a file that Discourse can import too."""
    with Toolhost() as host:
        document = host.export(name)
    print_json(document)
    for reason in reasons_in(document):
        note(reason)


def _print_report(report: ImportReport) -> None:
    for item in report.items:
        say(_headline(item, _PREVIEWED if report.preview else _DONE))
        for change in item.changes:
            say(f"  {change.field}:\n{textwrap.indent(change.diff, '    ')}")
        for todo in item.todo:
            say(f"  - {todo.message}")
        for verdict in item.broken:
            say(f"FAIL  {item.name}: {verdict.test.name}")
            print_findings(verdict)
        if item.tests:
            say(
                f"  Replayed {counted(item.tests, 'test')}. This version breaks {len(item.broken) or 'none'}."
            )


def _headline(item: Imported, verbs: dict[str, str]) -> str:
    return f"{verbs[item.outcome]} {item.kind} {item.name} (version {item.version})"
