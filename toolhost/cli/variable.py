"""`toolhost var`."""

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import variables
from toolhost.cli.output import json_option, note, print_json, print_table, say
from toolhost.db.paging import every_item
from toolhost.host import Toolhost
from toolhost.text import clip


@click.group("var")
def var_command() -> None:
    """Keep plain values that differ between sites, for vars.get."""


@var_command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("value")
def set_variable(name: str, value: str) -> None:
    """Create a variable or change its value. A key or a password belongs in a secret."""
    with Toolhost() as host:
        variables.save(host, CLI, name, value)
    say(f"Saved the variable {name}.")


@var_command.command("show")
@click.argument("name")
def show(name: str) -> None:
    """Print a variable's value."""
    with Toolhost() as host:
        say(host.services.variables.value_of(name))


@var_command.command("list")
@json_option
def list_variables(as_json: bool) -> None:
    """List the variables with what reads them, and name those that are read but not set."""
    with Toolhost() as host:
        listed, awaited = list(every_item(host.services.variables.list)), host.services.variables.awaited()
    if as_json:
        print_json([variable.model_dump(mode="json") for variable in listed])
        return
    if listed:
        rows = [
            (each.name, clip(" ".join(each.value.split()), 80), ", ".join(each.used_by)) for each in listed
        ]
        print_table(["Name", "Value", "Used by"], rows)
    else:
        note("There are no variables. Add one with `toolhost var set NAME VALUE`.")
    for name, readers in awaited.items():
        note(f"{name} is not set, and is read by {', '.join(readers)}.")


@var_command.command("delete")
@click.argument("name")
@click.option("--force", is_flag=True, help="Even if a script reads it.")
def delete(name: str, force: bool) -> None:
    """Delete a variable that no script reads."""
    with Toolhost() as host:
        variables.delete(host, CLI, name, force=force)
    say(f"Deleted the variable {name}.")
