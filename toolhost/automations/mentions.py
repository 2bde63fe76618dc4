"""Whether a text speaks to the bot, and to which of its personas."""

import html
import re
from collections.abc import Iterable

import nh3

from toolhost.forum.markup import MAX_TEXT_LENGTH, cook
from toolhost.personas.spec import Persona

_NOT_SPOKEN = {"a", "blockquote", "code", "pre"}
# Discourse's own quotes and code blocks, which Markdown leaves as text.
_BBCODE = re.compile(r"\[(/?)(?:quote|code|chat)(?:[= ][^\[\]\n]*)?\]", re.IGNORECASE)


def mentions(raw: str, username: str) -> bool:
    """Not inside code, a quote or a link."""
    return bool(mentioned(raw, [username]))


def mentioned(raw: str, usernames: Iterable[str]) -> tuple[str, ...]:
    """Those that the text mentions, in its order."""
    written = [name for name in usernames if f"@{name}".lower() in raw.lower()]
    spoken = _spoken(raw) if written else ""
    starts = {name: found.start() for name in written if (found := _mention(name).search(spoken))}
    return tuple(sorted(starts, key=starts.__getitem__))


def named_persona(raw: str, username: str, personas: Iterable[Persona]) -> Persona | None:
    """The one whose name and a colon begin the text or follow the mention, as in `@bot Billing: hello`."""
    openings = [part.lstrip(" ,\n").casefold() for part in _mention(username).split(_spoken(raw), maxsplit=1)]
    named = (one for one in personas if any(part.startswith(f"{one.name.casefold()}:") for part in openings))
    return next(named, None)


def _mention(username: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w@/])@{re.escape(username)}(?![.-]?\w)", re.IGNORECASE)


def _spoken(raw: str) -> str:
    text = nh3.clean(cook(raw[:MAX_TEXT_LENGTH]), tags=set(), attributes={}, clean_content_tags=_NOT_SPOKEN)
    first, *rest = _BBCODE.split(html.unescape(text))
    outside, depth = [first], 0
    for closes, following in zip(rest[::2], rest[1::2], strict=True):
        depth = max(0, depth - 1) if closes else depth + 1
        if depth == 0:
            outside.append(following)
    return "\n".join(outside)
