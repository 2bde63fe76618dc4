"""Markdown takes `List<String>` for a word and an HTML tag, and the sanitiser then drops the tag."""

import re

import nh3

from toolhost.forum.markup import cook

# Not one that is escaped, nor the address of a link.
_TAG = re.compile(r"(?<!\\)(?<!\]\()<(?:/?(?P<name>[A-Za-z][A-Za-z0-9-]*)(?=[\s/>]|\Z)|(?=[!?]))")
_CLOSING = re.compile(r"</([a-z][a-z0-9]*)\s*>")
_VOID = {"br", "hr", "img"}
# Characters for private use, which mean nothing to Markdown or to the sanitiser.
_MARK = re.compile("\ue000([0-9]+)\ue001")
_CODE = re.compile(r"<(code|pre)[ >].*?</\1>", re.DOTALL)


def escape_unknown_tags(text: str) -> str:
    """Escapes the `<` of each tag that would be dropped. Code, links and real HTML stay as they are."""
    real = _VOID | (set(_CLOSING.findall(text)) & nh3.ALLOWED_TAGS)
    stray = {tag.start() for tag in _TAG.finditer(text) if tag["name"] not in real}
    if not stray:
        return text
    # The parser does not say where in the text its code is, so it is given marks to find there.
    cooked = cook(_TAG.sub(lambda tag: f"\ue000{tag.start()}\ue001{tag[0][1:]}", text))
    stray &= {int(position) for position in _MARK.findall(_CODE.sub("", cooked))}
    return _TAG.sub(lambda tag: f"&lt;{tag[0][1:]}" if tag.start() in stray else tag[0], text)
