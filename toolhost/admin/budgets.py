"""Daily budgets for models."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Audit, Fields, audited
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.host import Toolhost
from toolhost.models.usage.budgets import Budget, BudgetLimits, BudgetSpec


def version(budget: Budget) -> str:
    return digest(_fields(budget))


def create(host: Toolhost, caller: Caller, spec: BudgetSpec) -> Budget:
    budgets = host.services.budgets
    with audited(host, caller) as audit:
        budget = budgets.add(spec)
        audit.change("budget.create", budget.label, {}, _fields(budget))
        return budget


def save(
    host: Toolhost, caller: Caller, budget_id: int, limits: BudgetLimits, *, base_version: str | None = None
) -> Budget:
    budgets = host.services.budgets
    with audited(host, caller) as audit:
        before = _as_seen(audit, budgets.get(budget_id), base_version)
        after = budgets.update(budget_id, limits)
        audit.change("budget.save", after.label, _fields(before), _fields(after))
        return after


def delete(host: Toolhost, caller: Caller, budget_id: int, *, base_version: str | None = None) -> Budget:
    budgets = host.services.budgets
    with audited(host, caller) as audit:
        budget = _as_seen(audit, budgets.get(budget_id), base_version)
        budgets.remove(budget_id)
        audit.change("budget.delete", budget.label, _fields(budget), {})
        return budget


def _as_seen(audit: Audit, budget: Budget, base_version: str | None) -> Budget:
    refuse_outdated(audit, "budget", budget.label, version(budget), base_version)
    return budget


def _fields(budget: Budget) -> Fields:
    return budget.model_dump(include=set(BudgetLimits.model_fields))
