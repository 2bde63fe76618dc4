"""Who asks for a run, a turn or a change."""

from functools import cached_property
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from toolhost.accounts.scopes import Scopes, ScriptTool
from toolhost.context import Context

CallerKind = Literal["key", "account", "member", "user", "automation", "local"]
"""An API key, a panel account, a member, a forum's user, an automation, or the server's CLI or Python."""


class CallerIdentity(BaseModel):
    """Who called, which is all that the record of a run needs."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: CallerKind
    id: str = Field(description="Within its kind. It survives a rename.")
    name: str = Field(description="For people to read.")

    @property
    def actor(self) -> str:
        """Its name as an author and in the audit log. Keys may share a name, and so may members."""
        return f"{self.kind} {self.id} ({self.name})" if self.kind in ("key", "member") else self.name

    @property
    def reference(self) -> str:
        """Such as key:7."""
        return f"{self.kind}:{self.id}"


class Caller(CallerIdentity):
    """Who calls, and what they may do. A conversation stores it, so a turn that resumes keeps its limits."""

    scopes: Scopes
    with_approval: tuple[str, ...] = ()
    """Tools that a member's groups name and that need approval, so that only a persona may run them."""
    trusted: bool = False
    """A persona may use all of its tools for this caller, also those with a grant or with approval."""
    stands_for: str | None = None
    """The reference of the key that this one replaces, under which tools keep its data."""

    @classmethod
    def local(cls, name: str) -> Self:
        """Whoever can open the data folder: `name` is "cli" or "python". See also `ApiKey` and `Admin`."""
        return cls(kind="local", id=name, name=name, scopes=Scopes(name_user=True, admin=True), trusted=True)

    @classmethod
    def of_forum(cls, kind: Literal["user", "automation"], number: int, name: str) -> Self:
        """An admin has chosen what it reaches, by a persona's groups or in the automation."""
        return cls(kind=kind, id=str(number), name=name, scopes=Scopes(tools=(), personas=()), trusted=True)

    @cached_property
    def identity(self) -> CallerIdentity:
        return CallerIdentity(kind=self.kind, id=self.id, name=self.name)

    def on_behalf_of(self, context: Context) -> str:
        """A script's `context.caller`: the user, if the context names one, and else this caller."""
        if context.user_id is not None:
            return f"user:{context.user_id}"
        if context.username:
            return f"username:{context.username.casefold()}"
        return "local" if self.kind == "local" else self.stands_for or self.reference

    def persona_may_run(self, tool: ScriptTool) -> bool:
        if self.kind == "member" and tool.requires_approval:
            return not tool.grants or tool.tool_name in self.with_approval
        return self.trusted or self.scopes.persona_may_run(tool)


PYTHON = Caller.local("python")
CLI = Caller.local("cli")
