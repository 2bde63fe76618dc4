"""toolhost openapi"""

from pathlib import Path
from typing import Any

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import imports
from toolhost.cli.output import json_option, print_json, print_table, say
from toolhost.host import Toolhost
from toolhost.tools.from_openapi import Api, ApiListing, Choices
from toolhost.tools.from_openapi.document import MAX_FILE_BYTES
from toolhost.tools.from_openapi.importer import by_alias
from toolhost.validation import invalid_input, read_up_to


@click.command("openapi")
@click.argument("file", type=click.Path(path_type=Path))
@click.argument("operations", metavar="[OPERATION]...", nargs=-1)
@click.option("--base-url", metavar="URL", help="In place of the file's. Its host is the allowed one.")
@click.option("--allow-private", is_flag=True, help="Let the tools reach that host on a private network.")
@click.option(
    "--auth",
    metavar="KIND",
    help="Add authentication, with the alias auth: bearer, basic, header:NAME or query:NAME.",
)
@click.option("--secret", "secrets", metavar="ALIAS:NAME", multiple=True, help="Bind a stored secret.")
@click.option(
    "--connection",
    "connections",
    metavar="ALIAS:NAME",
    multiple=True,
    help="Bind a connection. A new one is made from the file and the alias's secret.",
)
@click.option(
    "--client-id",
    "client_ids",
    metavar="ALIAS:ID",
    multiple=True,
    help="Make an OAuth 2 connection. The alias's secret is the client secret.",
)
@click.option("--prefix", default="", help="Goes before each tool's name.")
@click.option("--tag", "tags", multiple=True, help="Give each tool this tag.")
@click.option(
    "--approve-writes/--no-approve-writes", default=True, help="Tools for all but GET need approval."
)
@json_option
def openapi_command(file: Path, operations: tuple[str, ...], as_json: bool, **chosen: Any) -> None:
    """Make tools from operations of an OpenAPI file. Without any, list them."""
    api = Api(read_up_to(file, MAX_FILE_BYTES))
    if not operations:
        return print_json(api.listing().model_dump(mode="json")) if as_json else _print_listing(api.listing())
    for name in ("secrets", "connections", "client_ids"):
        chosen[name] = by_alias(chosen[name])
    with invalid_input("The options"):
        choices = Choices.model_validate({"operations": operations, **chosen})
    with Toolhost() as host:
        created = imports.import_openapi(host, CLI, api, choices)
    if as_json:
        return print_json([tool.model_dump(mode="json") for tool in created])
    for tool in created:
        say(f"Created tool {tool.tool_name}")
        for alias in tool.unbound_aliases:
            say(f"  - Bind a secret: toolhost secret set NAME --bind {tool.tool_name}:{alias}")
        if tool.connection:
            say(f"  - It uses the connection {tool.connection}.")
        for remark in tool.notes:
            say(f"  - {remark}")
    for command in dict.fromkeys(tool.connection_command for tool in created if tool.connection_command):
        say(f"Add their connection, with --bind TOOL:ALIAS for each tool: {command}")
    return None


def _print_listing(api: ApiListing) -> None:
    rows = [
        (one.tool_name, one.method, one.path, f"Not possible. {one.problem}" if one.problem else one.summary)
        for one in api.operations
    ]
    print_table(["Operation", "Method", "Path", "Summary"], rows)
    say(f"\nBase URL: {api.base_url or 'none, so give --base-url'}")
    for alias, hint in api.secret_aliases.items():
        say(f"Secret alias {alias}: {hint}")
    if not api.secret_aliases:
        say("The file declares no authentication. If the API needs some, give --auth.")
