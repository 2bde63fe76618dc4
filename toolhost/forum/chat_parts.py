"""Cuts a text into chat messages that a site accepts."""

import re

MAX_LENGTH = 6000
"""Discourse's chat_maximum_message_length, a hidden setting."""
_FENCE = re.compile(r"^ {0,3}(`{3,10}|~{3,10})([^`\n]{0,30})$", re.MULTILINE)
_ROOM_FOR_FENCES = 60


def chat_parts(text: str) -> list[str]:
    """At the largest break that fits. A code block that is cut is closed, and opened again in the next."""
    if len(text) <= MAX_LENGTH:
        return [text]
    from semantic_text_splitter import MarkdownSplitter

    parts: list[str] = []
    opening: re.Match[str] | None = None
    for chunk in MarkdownSplitter(MAX_LENGTH - _ROOM_FOR_FENCES, trim=False).chunks(text):
        if not (chunk := chunk.strip("\n").rstrip()):
            continue
        part = f"{opening[0]}\n{chunk}" if opening else chunk
        for fence in _FENCE.finditer(chunk):
            if opening is None:
                opening = fence
            elif fence[1].startswith(opening[1]) and not fence[2].strip():
                opening = None
        parts.append(f"{part}\n{opening[1]}" if opening else part)
    return parts
