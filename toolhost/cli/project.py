"""toolhost init, pull, diff and push"""

from dataclasses import asdict
from pathlib import Path

import click

from toolhost.cli.findings import print_diff
from toolhost.cli.output import json_option, note, plain, print_json, say
from toolhost.cli.project_tests import print_checked
from toolhost.cli.sites import server_option, site_at
from toolhost.errors import InvalidError
from toolhost.project import requests, scaffold
from toolhost.project.folder import read_project
from toolhost.project.items import readable
from toolhost.project.messages import Plan, Pushed
from toolhost.project.pull import pull
from toolhost.text import counted

_folder_argument = click.argument(
    "root", metavar="[DIR]", default=".", type=click.Path(file_okay=False, path_type=Path)
)
_prune_option = click.option("--prune", is_flag=True, help="Delete from the site what the folder lacks.")


@click.command("init")
@_folder_argument
def init_command(root: Path) -> None:
    """Start a project in DIR, or renew the files that editors read in one."""
    made = scaffold.init(root)
    for path in made:
        say(f"Wrote {path}")
    say(f"Wrote the typings and schemas in {root / '.toolhost'}")
    if (example := root / "tools" / "greet") / "tool.yaml" in made:
        note(f"Try it:\n  toolhost run {example} -p name=ada\n  toolhost test {root}\n  toolhost push {root}")


@click.command("pull")
@_folder_argument
@click.option("--production-tests", is_flag=True, help="Also take tests made from production runs.")
@click.option("--force", is_flag=True, help="Take the site's version of what the folder changed or deleted.")
@server_option
@json_option
def pull_command(root: Path, production_tests: bool, force: bool, server: str | None, as_json: bool) -> None:
    """Write the site's tools, libraries, packages, personas and automations into DIR."""
    with site_at(server) as site:
        report = pull(site, root, production_tests=production_tests, force=force)
    if as_json:
        print_json(asdict(report))
        return
    remarks = dict.fromkeys(report.replaced, ", which the folder had changed too. See `git diff`.")
    remarks |= dict.fromkeys(report.restored, ", which the folder had deleted while the site changed it.")
    for verb, keys in (("Created", report.created), ("Updated", report.updated), ("Deleted", report.deleted)):
        for key in keys:
            say(f"{verb} {readable(key)}{'' if force else remarks.get(key, '')}")
    for key in report.kept:
        say(f"Kept {readable(key)}, which only the folder has changed.")
    for key in report.kept_deleted:
        say(f"Left out {readable(key)}, which the folder has deleted. --force brings it back.")
    if not (report.created or report.updated or report.deleted):
        say("Nothing to pull.")
    if report.production_tests:
        tests = counted(report.production_tests, "test")
        note(f"Left out {tests} from production runs, which hold people's data. See --production-tests.")


@click.command("diff")
@_folder_argument
@_prune_option
@click.option("--exit-code", is_flag=True, help="Exit with 1 if a push would change something.")
@server_option
@json_option
@click.pass_context
def diff_command(
    ctx: click.Context, root: Path, prune: bool, exit_code: bool, server: str | None, as_json: bool
) -> None:
    """Show what pushing DIR would change, and what the site lacks."""
    folder = read_project(root)
    with site_at(server) as site:
        plan = site.plan(requests.proposal_of(folder, site, prune=prune))
    if as_json:
        print_json(plan.model_dump(mode="json", exclude={"base", "unnoted"}))
    else:
        _print_plan(plan)
    ctx.exit(1 if exit_code and plan.changes else 0)


@click.command("push")
@_folder_argument
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@_prune_option
@click.option("--force", is_flag=True, help="Overwrite edits on the site that the folder has not pulled.")
@click.option("--allow-failures", is_flag=True, help="Store it even if tests fail.")
@server_option
@json_option
@click.pass_context
def push_command(
    ctx: click.Context,
    root: Path,
    yes: bool,
    prune: bool,
    force: bool,
    allow_failures: bool,
    server: str | None,
    as_json: bool,
) -> None:
    """Replay the tests, then store all of DIR's changes on the site, or none."""
    folder = read_project(root)
    with site_at(server) as site:
        proposal = requests.proposal_of(folder, site, prune=prune)
        plan, pushed = site.plan(proposal), Pushed(results=[], stored=True)
        if not as_json:
            _print_plan(plan)
        if plan.changes:
            plan.refuse_unless_possible(force=force)
            if not yes and (as_json or not _confirmed(f"Push to {server or 'the local site'}?")):
                raise InvalidError("Nothing was stored. To push without being asked, pass --yes.")
        if plan.changes or (plan.unnoted and not any(lack.stops_push for lack in plan.lacks)):
            pushed = site.push(
                requests.push_of(folder, proposal, plan, force=force, allow_failures=allow_failures)
            )
    if as_json:
        shown = plan.model_dump(mode="json", exclude={"base", "unnoted"}) | pushed.model_dump(mode="json")
        print_json({"status": "ok" if pushed.stored else "error", **shown})
    elif plan.changes:
        failures = [each for each in pushed.results if not each.passed]
        for failure in failures:
            print_checked(folder, failure)
        tests = f"{len(pushed.results) - len(failures)} passed, {len(failures)} failed"
        if pushed.stored:
            say(f"Pushed {counted(len(plan.changes), 'change')}. Tests: {tests}.")
        else:
            note(f"Error: Nothing was stored. Tests: {tests}.")
    ctx.exit(0 if pushed.stored else 1)


def _confirmed(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:
        say("")
        return False


def _print_plan(plan: Plan) -> None:
    gains = [f"{readable(change.key)} {gain}" for change in plan.changes for gain in change.gains]
    _print_section("Gains in rights:", gains, "yellow")
    conflicts = [f"{readable(change.key)} {change.conflict}" for change in plan.changes if change.conflict]
    _print_section("Edits that this folder has not pulled:", conflicts, "red")
    for change in plan.changes:
        click.secho(plain(f"{change.action.capitalize()} {readable(change.key)}"), bold=True)
        for field in change.fields:
            say(f"  {field.field}:")
            print_diff(field.diff, margin=4)
    if plan.changes:
        say("")
    _print_section("Only on the site, and kept without --prune:", [*map(readable, plan.only_on_site)], None)
    lacks = [f"{readable(lack.key)}: {lack.message}" for lack in plan.lacks]
    _print_section("The site still lacks:", lacks, "yellow")
    changes = counted(len(plan.changes), "change") if plan.changes else "No changes"
    say(f"{changes}, {plan.unchanged:,} unchanged.")


def _print_section(heading: str, lines: list[str], colour: str | None) -> None:
    if lines:
        click.secho(heading, bold=True, fg=colour)
        say("".join(f"  {line}\n" for line in lines))
