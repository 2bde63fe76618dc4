"""Keeps the texts of one caller's conversations with each part stored once, however often it recurs.

Every request to a model repeats the transcript. So a text is cut at its messages and images, and the parts
are the leaves of a hash tree. Where a branch ends depends on its content, not on its position, so a text
with a message more, or the first few fewer, needs only a few new branches. A chunk counts its uses, and
is deleted with the last.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update
from sqlalchemy.orm import Session

from toolhost.db.base import table_of
from toolhost.db.batches import in_batches
from toolhost.db.conversations import ChunkRow, TextRow
from toolhost.db.database import Database
from toolhost.errors import NotFoundError
from toolhost.text import storable

DIGEST_BYTES = 16
LONG_BASE64 = 1024
_USUAL_CHILDREN, _MOST_CHILDREN = 4, 16
_ASKED_FIRST = 24
_END_OF_PART = re.compile(r'\}(?=, ?\{"|\])|\[(?=\{")')
_BASE64 = re.compile(rf"(?<![A-Za-z0-9+/])([A-Za-z0-9+/]{{{LONG_BASE64},}}+=*)")

_chunks = table_of(ChunkRow)
_IS_OURS = _chunks.c.scope == bindparam("of_scope")
_IS_ASKED = _IS_OURS & _chunks.c.digest.in_(bindparam("digests", expanding=True))
_STORED = select(_chunks.c.digest).where(_IS_ASKED)
_LOAD = select(_chunks.c.digest, _chunks.c.is_leaf, _chunks.c.data).where(_IS_ASKED)
_ADD, _CLAIM = insert(_chunks), insert(table_of(TextRow))
_COUNT = (
    update(_chunks)
    .where(_IS_OURS, _chunks.c.digest == bindparam("one"))
    .values(uses=_chunks.c.uses + bindparam("more"))
)
_DROP_UNUSED = delete(_chunks).where(_IS_ASKED, _chunks.c.uses == 0)
_UNUSED_BRANCHES = select(_chunks.c.data).where(_IS_ASKED, _chunks.c.uses == 0, ~_chunks.c.is_leaf)


class Chunk(NamedTuple):
    is_leaf: bool
    data: bytes
    """UTF-8, or the digests of its children."""

    @property
    def children(self) -> list[bytes]:
        starts = () if self.is_leaf else range(0, len(self.data), DIGEST_BYTES)
        return [self.data[start : start + DIGEST_BYTES] for start in starts]


def tree_of(text: str) -> tuple[bytes, dict[bytes, Chunk]]:
    """The digest of the root, and every chunk by its digest, from the leaves up."""
    chunks: dict[bytes, Chunk] = {}

    def added(chunk: Chunk) -> bytes:
        digest = blake2b(chunk.data, digest_size=DIGEST_BYTES, person=bytes([chunk.is_leaf])).digest()
        chunks[digest] = chunk
        return digest

    level = [added(Chunk(True, part.encode())) for part in _parts(storable(text))] or [
        added(Chunk(True, b""))
    ]
    while len(level) > 1:
        level = [added(Chunk(False, b"".join(group))) if group[1:] else group[0] for group in _groups(level)]
    return level[0], chunks


class Texts:
    """Changes the texts of one scope, in a transaction that has locked its conversations first."""

    def __init__(self, database: Database, session: Session | Connection, scope: int) -> None:
        self._database, self._session, self._scope = database, session, scope

    def lock(self) -> None:
        self._database.take_turns(self._session, f"texts {self._scope}")

    def store(self, conversation_key: int, text: str) -> bytes:
        """For as long as the conversation lasts. Gives the digest to load it by."""
        root = self.keep(text)
        claim = {"conversation_id": conversation_key, "scope": self._scope, "digest": root}
        self._session.execute(_CLAIM, claim)
        return root

    def keep(self, text: str) -> bytes:
        """Until its digest is given to `release`."""
        root, chunks = tree_of(text)
        self.lock()
        # What is stored has all beneath it, so it is searched from the top, which is often the whole tree.
        top = set(list(chunks)[-_ASKED_FIRST:])
        stored = self._stored(top)
        uses, level, new = Counter([root]), {root}, set[bytes]()
        while level:
            level -= stored | self._stored(level - top)
            new |= level
            below = [child for digest in level for child in set(chunks[digest].children)]
            level = set(below) - uses.keys()
            uses.update(below)
        rows = [
            {"scope": self._scope, "digest": one, "uses": uses[one], **chunks[one]._asdict()} for one in new
        ]
        if rows:
            self._session.execute(_ADD, rows)
        self._count({digest: count for digest, count in uses.items() if digest not in new})
        return root

    def release(self, roots: Iterable[bytes]) -> None:
        self.lock()
        level = Counter(roots)
        while level:
            self._count({digest: -count for digest, count in level.items()})
            below = Counter[bytes]()
            for asked in _asking(self._scope, level):
                for data in self._session.scalars(_UNUSED_BRANCHES, asked):
                    below.update(set(Chunk(False, data).children))
                self._session.execute(_DROP_UNUSED, asked)
            level = below

    def give_up(self, conversation_key: int | None, *, but: Collection[bytes] = ()) -> None:
        """A conversation's texts or, with None, those of the conversations that have just been deleted."""
        theirs = select(TextRow.id, TextRow.digest).filter_by(
            conversation_id=conversation_key, scope=self._scope
        )
        unused = {key: digest for key, digest in self._session.execute(theirs) if digest not in but}
        for batch in in_batches(unused):
            self._session.execute(delete(TextRow).where(TextRow.id.in_(batch)))
        self.release(unused.values())

    def _stored(self, digests: Iterable[bytes]) -> set[bytes]:
        return {
            one for asked in _asking(self._scope, digests) for one in self._session.scalars(_STORED, asked)
        }

    def _count(self, changes: Mapping[bytes, int]) -> None:
        if rows := [{"of_scope": self._scope, "one": one, "more": more} for one, more in changes.items()]:
            self._session.execute(_COUNT, rows)


def load_texts(session: Session, scope: int, roots: Collection[bytes]) -> dict[bytes, str]:
    chunks: dict[bytes, Chunk] = {}
    level = set(roots)
    while level:
        for asked in _asking(scope, level):
            chunks |= {
                digest: Chunk(is_leaf, data) for digest, is_leaf, data in session.execute(_LOAD, asked)
            }
        if not level <= chunks.keys():
            raise NotFoundError("The conversation has been deleted.")
        level = {child for digest in level for child in chunks[digest].children} - chunks.keys()

    def joined(digest: bytes) -> bytes:
        chunk = chunks[digest]
        return chunk.data if chunk.is_leaf else b"".join(map(joined, chunk.children))

    return {root: joined(root).decode() for root in roots}


def _parts(text: str) -> Iterator[str]:
    """Cuts between the objects of a list, and around base64."""
    ends = (found.end() for found in _END_OF_PART.finditer(text))
    for start, end in pairwise([0, *ends, len(text)]):
        part = text[start:end]
        yield from filter(None, [part] if len(part) < LONG_BASE64 else _BASE64.split(part))


def _groups(digests: list[bytes]) -> Iterator[list[bytes]]:
    group: list[bytes] = []
    for digest in digests:
        group.append(digest)
        if len(group) == _MOST_CHILDREN or (len(group) > 1 and digest[0] % _USUAL_CHILDREN == 0):
            yield group
            group = []
    if group:
        yield group


def _asking(scope: int, digests: Iterable[bytes]) -> list[dict[str, object]]:
    return [{"of_scope": scope, "digests": batch} for batch in in_batches(digests)]
