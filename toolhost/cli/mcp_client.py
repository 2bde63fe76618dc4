"""`toolhost client`."""

from functools import partial

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import mcp_clients
from toolhost.cli.output import json_option, print_list, say, time_of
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
    print_list(
        found,
        ("Id", "Client", "Redirects to", "Acts as", "Last used"),
        lambda one: (
            one.id,
            one.client_name,
            one.redirect_uri,
            f"{one.person_name} ({one.person})",
            time_of(one.last_used_at),
        ),
        empty="No MCP client is allowed.",
        as_json=as_json,
    )


@client_command.command("revoke")
@click.argument("authorization_id", metavar="ID", type=int)
@click.option("--for-everyone", is_flag=True, help="Also for all others who allowed the same client.")
def revoke(authorization_id: int, for_everyone: bool) -> None:
    """Revoke one, with all its tokens."""
    with Toolhost() as host:
        for each in mcp_clients.revoke(host, CLI, authorization_id, for_everyone=for_everyone):
            say(f"Revoked {each.client_name} for {each.person_name}.")
