"""What model requests took, and the daily budgets."""

from toolhost.admin import budgets
from toolhost.db.paging import Page
from toolhost.models.usage.budgets import Budget, BudgetLimits, BudgetSpec
from toolhost.models.usage.report import UsageQuery, UsageReport
from toolhost.web.current import current_caller, current_host
from toolhost.web.endpoints.conditions import IF_MATCH, base_version, tagged
from toolhost.web.endpoints.resource import Resource

resource = Resource("Usage and budgets")


@resource.operation("GET /usage")
def get_usage(query: UsageQuery) -> UsageReport:
    """Read tokens and cost by day, model, persona, tool, key or user"""
    return current_host().services.usage.report(query)


@resource.operation("GET /budgets")
def list_budgets() -> Page[Budget]:
    """List the daily budgets, with what has been spent today"""
    return Page(items=current_host().services.budgets.list())


@resource.operation("POST /budgets", status=201)
def create_budget(body: BudgetSpec) -> Budget:
    """Set a daily budget for the site, a persona, a key or a user"""
    return budgets.create(current_host(), current_caller(), body)


@resource.operation("GET /budgets/<int:budget_id>")
def get_budget(budget_id: int) -> Budget:
    """Read a budget"""
    return tagged(current_host().services.budgets.get(budget_id), budgets.version)


@resource.operation("PUT /budgets/<int:budget_id>", headers=IF_MATCH)
def update_budget(budget_id: int, body: BudgetLimits) -> Budget:
    """Change a budget's limits"""
    saved = budgets.save(current_host(), current_caller(), budget_id, body, base_version=base_version())
    return tagged(saved, budgets.version)


@resource.operation("DELETE /budgets/<int:budget_id>", headers=IF_MATCH)
def delete_budget(budget_id: int) -> None:
    """Remove a budget"""
    budgets.delete(current_host(), current_caller(), budget_id, base_version=base_version())
