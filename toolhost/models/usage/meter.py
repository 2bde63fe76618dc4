"""On whose account models are asked. A turn or a run has a meter, nested in that of what called it."""

from __future__ import annotations

from collections.abc import Callable
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from toolhost.accounts.caller import CallerIdentity
from toolhost.context import Context
from toolhost.models.messages import TokenUse
from toolhost.text import clip, storable

if TYPE_CHECKING:
    from toolhost.tracing import Span

MAX_NAME_LENGTH = 100


class Party(NamedTuple):
    """A persona, a tool, a key, a member or a user."""

    reference: str
    name: str

    @classmethod
    def of(cls, record_id: int | None, name: str) -> Party:
        """One that is not stored, such as a draft or a Python tool, goes by its name."""
        name = _bounded(name)
        return cls(f"name:{name}" if record_id is None else str(record_id), name)


class Meter:
    def __init__(self, caller: CallerIdentity | None = None, context: Context | None = None) -> None:
        self.key = Party(caller.id, caller.name) if caller and caller.kind == "key" else None
        self.member = Party(caller.id, _bounded(caller.name)) if caller and caller.kind == "member" else None
        self.users = _users(caller, context or Context()) if caller else ()
        """One user, by each reference that a budget may use."""
        self.personas: tuple[Party, ...] = ()
        """The outermost first. A request counts against the budget of each."""
        self.tool: Party | None = None
        self.span: Span | None = None
        """The parent of the spans under this meter, which follow the same path across threads."""
        self.usage = TokenUse()
        """Of every request under this meter, nested ones included."""
        self.listeners: list[Callable[[TokenUse], None]] = []
        self._lock = Lock()

    def nested(
        self, *, persona: Party | None = None, tool: Party | None = None, span: Span | None = None
    ) -> Meter:
        inner = Meter()
        inner.key, inner.users, inner.listeners = self.key, self.users, [self.add]
        inner.member = self.member
        inner.personas = (*self.personas, persona) if persona else self.personas
        inner.tool, inner.span = tool or self.tool, span or self.span
        return inner

    def add(self, use: TokenUse) -> None:
        with self._lock:
            self.usage += use
        for listener in self.listeners:
            listener(use)


def username_reference(username: str) -> str:
    return f"username:{_bounded(username).casefold()}"


def _users(caller: CallerIdentity, context: Context) -> tuple[Party, ...]:
    if caller.kind == "member":
        # They have a budget as a member, whoever they are on the forum.
        return ()
    if caller.kind == "account":
        # An admin who tries a tool as some user does not spend that user's budget.
        return (Party(caller.reference, caller.name),)
    if caller.kind == "automation":
        # Or a user could escape an automation that checks posts by spending their own budget.
        return ()
    username = caller.name if caller.kind == "user" else context.username
    user_id = caller.id if caller.kind == "user" else context.user_id
    references = [f"user:{user_id}"] if user_id is not None else []
    references += [username_reference(username)] if username else []
    return tuple(Party(reference, _bounded(username or reference)) for reference in references)


def _bounded(name: str) -> str:
    """It becomes part of a primary key."""
    return storable(clip(name, MAX_NAME_LENGTH))
