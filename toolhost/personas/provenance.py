"""Tells a text that a model was given from one that it made up, and may have hidden something in."""

import json
import re
from collections.abc import Iterable
from urllib.parse import unquote

from toolhost.models.messages import Message
from toolhost.tools.code import RUN_CODE

# Code returns whatever the model likes. A page can offer a link for each letter, and learn which is chosen.
_NO_SOURCES = (RUN_CODE, "web_browser")
_BEFORE = r"(?<![\w.@%-])"
# What may follow an address without being a part of it: a sentence's or Markdown's signs, or a fragment.
_AFTER = r"""(?=/?[.,;:!?*_~]{0,4}(?:[\s#"'`<>|\\)\]]|[^\x00-\x7f](?<!\w)|\Z))"""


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
            is_source = not model_wrote_it and tool_of.get(message.tool_call_id or "") not in _NO_SOURCES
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
