"""A change and its entry in the audit log are stored together, or neither is."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from toolhost.accounts.audit_log import AuditLog, differences
from toolhost.accounts.caller import Caller
from toolhost.accounts.people import Person
from toolhost.errors import DeniedError, ToolhostError
from toolhost.host import Toolhost

Fields = Mapping[str, object]
"""A record as the log may show it: JSON values, and nothing secret."""


@dataclass(frozen=True)
class Audit:
    log: AuditLog
    caller: Caller

    def event(self, action: str, subject: str, note: str = "") -> None:
        """`action` is <kind>.<verb>, such as automation.run; `subject` is the record's name."""
        self.log.record(self.caller.actor, action, subject, caller=self.caller.reference, note=note)

    def change(self, action: str, subject: str, before: Fields, after: Fields, note: str = "") -> None:
        """Logs the fields that differ, or nothing if none does. A record that does not exist is `{}`."""
        if changes := differences(before, after):
            actor, caller = self.caller.actor, self.caller.reference
            self.log.record(actor, action, subject, caller=caller, changes=changes, note=note)


@contextmanager
def audited(host: Toolhost, caller: Caller, *, deferred: bool = False) -> Iterator[Audit]:
    """The transaction of one action, which the stores join. Other actions wait for it, so keep it short.

    Slow work goes before the block. Where a store does that work itself before it writes, `deferred`
    begins the transaction at that write; what the block read earlier may then be out of date.
    """
    require_admin(caller)
    with host.services.database.transaction(deferred=deferred):
        yield Audit(host.services.audit_log, caller)


@contextmanager
def auditing_failure(host: Toolhost, caller: Caller, action: str, subject: str) -> Iterator[None]:
    """For an attempt whose failure is worth an entry, such as a test of a connection."""
    require_admin(caller)
    try:
        yield
    except ToolhostError as error:
        with audited(host, caller) as audit:
            audit.event(action, subject, str(error))
        raise


def require_admin(caller: Caller) -> None:
    if not caller.scopes.admin:
        raise DeniedError(f"Only an admin may do that, and {caller.actor} is not one.")


@contextmanager
def audited_for_self(host: Toolhost, person: Person, *, deferred: bool = False) -> Iterator[Audit]:
    """As `audited`, for what people do to records of their own."""
    with host.services.database.transaction(deferred=deferred):
        yield Audit(host.services.audit_log, person.caller)
