"""Messages as they are stored. An image stands apart, where the requests that repeat it find it too."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy.orm import Session

from toolhost.db.chunks import LONG_BASE64, load_texts, store_text
from toolhost.db.conversations import MessageRow
from toolhost.models.messages import Message
from toolhost.personas.transcript import Entry
from toolhost.text import storable


def message_row(
    session: Session, conversation_key: int, turn: int, message: Message, author: str | None = None
) -> MessageRow:
    stored = as_stored(message)
    for image in _images(stored):
        if len(image["base64"]) >= LONG_BASE64:
            image["chunk"] = store_text(session, conversation_key, image.pop("base64")).hex()
    return MessageRow(
        conversation_id=conversation_key,
        turn=turn,
        message=stored,
        text_folded=message.text.casefold(),
        author=author,
        author_folded=author and author.casefold(),
        interrupted=False,
        tool_uses=[],
        attachments=[],
    )


def entries_of(session: Session, rows: Sequence[MessageRow]) -> list[Entry]:
    """`rows` are of one conversation."""
    apart = image_chunks(row.message for row in rows)
    images = load_texts(session, rows[0].conversation_id, apart) if apart else {}

    def whole(part: Any) -> Any:
        is_apart = isinstance(part, dict) and "chunk" in part
        return {**part, "base64": images[bytes.fromhex(part["chunk"])]} if is_apart else part

    def entry(row: MessageRow) -> Entry:
        fields = {name: getattr(row, name) for name in Entry.model_fields}
        if isinstance(content := row.message.get("content"), list):
            fields["message"] = {**row.message, "content": [whole(part) for part in content]}
        return Entry.model_validate(fields, from_attributes=True)

    return [entry(row) for row in rows]


def image_chunks(messages: Iterable[dict[str, Any]]) -> set[bytes]:
    return {bytes.fromhex(image["chunk"]) for one in messages for image in _images(one) if "chunk" in image}


def as_stored(value: BaseModel) -> Any:
    """As JSON that reads back, whatever text a user or a model put in."""
    text = json.dumps(value.model_dump(exclude_defaults=True), ensure_ascii=False, default=str)
    return json.loads(storable(text))


def _images(message: dict[str, Any]) -> Iterator[dict[str, str]]:
    content = message.get("content")
    return (part for part in content if isinstance(part, dict)) if isinstance(content, list) else iter(())
