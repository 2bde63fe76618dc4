"""Keeps the texts of one conversation with each part stored once, however often it recurs.

Every request to a model repeats the transcript. So a text is cut at its messages and images, and the parts
are the leaves of a hash tree. Where a branch ends depends on its content, not on its position, so a text
with a message more, or the first few fewer, needs only a few new branches.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from toolhost.db.conversations import ChunkRow
from toolhost.errors import NotFoundError
from toolhost.text import storable

DIGEST_BYTES = 16
LONG_BASE64 = 1024
_USUAL_CHILDREN, _MOST_CHILDREN = 4, 16
_ASKED_AT_ONCE = 5000
_BETWEEN_OBJECTS = re.compile(r'(?<=\})(?=, ?\{"|\])|(?<=\[)(?=\{")')
_BASE64 = re.compile(rf"(?<![A-Za-z0-9+/])([A-Za-z0-9+/]{{{LONG_BASE64},}}+=*)")


class Chunk(NamedTuple):
    is_leaf: bool
    data: bytes
    """UTF-8, or the digests of its children."""

    @property
    def children(self) -> list[bytes]:
        starts = () if self.is_leaf else range(0, len(self.data), DIGEST_BYTES)
        return [self.data[start : start + DIGEST_BYTES] for start in starts]


def tree_of(text: str) -> tuple[bytes, dict[bytes, Chunk]]:
    """The digest of the root, and every chunk by its digest."""
    chunks: dict[bytes, Chunk] = {}

    def added(chunk: Chunk) -> bytes:
        digest = blake2b(chunk.data, digest_size=DIGEST_BYTES, person=bytes([chunk.is_leaf])).digest()
        chunks[digest] = chunk
        return digest

    parts = (part for one in _BETWEEN_OBJECTS.split(storable(text)) for part in _BASE64.split(one) if part)
    level = [added(Chunk(True, part.encode())) for part in parts] or [added(Chunk(True, b""))]
    while len(level) > 1:
        level = [added(Chunk(False, b"".join(group))) if group[1:] else group[0] for group in _groups(level)]
    return level[0], chunks


def store_text(session: Session, conversation_key: int, text: str) -> bytes:
    """Gives the digest to load it by. The transaction must have locked the conversation."""
    root, chunks = tree_of(text)
    level, new = {root}, set[bytes]()
    while level:
        for batch in _batches(level):
            stored = select(ChunkRow.digest).filter_by(conversation_id=conversation_key)
            level.difference_update(session.scalars(stored.where(ChunkRow.digest.in_(batch))))
        new |= level
        level = {child for digest in level for child in chunks[digest].children} - new
    if rows := [{"conversation_id": conversation_key, "digest": one, **chunks[one]._asdict()} for one in new]:
        session.execute(insert(ChunkRow), rows)
    return root


def load_texts(session: Session, conversation_key: int, roots: Collection[bytes]) -> dict[bytes, str]:
    chunks: dict[bytes, Chunk] = {}
    ours = select(ChunkRow.digest, ChunkRow.is_leaf, ChunkRow.data).filter_by(
        conversation_id=conversation_key
    )
    level = set(roots)
    while level:
        for batch in _batches(level):
            found = session.execute(ours.where(ChunkRow.digest.in_(batch)))
            chunks |= {digest: Chunk(is_leaf, data) for digest, is_leaf, data in found}
        if not level <= chunks.keys():
            raise NotFoundError("The conversation has been deleted.")
        level = {child for digest in level for child in chunks[digest].children} - chunks.keys()

    def joined(digest: bytes) -> bytes:
        chunk = chunks[digest]
        return chunk.data if chunk.is_leaf else b"".join(map(joined, chunk.children))

    return {root: joined(root).decode() for root in roots}


def drop_unused(session: Session, conversation_key: int, roots: Iterable[bytes]) -> None:
    """Deletes what is no part of these texts. The transaction must have locked the conversation."""
    ours = ChunkRow.conversation_id == conversation_key
    branches = session.execute(select(ChunkRow.digest, ChunkRow.data).where(ours, ~ChunkRow.is_leaf))
    children = {digest: Chunk(False, data).children for digest, data in branches}
    unused, level = set(session.scalars(select(ChunkRow.digest).where(ours))), set(roots)
    while level:
        unused -= level
        level = {child for digest in level for child in children.get(digest, ())} & unused
    for batch in _batches(unused):
        session.execute(delete(ChunkRow).where(ours, ChunkRow.digest.in_(batch)))


def _groups(digests: list[bytes]) -> Iterator[list[bytes]]:
    group: list[bytes] = []
    for digest in digests:
        group.append(digest)
        if len(group) == _MOST_CHILDREN or (len(group) > 1 and digest[0] % _USUAL_CHILDREN == 0):
            yield group
            group = []
    if group:
        yield group


def _batches(digests: Collection[bytes]) -> list[list[bytes]]:
    listed = list(digests)
    return [listed[start : start + _ASKED_AT_ONCE] for start in range(0, len(listed), _ASKED_AT_ONCE)]
