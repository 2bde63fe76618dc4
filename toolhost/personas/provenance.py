"""Where a model has a text from. It may hide something in one that it made up, or in its choice of one."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol
from urllib.parse import unquote

from toolhost.models.messages import Message
from toolhost.personas.turn_journal import TurnJournal
from toolhost.tools.code import RUN_CODE

_BEFORE = r"(?<![\w.@%-])"
# What may follow an address without being a part of it: a sentence's or Markdown's signs, or a fragment.
_AFTER = r"""(?=/?[.,;:!?*_~]{0,4}(?:[\s#"'`<>|\\)\]]|[^\x00-\x7f](?<!\w)|\Z))"""


class Sources(Protocol):
    def was_asked_for(self, text: str) -> bool:
        """The persona's prompt has it, or a message of the person who asks."""

    def was_told(self, text: str) -> bool:
        """It came from anywhere but the model."""


class Proposal(NamedTuple):
    """A call that has not run yet."""

    arguments: Mapping[str, Any]
    earlier: Sequence[Mapping[str, Any]]
    """The arguments of this turn's other calls of the tool, up to this one."""
    sources: Sources
    can_ask: bool


ApprovalRule = Callable[[Proposal], str | None]
"""Why a call needs the asker's approval, if it does. It refuses one by raising an ArgumentsError."""


def askers_messages(journal: TurnJournal) -> Iterator[Message]:
    """Without what others wrote: a topic's other posts, or the post that an automation hands over."""
    if journal.caller.kind == "automation":
        return
    context, question = journal.context, journal.current[0]
    is_on_forum = context.post_id is not None or context.message_id is not None
    for entry in (*journal.earlier, question):
        if entry.turn > 0:
            is_theirs = entry.author == question.author
        else:
            is_theirs = not is_on_forum or entry.message.text.startswith(f"{context.username}: ")
        if is_theirs and entry.message.role in ("user", "system"):
            yield entry.message


def was_given(text: str, messages: Iterable[Message]) -> bool:
    """Whole, since the length of a part could carry a message.

    A tool's result counts unless the model wrote each word of the text first, as tools echo their arguments.
    """
    whole, words = re.compile(_BEFORE + re.escape(text) + _AFTER), re.findall(r"[^\W_]+", _plain(text))
    model_wrote_it, tool_of = False, {}
    for message in messages:
        for call in message.tool_calls:
            tool_of[call.id], arguments = call.name, _plain(_unescaped(call.arguments))
            model_wrote_it |= all(word in arguments for word in words)
        is_source = message.role != "assistant"
        if message.role == "tool":
            # Code returns whatever the model likes.
            is_source = not model_wrote_it and tool_of.get(message.tool_call_id or "") != RUN_CODE
        if is_source and whole.search(message.text):
            return True
    return False


def _plain(text: str) -> str:
    return unquote(text).lower()


def _unescaped(arguments: str) -> str:
    try:
        return json.dumps(json.loads(arguments), ensure_ascii=False)
    except (ValueError, RecursionError):
        return arguments
