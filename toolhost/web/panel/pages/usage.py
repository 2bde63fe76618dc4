"""What model requests took, and the daily budgets."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from toolhost.admin import budgets
from toolhost.errors import InvalidError
from toolhost.models.usage.budgets import BudgetLimits, BudgetSpec
from toolhost.models.usage.report import BREAKDOWNS, UsageQuery
from toolhost.validation import invalid_input
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, filled_in
from toolhost.web.html.responses import done
from toolhost.web.panel.access import open_to_readers

blueprint = Blueprint("usage", __name__, url_prefix="/usage")


@blueprint.get("")
@open_to_readers
def index() -> str:
    services = current_host().services
    spent = [budget.label for budget in services.budgets.list() if budget.is_spent]
    try:
        with invalid_input("Filters"):
            query = UsageQuery.model_validate(filled_in(UsageQuery.model_fields))
    except InvalidError as mistake:
        return render_template("usage/index.html", mistake=mistake, spent=spent)
    only = {
        kind: next((line.name for line in services.usage.report(narrowed).lines), value)
        for kind in BREAKDOWNS[1:]
        if (value := getattr(query, kind)) and (narrowed := query.model_copy(update={"by": kind}))
    }
    report = services.usage.report(query)
    return render_template("usage/index.html", report=report, breakdowns=BREAKDOWNS, only=only, spent=spent)


@blueprint.get("/budgets")
@open_to_readers
def list_budgets() -> str:
    services = current_host().services
    found = services.budgets.list()
    unpriced = services.models.without_a_price() if any(one.cost is not None for one in found) else []
    return render_template("usage/budgets.html", budgets=found, version=budgets.version, unpriced=unpriced)


@blueprint.post("/budgets")
def create() -> ResponseReturnValue:
    spec = BudgetSpec.model_validate(filled_in(BudgetSpec.model_fields))
    return done(
        f"Set a budget for {budgets.create(current_host(), current_caller(), spec).label}.", ".list_budgets"
    )


@blueprint.post("/budgets/<int:budget_id>")
def save(budget_id: int) -> ResponseReturnValue:
    limits, seen = BudgetLimits.model_validate(filled_in(BudgetLimits.model_fields)), base_version()
    budget = budgets.save(current_host(), current_caller(), budget_id, limits, base_version=seen)
    return done(f"Saved the budget for {budget.label}.", ".list_budgets")


@blueprint.post("/budgets/<int:budget_id>/delete")
def delete(budget_id: int) -> ResponseReturnValue:
    budget = budgets.delete(current_host(), current_caller(), budget_id)
    return done(f"Removed the budget for {budget.label}.", ".list_budgets")
