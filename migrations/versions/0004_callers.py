"""Runs and conversations record who called."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

BATCH = 1000
KINDS = {"panel": "account", "forum": "user", "rest": "key", "openai": "key"}

conversations = sa.table(
    "conversations",
    *(sa.column(name) for name in ("id", "source", "owner", "username")),
    sa.column("restricted", sa.Boolean),
    *(sa.column(name, sa.JSON) for name in ("context", "tool_names", "caller")),
)


def upgrade() -> None:
    op.add_column("runs", sa.Column("caller", sa.Text()))
    # SQLite adds a required column only with a default.
    op.add_column("conversations", sa.Column("caller", sa.JSON(), nullable=False, server_default="{}"))

    connection, last = op.get_bind(), 0
    keys = {f"key:{row.id}": row.name for row in connection.execute(sa.text("SELECT id, name FROM api_keys"))}
    in_order = sa.select(conversations).order_by(conversations.c.id).limit(BATCH)
    store = conversations.update().where(conversations.c.id == sa.bindparam("key"))
    while rows := connection.execute(in_order.where(conversations.c.id > last)).all():
        connection.execute(store, [{"key": row.id, "caller": _caller(row, keys)} for row in rows])
        last = rows[-1].id
    op.drop_column("conversations", "restricted")


def _caller(row: Any, keys: dict[str, str]) -> dict[str, object]:
    """The scopes were not stored, so a limited caller keeps the tools that its turn had, and no others."""
    kind = "key" if row.restricted else KINDS.get(row.source, "local")
    if kind == "key":
        caller_id, name = (row.owner or "").removeprefix("key:"), keys.get(row.owner, "unknown")
    elif kind == "user":
        caller_id, name = str(row.context.get("user_id", "")), row.username or "unknown"
    else:
        caller_id, name = row.source if kind == "local" else "", row.source
    scopes = {"tools": row.tool_names if row.restricted else [], "personas": []}
    return {"kind": kind, "id": caller_id, "name": name, "scopes": scopes, "trusted": not row.restricted}
