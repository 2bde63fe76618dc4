"""Variables. They are no secrets, so the log holds their values."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Fields, audited
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.errors import ConflictError
from toolhost.host import Toolhost
from toolhost.text import clip
from toolhost.variables import Variable


def version(variable: Variable) -> str:
    return digest({"id": variable.id, "value": variable.value})


def save(
    host: Toolhost,
    caller: Caller,
    name: str,
    value: str,
    *,
    new: bool = False,
    base_version: str | None = None,
) -> Variable:
    """Creates or changes a variable. `new` only creates."""
    variables = host.services.variables
    with audited(host, caller) as audit:
        before = variables.find(name)
        if before and new:
            raise ConflictError(f"There is already a variable named {name}.")
        refuse_outdated(audit, "variable", name, version(before) if before else "", base_version)
        after = variables.set(name, value)
        audit.change("variable.set", name, _fields(before) if before else {}, _fields(after))
        return after


def delete(
    host: Toolhost, caller: Caller, name: str, *, force: bool = False, base_version: str | None = None
) -> None:
    """Only `force` deletes one that a script reads, which may be able to do without it."""
    variables = host.services.variables
    with audited(host, caller) as audit:
        variable = variables.get(name)
        refuse_outdated(audit, "variable", name, version(variable), base_version)
        if variable.used_by and not force:
            readers = clip(", ".join(variable.used_by), 300)
            raise ConflictError(f"{name} is read by {readers}. Change that first, or delete it with force.")
        variables.delete(name)
        audit.change("variable.delete", name, _fields(variable), {})


def _fields(variable: Variable) -> Fields:
    return {"name": variable.name, "value": variable.value}
