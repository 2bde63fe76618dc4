"""toolhost todo"""

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import imports
from toolhost.cli.output import json_option, note, print_json, print_table, say
from toolhost.host import Toolhost


@click.command("todo")
@click.option("--done", type=int, metavar="ID", help="Tick this item off.")
@json_option
def todo_command(done: int | None, as_json: bool) -> None:
    """List what imports left to do."""
    with Toolhost() as host:
        items = host.todo.all() if done is None else [imports.tick_off(host, CLI, done)]
    if as_json:
        print_json([item.model_dump() for item in items])
    elif done is not None:
        say(f"Ticked off: {items[0].message}")
    elif items:
        rows = [(item.id, f"{item.owner} {item.owner_name}", item.message) for item in items]
        print_table(["Id", "For", "To do"], rows)
    else:
        note("Imports left nothing to do.")
