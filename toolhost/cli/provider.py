"""`toolhost provider`."""

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import providers
from toolhost.cli.options import given, together, without_empty
from toolhost.cli.output import json_option, note, print_list, say
from toolhost.connections.sign_in.attempt import CALLBACK_PATH
from toolhost.connections.sign_in.providers import ProviderSpec
from toolhost.host import Toolhost
from toolhost.validation import invalid_input

_settings = together(
    click.option("--client-id", metavar="ID"),
    click.option(
        "--secret", metavar="NAME", help="The secret that holds the client's or the forum's secret."
    ),
    click.option("--scope", "scopes", multiple=True, help="In place of email, profile and groups."),
    click.option("--groups-claim", metavar="NAME", help="`groups` unless given. It may be a dotted path."),
    click.option("--private-host", "private_hosts", multiple=True, metavar="HOST", help="If it is on one."),
    click.option("--enabled/--disabled", default=None),
)


@click.group("provider")
def provider_command() -> None:
    """Manage the providers that people sign in through."""


@provider_command.command("add")
@click.argument("name")
@click.option("--kind", type=click.Choice(["oidc", "discourse"], case_sensitive=False), default="oidc")
@click.option("--issuer", metavar="URL", help="Of an OpenID provider, such as https://accounts.google.com.")
@_settings
def add(**fields: object) -> None:
    """Add an OpenID provider, or the connected Discourse site."""
    with Toolhost() as host, invalid_input("Provider"):
        provider = providers.create(host, CLI, ProviderSpec.model_validate(given(fields)))
        say(f"Added {provider.name}. It must allow the address {host.settings.public_url}{CALLBACK_PATH}")
    note("It admits nobody until a group says whom. See `toolhost group set --help`.")


@provider_command.command("set")
@click.argument("provider")
@click.option("--name", help="Rename it.")
@_settings
def set_provider(provider: str, **fields: object) -> None:
    """Change the settings that are given. An empty value goes back to the default."""
    with Toolhost() as host, invalid_input("Provider"):
        old = host.services.providers.get(provider)
        merged = {**old.model_dump(include=set(ProviderSpec.model_fields)), **given(fields)}
        spec = ProviderSpec.model_validate(without_empty(merged))
        saved = providers.save(host, CLI, old.id, spec, base_version=providers.version(old))
    say(f"Saved {saved.name}.")


@provider_command.command("list")
@json_option
def list_providers(as_json: bool) -> None:
    """List the providers."""
    with Toolhost() as host:
        listed = host.services.providers.list()
    print_list(
        listed,
        ("Name", "Kind", "Issuer", "In service"),
        lambda one: (one.name, one.kind, one.issuer, "yes" if one.in_service else "no"),
        empty="There are no providers. Add one with `toolhost provider add`.",
        as_json=as_json,
    )


@provider_command.command("test")
@click.argument("name")
def check(name: str) -> None:
    """Read an OpenID provider's description and keys."""
    with Toolhost() as host:
        say(providers.test(host, CLI, host.services.providers.get(name).id))


@provider_command.command("delete")
@click.argument("name")
def delete(name: str) -> None:
    """Delete a provider, with its identities and the rules that name it."""
    with Toolhost() as host:
        providers.delete(host, CLI, host.services.providers.get(name).id)
    say(f"Deleted {name}.")
