"""Slugs and tags, spelt as Discourse spells them."""

import re
from collections.abc import Iterable


def slug_of(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower().replace("'", "")))


def topic_slug(title: str) -> str:
    return slug_of(title) or "topic"


def tag_names(tags: Iterable[str]) -> list[str]:
    cleaned = (
        re.sub(r"""[/?#\[\]@!$&'()*+,;=.%\\`^|{}"<>]""", "", "-".join(tag.lower().split())) for tag in tags
    )
    return list(dict.fromkeys(tag for tag in cleaned if tag))
