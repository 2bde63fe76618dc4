from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from toolhost.accounts.caller import Caller
from toolhost.context import Context
from toolhost.models.messages import Message
from toolhost.models.usage.meter import Meter
from toolhost.personas.transcript import ChatSource
from toolhost.uploads.given import GivenFile

ToolProvider = Callable[[str, str], Iterable[object] | None]
"""Picks the tools for one turn, from the message and the conversation's id."""
Tools = Iterable[object] | ToolProvider | object
"""Names of stored or built-in tools and whatever `collect_tools` takes: one, several, or a provider."""


@dataclass(frozen=True)
class ChatOptions:
    source: ChatSource = "python"
    context: Context = field(default_factory=Context)
    conversation: str | None = None
    """The one to go on with. A caller that is no `owner` may also choose the id of a new one."""
    caller: Caller = field(kw_only=True)
    """A tool that it may not run is not offered to the model."""
    history: Sequence[Message] = ()
    """What was said before a new conversation began. Tool calls in it are left out."""
    files: Iterable[GivenFile] = ()
    """To attach to the message."""
    tools: Tools = ()
    """Beside the persona's own."""
    response_format: type | None = None
    """A Pydantic model or a dataclass, in place of the persona's own format."""
    can_ask: bool = True
    """False where nobody could approve a call. The model is then told that the tool did not run."""
    once: bool = False
    """For a job that may run again: if `conversation` exists, take its turn over and finish it."""
    parent: str | None = None
    """The conversation whose tool asks. Deleting that one deletes this one."""
    depth: int = 0
    deadline: float | None = None
    """On the clock of `time.monotonic`."""
    meter: Meter | None = None
    """Of the run that called `respondTo`."""

    @property
    def owner(self) -> str | None:
        """An owner reaches only the conversations that it began. Admins share those of the panel."""
        if self.source == "script":
            return None
        if self.source == "chat":
            return self.caller.reference
        return {"key": self.caller.reference, "member": self.caller.reference, "account": "panel"}.get(
            self.caller.kind
        )
