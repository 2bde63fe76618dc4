"""Messages as they are stored. An image stands apart, where the requests that repeat it find it too."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy.orm import Session

from toolhost.db.chunks import LONG_BASE64, load_texts
from toolhost.db.conversations import MessageRow
from toolhost.models.messages import Message
from toolhost.personas.transcript import Entry
from toolhost.text import storable


def message_columns(message: Message, store_image: Callable[[str], bytes] | None = None) -> dict[str, Any]:
    stored = as_stored(message)
    for image in _images(stored):
        if store_image and len(image["base64"]) >= LONG_BASE64:
            image["chunk"] = store_image(image.pop("base64")).hex()
    return {"message": stored, "text_folded": message.text.casefold()}


def entries_of(session: Session, scope: int, rows: Sequence[MessageRow]) -> list[Entry]:
    images = load_texts(session, scope, set(image_chunks(row.message for row in rows)))

    def whole(part: Any) -> Any:
        is_apart = isinstance(part, dict) and "chunk" in part
        return {**part, "base64": images[bytes.fromhex(part["chunk"])]} if is_apart else part

    def entry(row: MessageRow) -> Entry:
        fields = {name: getattr(row, name) for name in Entry.model_fields}
        if isinstance(content := row.message.get("content"), list):
            fields["message"] = {**row.message, "content": [whole(part) for part in content]}
        return Entry.model_validate(fields, from_attributes=True)

    return [entry(row) for row in rows]


def image_chunks(messages: Iterable[dict[str, Any]]) -> list[bytes]:
    return [bytes.fromhex(image["chunk"]) for one in messages for image in _images(one) if "chunk" in image]


def as_stored(value: BaseModel) -> Any:
    """As JSON that reads back, whatever text a user or a model put in."""
    text = json.dumps(value.model_dump(exclude_defaults=True), ensure_ascii=False, default=str)
    return json.loads(storable(text))


def _images(message: dict[str, Any]) -> Iterator[dict[str, str]]:
    content = message.get("content")
    return (part for part in content if isinstance(part, dict)) if isinstance(content, list) else iter(())
