"""A conversation stores each message and image once, knows its runs, and names each message's author."""

import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

# Any tree that it builds reads back the same, so this revision holds however it comes to cut a text.
from toolhost.db.chunks import LONG_BASE64, tree_of

revision = "0013"
down_revision = "0012"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
HAS_CONVERSATION = sa.text("conversation_id IS NOT NULL")


def _table(name: str, *plain: str, **typed: Any) -> sa.TableClause:
    return sa.table(name, *map(sa.column, ("id", *plain)), *(sa.column(*each) for each in typed.items()))


conversations = _table("conversations", "public_id", "persona", "persona_id", "turn", "username")
messages = _table(
    "conversation_messages", "conversation_id", "turn", "author", "author_folded", message=sa.JSON
)
requests = _table("conversation_requests", "conversation_id", "body", body_chunk=sa.LargeBinary)
uses = _table("conversation_tool_uses", "message_id", "run_id")
runs = _table("runs", "source", "conversation_id", recording=sa.LargeBinary, messages_chunk=sa.LargeBinary)
personas = _table("personas", "name")


def upgrade() -> None:
    chunks = op.create_table(
        "conversation_chunks",
        sa.Column(
            "conversation_id", BIG_ID, sa.ForeignKey("conversations.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("digest", sa.LargeBinary(), primary_key=True),
        sa.Column("is_leaf", sa.Boolean(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.add_column("conversation_requests", sa.Column("body_chunk", sa.LargeBinary()))
    op.add_column("conversation_messages", sa.Column("author", sa.Text()))
    op.add_column("conversation_messages", sa.Column("author_folded", sa.Text()))
    op.add_column("runs", sa.Column("messages_chunk", sa.LargeBinary()))
    _add_link("runs", "conversation_id")
    _add_link("conversations", "parent_id", sqlite_autoincrement=True)
    op.create_index("ix_conversations_parent_id", "conversations", ["parent_id"])
    op.create_index("ix_conversation_messages_author_folded", "conversation_messages", ["author_folded"])
    op.create_index(
        "ix_runs_conversation_id",
        "runs",
        ["conversation_id"],
        sqlite_where=HAS_CONVERSATION,
        postgresql_where=HAS_CONVERSATION,
    )

    _link_runs()
    for conversation in _rows(conversations, 500):
        _convert(conversation, chunks)
    op.drop_column("conversation_requests", "body")
    op.drop_index("ix_conversations_username_folded_id", "conversations")
    op.drop_column("conversations", "username_folded")
    name = sa.select(personas.c.name).where(personas.c.id == conversations.c.persona_id).scalar_subquery()
    op.execute(conversations.update().where(conversations.c.persona_id.is_not(None)).values(persona=name))


def _add_link(table: str, column: str, **options: bool) -> None:
    with op.batch_alter_table(table, table_kwargs=options) as batch:
        batch.add_column(sa.Column(column, sa.Text()))
        batch.create_foreign_key(
            f"fk_{table}_{column}", "conversations", [column], ["public_id"], ondelete="CASCADE"
        )


def _link_runs() -> None:
    """A script's run has its conversation in the recorded context, and any call notes its run."""
    connection = op.get_bind()
    link = runs.update().where(runs.c.id == sa.bindparam("run"))
    for run in _rows(runs, 50, runs.c.source.in_(["persona", "replay"]), runs.c.recording.is_not(None)):
        named = json.loads(run.recording).get("context", {}).get("conversation_id")
        if named and connection.scalar(sa.select(conversations.c.id).filter_by(public_id=named)):
            connection.execute(link, {"run": run.id, "conversation_id": named})
    for use in _rows(uses, 500, uses.c.run_id.is_not(None)):
        key = sa.select(messages.c.conversation_id).filter_by(id=use.message_id).scalar_subquery()
        named = connection.scalar(sa.select(conversations.c.public_id).filter_by(id=key))
        connection.execute(link, {"run": use.run_id, "conversation_id": named})


def _convert(conversation: Any, chunks: sa.Table) -> None:
    connection, known = op.get_bind(), set[bytes]()

    def store(text: str) -> bytes:
        root, tree = tree_of(text)
        if new := tree.keys() - known:
            rows = [{"conversation_id": conversation.id, "digest": one, **tree[one]._asdict()} for one in new]
            connection.execute(chunks.insert(), rows)
            known.update(new)
        return root

    def change(table: sa.TableClause, row: Any, **values: object) -> None:
        connection.execute(table.update().filter_by(id=row.id).values(values))

    for row in _rows(messages, 20, messages.c.conversation_id == conversation.id):
        content = row.message.get("content")
        parts = content if isinstance(content, list) else []
        if images := [one for one in parts if isinstance(one, dict) and len(one["base64"]) >= LONG_BASE64]:
            for image in images:
                image["chunk"] = store(image.pop("base64")).hex()
            change(messages, row, message=row.message)
        # Only the latest turn's user was kept.
        if conversation.username and (row.turn, row.message["role"]) == (conversation.turn, "user"):
            change(
                messages, row, author=conversation.username, author_folded=conversation.username.casefold()
            )
    for row in _rows(requests, 5, requests.c.conversation_id == conversation.id):
        change(requests, row, body_chunk=store(row.body), body="")
    for row in _rows(
        runs, 20, runs.c.conversation_id == conversation.public_id, runs.c.recording.is_not(None)
    ):
        recording = json.loads(row.recording)
        if said := recording.get("context", {}).pop("messages", None):
            for call in recording["calls"]:
                if call["name"] == "context._get" and (call.get("result") or {}).get("messages") == said:
                    call["result"]["messages"] = None
            root = store(json.dumps(said, ensure_ascii=False, separators=(",", ":")))
            change(runs, row, messages_chunk=root, recording=json.dumps(recording).encode())


def _rows(table: sa.TableClause, at_once: int, *conditions: Any) -> Iterator[Any]:
    query = first = sa.select(table).where(*conditions).order_by(table.c.id).limit(at_once)
    while rows := op.get_bind().execute(query).all():
        yield from rows
        query = first.where(table.c.id > rows[-1].id)
