"""Values as people read them: the panel's Jinja filters."""

import json
import re
from datetime import UTC, datetime

from markupsafe import Markup, escape
from pydantic_core import to_jsonable_python

from toolhost.text import storable

MAX_SHOWN = 50_000
_JSON_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]++|\\.)*+"?)(?P<key>(?=:))?|(?P<literal>[-\w.+]+)|[^"\w-]+')
_AGES = ((86_400, "d"), (3600, "h"), (60, "min"))


def duration(ms: float) -> str:
    if ms >= 1000:
        return f"{ms / 1000:,.2f}".rstrip("0").rstrip(".") + " s"
    return f"{ms:.0f} ms" if ms >= 10 else f"{ms:.1f} ms"


def size(count: float) -> str:
    for unit, name in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if count >= unit:
            return f"{round(count / unit, 1 if count < 100 * unit else 0):g} {name}"
    return f"{count:.0f} B"


def number(value: float) -> str:
    return f"{value:,}"


def ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    if abs(seconds) > 30 * 86_400:
        return f"{moment.day} {moment:%b %Y}"
    for unit, name in _AGES:
        if amount := int(abs(seconds) / unit):
            return f"{amount} {name} ago" if seconds > 0 else f"in {amount} {name}"
    return "just now" if seconds > -1 else "in a moment"


def shortened(text: str, limit: int = MAX_SHOWN) -> str:
    rest = f"\n… {len(text) - limit:,} more characters" if len(text) > limit else ""
    return storable(text[:limit]) + rest


def pretty_json(value: object) -> str:
    return storable(json.dumps(value, indent=2, ensure_ascii=False, default=to_jsonable_python))


def coloured_json(value: object, limit: int = MAX_SHOWN) -> Markup:
    text = pretty_json(value)
    return Markup(_JSON_TOKEN.sub(_coloured, text[:limit])) + shortened(text, limit)[limit:]


def _coloured(token: re.Match[str]) -> str:
    text = str(escape(token[0]))
    return f'<span class="json-{token.lastgroup}">{text}</span>' if token.lastgroup else text
