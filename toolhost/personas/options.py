from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from toolhost.context import Context
from toolhost.models.messages import Message
from toolhost.personas.transcript import ChatSource
from toolhost.tools.signature import ToolSignature

ToolProvider = Callable[[str, str], Iterable[object] | None]
"""Picks the tools for one turn, from the message and the conversation's id."""
Tools = Iterable[object] | ToolProvider | object
"""Names of stored or built-in tools and whatever `collect_tools` takes: one, several, or a provider."""


@dataclass(frozen=True)
class ChatOptions:
    source: ChatSource = "python"
    context: Context = field(default_factory=Context)
    conversation: str | None = None
    """The one to go on with. A caller with no `owner` may also choose the id of a new one."""
    owner: str | None = None
    """Such as an API key. It reaches only the conversations that it began."""
    history: Sequence[Message] = ()
    """What was said before a new conversation began. Tool calls in it are left out."""
    tools: Tools = ()
    """Beside the persona's own."""
    may_run: Callable[[ToolSignature], bool] | None = None
    """A tool that it refuses is not offered to the model. A stored tool comes as a ToolSpec."""
    can_ask: bool = True
    """False where nobody could approve a call. The model is then told that the tool did not run."""
    once: bool = False
    """For a job that may run again: if `conversation` exists, take its turn over and finish it."""
    depth: int = 0
    deadline: float | None = None
    """On the clock of `time.monotonic`."""
