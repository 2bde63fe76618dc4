"""Secrets. The log says that a value changed, and nothing about it."""

from collections.abc import Sequence

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import Fields, audited
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.admin.tools import audit_bindings
from toolhost.host import Toolhost
from toolhost.vault import key_rotation
from toolhost.vault.vault import Secret, ToolAlias


def version(secret: Secret) -> str:
    """The time of its last change stands for the value."""
    return digest(secret.model_dump(mode="json", include={"id", "hosts", "updated_at"}))


def save(
    host: Toolhost,
    caller: Caller,
    name: str,
    value: str | None,
    hosts: Sequence[str] | None = None,
    bind: Sequence[ToolAlias] = (),
    *,
    new: bool = False,
    base_version: str | None = None,
) -> Secret:
    """Creates or changes a secret and binds it. None keeps the value, or the hosts. `new` only creates."""
    vault = host.services.vault
    with audited(host, caller) as audit:
        before = vault.find(name.strip())
        refuse_outdated(audit, "secret", name.strip(), version(before) if before else "", base_version)
        bindings = {target.tool_id: host.tools.bindings(target.tool_id) for target in bind}
        secret = vault.set(name, value, hosts, bind, new=new)
        after = {**_fields(secret), **({"value": "(new, hidden)"} if value is not None else {})}
        audit.change("secret.set", secret.name, _fields(before) if before else {}, after)
        for tool in host.tools.get_many(bindings):
            audit_bindings(audit, tool.spec.tool_name, bindings[tool.id], host.tools.bindings(tool.id))
        return secret


def delete(host: Toolhost, caller: Caller, name: str, *, base_version: str | None = None) -> None:
    vault = host.services.vault
    with audited(host, caller) as audit:
        secret = vault.get(name)
        refuse_outdated(audit, "secret", secret.name, version(secret), base_version)
        vault.delete(name)
        audit.change("secret.delete", secret.name, _fields(secret), {})


def rotate_key(host: Toolhost, caller: Caller) -> int:
    """Re-encrypts and counts all values. The new keys are logged; later batches commit one by one."""
    services, cipher = host.services, host.services.cipher
    batches = key_rotation.rotate_key(services.database, cipher)
    with audited(host, caller) as audit:
        before, count = cipher.fingerprint(), next(batches, 0)
        audit.event("secret.rotate_key", "the secret key", f"From {before} to {cipher.fingerprint()}.")
    return count + sum(batches)


def _fields(secret: Secret) -> Fields:
    return {"value": "(hidden)", "hosts": [*secret.hosts]}
