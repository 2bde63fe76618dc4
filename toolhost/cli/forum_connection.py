"""Whether the connection to a Discourse site works, and what its webhook has delivered."""

from typing import get_args

import click

from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin.forum_check import check_forum
from toolhost.automations.deliveries import Outcome
from toolhost.cli.output import json_option, note, print_json, print_list, print_table


@click.command("check")
@click.option("--category", metavar="NAME", help="Also try writing, in a topic there that is then deleted.")
@json_option
def check_command(category: str | None, as_json: bool) -> None:
    """Try each route that toolhost relies on against the connected site. Exits with 1 if one differs."""
    with Toolhost() as host:
        result = check_forum(host, CLI, category)
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        rows = ((one.status, one.name, one.detail or "") for one in result.findings)
        print_table(("Result", "Check", "Detail"), rows)
        verdict = "Nothing differs" if result.ok else "The site differs"
        note(f"{verdict} from what toolhost expects. Requests to {result.url}: {result.requests}.")
    if not result.ok:
        raise SystemExit(1)


@click.command("deliveries")
@click.option("--outcome", type=click.Choice(get_args(Outcome)))
@click.option("--limit", type=click.IntRange(1, 1000), default=20, show_default=True)
@json_option
def deliveries_command(outcome: Outcome | None, limit: int, as_json: bool) -> None:
    """List the webhook's latest deliveries, with what the bot made of each."""
    with Toolhost() as host:
        deliveries = host.automations.deliveries.list(outcome=outcome, limit=limit).items
    print_list(
        deliveries,
        ("Time (UTC)", "Event", "By", "Outcome", "Detail"),
        lambda one: (
            f"{one.created_at:%Y-%m-%d %H:%M:%S}",
            one.subject or one.event,
            one.username or "",
            one.outcome,
            one.detail or "",
        ),
        empty="No deliveries. If you expected one, try `toolhost forum check`.",
        as_json=as_json,
    )
