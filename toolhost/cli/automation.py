"""`toolhost automation`."""

from typing import Any, get_args

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import automations
from toolhost.automations.events import EventTrigger
from toolhost.automations.spec import Automation, AutomationSpec, ReplyKind
from toolhost.cli.output import json_option, note, print_list, say
from toolhost.db.paging import every_item
from toolhost.errors import NotFoundError
from toolhost.host import Toolhost
from toolhost.tools.signature import read_arguments
from toolhost.validation import invalid_input


@click.group("automation")
def automation_command() -> None:
    """Run tools and personas on forum events and schedules."""


@automation_command.command("add")
@click.argument("name")
@click.option("--when", "trigger", required=True, type=click.Choice(["schedule", *get_args(EventTrigger)]))
@click.option("--tool", "tool_name", metavar="TOOL", help="Run this tool.")
@click.option("--params", metavar="JSON", help="The tool's arguments.")
@click.option("--persona", metavar="NAME", help="Hand the post to this persona.")
@click.option("--reply", type=click.Choice(get_args(ReplyKind)), help="What becomes of the persona's answer.")
@click.option("--category", "categories", multiple=True, metavar="NAME", help="Only for events there.")
@click.option("--cron", metavar="EXPRESSION", help="For a schedule.")
@click.option("--time-zone", default="UTC", show_default=True)
def add(params: str | None, **fields: Any) -> None:
    """Create an automation."""
    with invalid_input("Automation"):
        spec = AutomationSpec.model_validate({**fields, "params": read_arguments(params)})
    with Toolhost() as host:
        say(f"Created {automations.save(host, CLI, spec).spec.name}.")


@automation_command.command("list")
@json_option
def list_automations(as_json: bool) -> None:
    """List the automations, each with its last result."""
    with Toolhost() as host:
        listed = list(every_item(host.automations.store.list))
    print_list(
        listed,
        ("Name", "Enabled", "When", "Runs", "Last result"),
        _row,
        empty="There are no automations. Add one with `toolhost automation add`.",
        as_json=as_json,
    )


@automation_command.command("run")
@click.argument("name")
@click.option("--post", "post_id", type=click.IntRange(1, 2**31 - 1), help="As if this post had set it off.")
def run(name: str, post_id: int | None) -> None:
    """Run an automation now, even if it is off. What it writes is real."""
    with Toolhost() as host:
        firing = automations.run_now(host, CLI, _id_of(host, name), post_id=post_id)
    record = f"run {firing.run_id}" if firing.run_id else f"conversation {firing.conversation_id}"
    say(f"{name}: {firing.state}" + (f", in {record}." if firing.run_id or firing.conversation_id else "."))
    if firing.message:
        note(firing.message)
    if firing.state != "ok":
        raise SystemExit(1)


@automation_command.command("enable")
@click.argument("name")
def enable(name: str) -> None:
    """Turn an automation on."""
    _switch(name, enabled=True)


@automation_command.command("disable")
@click.argument("name")
def disable(name: str) -> None:
    """Turn an automation off."""
    _switch(name, enabled=False)


@automation_command.command("delete")
@click.argument("name")
def delete(name: str) -> None:
    """Delete an automation. Its tool or persona stays."""
    with Toolhost() as host:
        automations.delete(host, CLI, _id_of(host, name))
    say(f"Deleted {name}.")


def _switch(name: str, *, enabled: bool) -> None:
    with Toolhost() as host:
        automations.set_enabled(host, CLI, _id_of(host, name), enabled)
    say(f"{name} is {'on' if enabled else 'off'}.")


def _id_of(host: Toolhost, name: str) -> int:
    for automation in every_item(host.automations.store.list):
        if automation.spec.name == name:
            return automation.id
    raise NotFoundError(f"There is no automation {name!r}. See `toolhost automation list`.")


def _row(automation: Automation) -> tuple[str, ...]:
    spec, last = automation.spec, automation.last_firing
    enabled = "stopped" if automation.stopped else "yes" if spec.enabled else "no"
    action = spec.tool_name or f"persona {spec.persona}"
    return spec.name, enabled, spec.cron or spec.trigger, action, last.state if last else ""
