"""`toolhost budget`."""

import click

from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import budgets
from toolhost.cli.output import json_option, note, print_list, say
from toolhost.errors import NotFoundError
from toolhost.models.usage.budgets import SCOPES, Budget, BudgetLimits, BudgetSpec, Scope
from toolhost.text import counted, dollars
from toolhost.validation import invalid_input

_scope = click.argument("scope", type=click.Choice(SCOPES, case_sensitive=False))
_subject = click.argument("subject", metavar="[NAME]", required=False)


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
    print_list(
        found,
        ("For", "Each day", "Tokens today", "Cost today", "Spent"),
        lambda b: (b.label, _limits(b), f"{b.tokens_today:,}", dollars(b.cost_today), "yes" * b.is_spent),
        empty="There are no budgets. Set one with `toolhost budget set`.",
        as_json=as_json,
    )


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


def _limits(budget: Budget) -> str:
    tokens = [] if budget.tokens is None else [counted(budget.tokens, "token")]
    return " or ".join(tokens + ([] if budget.cost is None else [dollars(budget.cost)]))
