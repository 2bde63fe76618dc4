import click

from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import budgets
from toolhost.cli.output import json_option, note, print_json, print_table, say
from toolhost.errors import NotFoundError
from toolhost.models.usage.budgets import SCOPES, Budget, BudgetLimits, BudgetSpec, Scope
from toolhost.models.usage.report import BREAKDOWNS, Amounts, UsageQuery
from toolhost.text import counted, dollars
from toolhost.validation import invalid_input

_scope = click.argument("scope", type=click.Choice(SCOPES, case_sensitive=False))
_subject = click.argument("subject", metavar="[NAME]", required=False)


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


@click.group("budget")
def budget_command() -> None:
    """Limit what the site, a persona, a key or a user may spend on models in a day."""


@budget_command.command("set")
@_scope
@_subject
@click.option("--tokens", metavar="N", help="Input and output together, or `none`.")
@click.option("--cost", metavar="DOLLARS", help="In US dollars, or `none`.")
def set_budget(scope: Scope, subject: str | None, **limits: str | None) -> None:
    """Set a daily budget. Without NAME it is for each one that has none of its own."""
    given = {name: None if v.lower() == "none" else v for name, v in limits.items() if v is not None}
    with Toolhost() as host, invalid_input("Budget"):
        if old := host.services.budgets.find(scope, subject):
            changed = BudgetLimits.model_validate({"tokens": old.tokens, "cost": old.cost, **given})
            budget = budgets.save(host, CLI, old.id, changed, base_version=budgets.version(old))
        else:
            spec = BudgetSpec.model_validate({"scope": scope, "subject": subject, **given})
            budget = budgets.create(host, CLI, spec)
        unpriced = host.services.models.without_a_price() if budget.cost is not None else []
    say(f"The daily budget for {budget.label} is {_limits(budget)}.")
    if unpriced:
        note(f"These models have no price, so only a budget in tokens limits them: {', '.join(unpriced)}.")


@budget_command.command("list")
@json_option
def list_budgets(as_json: bool) -> None:
    """List the budgets, with what has been spent today."""
    with Toolhost() as host:
        found = host.services.budgets.list()
    if as_json:
        print_json([budget.model_dump() for budget in found])
    elif found:
        rows = [
            (b.label, _limits(b), f"{b.tokens_today:,}", dollars(b.cost_today), "yes" * b.is_spent)
            for b in found
        ]
        print_table(("For", "Each day", "Tokens today", "Cost today", "Spent"), rows)
    else:
        note("There are no budgets. Set one with `toolhost budget set`.")


@budget_command.command("remove")
@_scope
@_subject
def remove(scope: Scope, subject: str | None) -> None:
    """Remove a budget."""
    with Toolhost() as host:
        if not (budget := host.services.budgets.find(scope, subject)):
            raise NotFoundError("There is no such budget. See `toolhost budget list`.")
        budgets.delete(host, CLI, budget.id)
    say(f"Removed the budget for {budget.label}.")


def _figures(amounts: Amounts) -> tuple[str, ...]:
    counts = (amounts.requests, amounts.input_tokens, amounts.output_tokens)
    return (*(f"{count:,}" for count in counts), dollars(amounts.cost))


def _limits(budget: Budget) -> str:
    tokens = [] if budget.tokens is None else [counted(budget.tokens, "token")]
    return " or ".join(tokens + ([] if budget.cost is None else [dollars(budget.cost)]))
