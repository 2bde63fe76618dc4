"""Who asks for a run, a turn or a change."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from toolhost.accounts.scopes import Scopes

CallerKind = Literal["key", "account", "user", "automation", "local"]
"""An API key, a panel account, a forum's user, an automation, or the CLI or Python on the server itself."""


class Caller(BaseModel):
    """Runs, conversations and the audit log store it, so that work which resumes keeps its limits."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: CallerKind
    id: str
    """Within its kind. It survives a rename."""
    name: str
    """For people to read."""
    scopes: Scopes

    @classmethod
    def local(cls, name: str) -> Self:
        """Whoever can open the data folder: `name` is "cli" or "python". See also `ApiKey` and `Admin`."""
        return cls(kind="local", id=name, name=name, scopes=Scopes(name_user=True, admin=True))

    @property
    def actor(self) -> str:
        """Its name as an author and in the audit log. Keys may share a name while one replaces the other."""
        return f"key {self.id} ({self.name})" if self.kind == "key" else self.name

    @property
    def reference(self) -> str:
        """Such as key:7."""
        return f"{self.kind}:{self.id}"
