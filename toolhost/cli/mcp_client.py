"""`toolhost client`."""

from functools import partial

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import mcp_clients
from toolhost.cli.output import json_option, print_json, print_table, say
from toolhost.db.paging import every_item
from toolhost.host import Toolhost


@click.group("client")
def client_command() -> None:
    """See and revoke the MCP clients that people have allowed."""


@client_command.command("list")
@click.option("--person", metavar="member:ID", help="Only those of this member, or of account:ID.")
@json_option
def list_clients(person: str | None, as_json: bool) -> None:
    """List them, newest first."""
    with Toolhost() as host:
        found = list(every_item(partial(host.services.authorizations.list, person)))
    if as_json:
        print_json([each.model_dump(mode="json") for each in found])
        return
    print_table(
        ["Id", "Client", "Redirects to", "Acts as", "Last used"],
        [
            [
                each.id,
                each.client_name,
                each.redirect_uri,
                f"{each.person_name} ({each.person})",
                f"{each.last_used_at:%Y-%m-%d %H:%M}" if each.last_used_at else "never",
            ]
            for each in found
        ],
    )


@client_command.command("revoke")
@click.argument("authorization_id", metavar="ID", type=int)
@click.option("--for-everyone", is_flag=True, help="Also for all others who allowed the same client.")
def revoke(authorization_id: int, for_everyone: bool) -> None:
    """Revoke one, with all its tokens."""
    with Toolhost() as host:
        for each in mcp_clients.revoke(host, CLI, authorization_id, for_everyone=for_everyone):
            say(f"Revoked {each.client_name} for {each.person_name}.")
