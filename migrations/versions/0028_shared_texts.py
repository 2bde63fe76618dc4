"""One caller's conversations share their texts, and the history that it brings along."""

from collections import Counter

import sqlalchemy as sa
from alembic import op

revision = "0028"
down_revision = "0027"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
DIGEST_BYTES = 16

conversations = sa.table("conversations", *map(sa.column, ("id", "public_id", "scope")))
messages = sa.table("conversation_messages", sa.column("conversation_id"), sa.column("message", sa.JSON))
requests = sa.table("conversation_requests", sa.column("conversation_id"), sa.column("body_chunk"))
runs = sa.table("runs", sa.column("conversation_id"), sa.column("messages_chunk"))
old_chunks = sa.table(
    "conversation_chunks", *map(sa.column, ("conversation_id", "digest", "is_leaf", "data"))
)


def upgrade() -> None:
    # What is stored keeps to itself: each conversation is a scope.
    op.add_column("conversations", sa.Column("scope", BIG_ID, nullable=False, server_default="0"))
    op.execute(conversations.update().values(scope=conversations.c.id))
    with op.batch_alter_table("conversation_messages") as batch:
        batch.alter_column("conversation_id", existing_type=BIG_ID, nullable=True)
        batch.add_column(sa.Column("digest", sa.LargeBinary()))
        batch.add_column(sa.Column("strand", BIG_ID))
        batch.add_column(sa.Column("position", BIG_ID))
    op.create_index("ix_conversation_messages_digest", "conversation_messages", ["digest"], unique=True)
    op.create_index(
        "ix_conversation_messages_strand_position", "conversation_messages", ["strand", "position"]
    )
    _create_claims(
        "conversation_history_spans",
        *(sa.Column(name, BIG_ID, nullable=False) for name in ("strand", "first", "last")),
    )
    op.create_index(
        "ix_conversation_history_spans_strand_last", "conversation_history_spans", ["strand", "last"]
    )
    texts = _create_claims("conversation_texts", sa.Column("digest", sa.LargeBinary(), nullable=False))
    chunks = op.create_table(
        "conversation_text_chunks",
        sa.Column("scope", BIG_ID, primary_key=True),
        sa.Column("digest", sa.LargeBinary(), primary_key=True),
        sa.Column("uses", BIG_ID, nullable=False),
        sa.Column("is_leaf", sa.Boolean(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    for key, public_id in (
        op.get_bind().execute(sa.select(conversations.c.id, conversations.c.public_id)).all()
    ):
        _convert(key, _roots(key, public_id), texts, chunks)
    op.drop_table("conversation_chunks")


def _create_claims(name: str, *columns: sa.Column[int] | sa.Column[bytes]) -> sa.Table:
    table = op.create_table(
        name,
        sa.Column("id", BIG_ID, primary_key=True),
        sa.Column("conversation_id", BIG_ID, sa.ForeignKey("conversations.id", ondelete="SET NULL")),
        sa.Column("scope", BIG_ID, nullable=False),
        *columns,
    )
    op.create_index(f"ix_{name}_conversation_id", name, ["conversation_id"])
    return table


def _roots(key: int, public_id: str) -> set[bytes]:
    connection = op.get_bind()
    roots = {
        *connection.scalars(sa.select(requests.c.body_chunk).filter_by(conversation_id=key)),
        *connection.scalars(sa.select(runs.c.messages_chunk).filter_by(conversation_id=public_id)),
    }
    for message in connection.scalars(sa.select(messages.c.message).filter_by(conversation_id=key)):
        parts = content if isinstance(content := message.get("content"), list) else []
        roots |= {
            bytes.fromhex(part["chunk"]) for part in parts if isinstance(part, dict) and "chunk" in part
        }
    return roots - {None}


def _convert(key: int, roots: set[bytes], texts: sa.Table, chunks: sa.Table) -> None:
    """Leaves out the chunks that only pruned runs had."""
    if not roots:
        return
    connection, ours = op.get_bind(), old_chunks.c.conversation_id == key
    branches = sa.select(old_chunks.c.digest, old_chunks.c.data).where(ours, sa.not_(old_chunks.c.is_leaf))
    children = {
        digest: {data[at : at + DIGEST_BYTES] for at in range(0, len(data), DIGEST_BYTES)}
        for digest, data in connection.execute(branches)
    }
    uses, level = Counter(roots), roots
    while level:
        below = [child for digest in level for child in children.get(digest, ())]
        level = set(below) - uses.keys()
        uses.update(below)
    copied = sa.select(*old_chunks.c, sa.bindparam("count", type_=BIG_ID))
    copy = chunks.insert().from_select(
        ["scope", "digest", "is_leaf", "data", "uses"],
        copied.where(ours, old_chunks.c.digest == sa.bindparam("one", type_=sa.LargeBinary)),
    )
    connection.execute(copy, [{"one": digest, "count": count} for digest, count in uses.items()])
    connection.execute(
        texts.insert(), [{"conversation_id": key, "scope": key, "digest": one} for one in roots]
    )
