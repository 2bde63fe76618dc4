"""The messages that a caller brings along, stored once however many of its conversations begin with them.

An OpenAI client sends its whole chat with each request, and each request is a conversation. So such a message
belongs to none. It has a place in a strand, where the one that followed it has the next, and a conversation
names the spans of strands that make up its history: usually one, whatever its length.
"""

import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from typing import Any

from sqlalchemy import Select, delete, exists, func, insert, select
from sqlalchemy.orm import Session

from toolhost.db.batches import in_batches
from toolhost.db.chunks import DIGEST_BYTES
from toolhost.db.conversations import ConversationRow, HistorySpanRow, MessageRow

IS_IN_SPAN = (MessageRow.strand == HistorySpanRow.strand) & MessageRow.position.between(
    HistorySpanRow.first, HistorySpanRow.last
)
Place = tuple[int, int]
"""A strand, and a position in it."""


def history_of(conversation_key: int) -> Select[MessageRow]:
    spanned = select(MessageRow).join(HistorySpanRow, IS_IN_SPAN)
    ours = spanned.where(HistorySpanRow.conversation_id == conversation_key)
    return ours.order_by(HistorySpanRow.id, MessageRow.position)


def store_history(
    session: Session,
    conversation: ConversationRow,
    contents: Sequence[bytes],
    new_row: Callable[[int], MessageRow],
) -> None:
    """Equal messages have equal `contents`. `new_row` is given the index of each that is not yet stored.

    The transaction must have locked the scope's texts.
    """
    digests = list(_digests(conversation.scope, contents))
    stored = select(MessageRow.digest, MessageRow.strand, MessageRow.position)
    places: dict[bytes | None, Place] = {
        row.digest: (row.strand, row.position)
        for batch in in_batches(digests)
        for row in session.execute(stored.where(MessageRow.digest.in_(batch)))
    }
    spans: list[dict[str, int]] = []
    ends: dict[int, int] = {}
    for index, digest in enumerate(digests):
        previous = (spans[-1]["strand"], spans[-1]["last"]) if spans else None
        if digest not in places:
            row = new_row(index)
            row.digest = digest
            row.strand, row.position = places[digest] = _place_after(session, previous, ends)
            session.add(row)
        strand, position = places[digest]
        if previous == (strand, position - 1):
            spans[-1]["last"] = position
        else:
            spans.append({"strand": strand, "first": position, "last": position})
    owned = {"conversation_id": conversation.id, "scope": conversation.scope}
    session.execute(insert(HistorySpanRow), [span | owned for span in spans])


def drop_history(session: Session, scope: int) -> list[dict[str, Any]]:
    """Deletes and gives the messages that only deleted conversations had. The texts must be locked."""
    orphans = delete(HistorySpanRow).filter_by(conversation_id=None, scope=scope)
    strands = set(session.scalars(orphans.returning(HistorySpanRow.strand)))
    unused = delete(MessageRow).where(~exists().where(IS_IN_SPAN)).returning(MessageRow.message)
    return [
        message
        for batch in in_batches(strands)
        for message in session.connection().scalars(unused.where(MessageRow.strand.in_(batch)))
    ]


def _digests(scope: int, contents: Sequence[bytes]) -> Iterator[bytes]:
    """Words that recur in a chat, such as "Go on", are a message each time, or each would begin a span."""
    seen = Counter[bytes]()
    for content in contents:
        digest = blake2b(content, digest_size=DIGEST_BYTES, key=scope.to_bytes(8)).digest()
        seen[digest] += 1
        yield blake2b(digest + seen[digest].to_bytes(8), digest_size=DIGEST_BYTES).digest()


def _place_after(session: Session, previous: Place | None, ends: dict[int, int]) -> Place:
    """A new strand begins where the chat has forked. `ends` remembers each strand's last position."""
    strand, position = previous or (None, 0)
    if strand is not None and strand not in ends:
        ends[strand] = session.scalar(select(func.max(MessageRow.position)).filter_by(strand=strand)) or 0
    if strand is None or ends[strand] != position:
        strand, position = secrets.randbits(63), 0
    ends[strand] = position + 1
    return strand, position + 1
