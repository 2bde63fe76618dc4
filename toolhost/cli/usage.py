"""`toolhost usage`."""

import click

from toolhost import Toolhost
from toolhost.cli.output import json_option, note, print_json, print_table
from toolhost.models.usage.report import BREAKDOWNS, Amounts, UsageQuery
from toolhost.text import counted, dollars
from toolhost.validation import invalid_input


@click.command("usage")
@click.option("--by", type=click.Choice(BREAKDOWNS, case_sensitive=False), default="day", show_default=True)
@click.option("--since", metavar="YYYY-MM-DD", help="The first day, in UTC. Without it, 30 days are shown.")
@click.option("--until", metavar="YYYY-MM-DD", help="The last day. Today unless given.")
@click.option("--model", metavar="NAME", help="Only this model's usage.")
@click.option("--persona", metavar="ID", help="Only this persona's, by the id that `--by persona` shows.")
@click.option("--tool", metavar="ID", help="Only this tool's.")
@click.option("--key", metavar="ID", help="Only this key's.")
@click.option("--user", metavar="ID", help="Only this user's.")
@click.option("--limit", type=int, default=500, show_default=True, help="The most lines.")
@json_option
def usage_command(as_json: bool, **fields: object) -> None:
    """Show the tokens and cost of model requests."""
    with invalid_input("Usage"):
        query = UsageQuery.model_validate(fields)
    with Toolhost() as host:
        report = host.services.usage.report(query)
    if as_json:
        print_json(report.model_dump(mode="json"))
        return
    rows = [
        (line.name or "(none)", line.id if line.id != line.name else "", *_figures(line))
        for line in report.lines
    ]
    headings = (query.by.capitalize(), "Id", "Requests", "Input", "Output", "Cost")
    print_table(headings, [*rows, ("Total", "", *_figures(report.total))])
    if not report.is_complete:
        note("There are more lines. Raise --limit to see them.")
    if unpriced := report.total.unpriced:
        note(f"The cost leaves out {counted(unpriced, 'request')} to models that had no price.")


def _figures(amounts: Amounts) -> tuple[str, ...]:
    counts = (amounts.requests, amounts.input_tokens, amounts.output_tokens)
    return (*(f"{count:,}" for count in counts), dollars(amounts.cost))
