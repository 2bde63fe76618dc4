"""The built-in forum's full-text index, and what a new site starts with."""

from alembic import op

revision = "0002"
down_revision = "0001"

_ADD = "INSERT INTO forum_posts_search (rowid, heading, plain) VALUES (new.id, new.heading, new.plain);"
_REMOVE = """INSERT INTO forum_posts_search (forum_posts_search, rowid, heading, plain)
    VALUES ('delete', old.id, old.heading, old.plain);"""

# A later migration that rebuilds forum_posts on SQLite must make the triggers again.
SQLITE_INDEX = [
    """CREATE VIRTUAL TABLE forum_posts_search USING fts5(
        heading, plain, content=forum_posts, content_rowid=id, tokenize='porter unicode61')""",
    f"CREATE TRIGGER forum_posts_search_insert AFTER INSERT ON forum_posts BEGIN {_ADD} END",
    f"CREATE TRIGGER forum_posts_search_delete AFTER DELETE ON forum_posts BEGIN {_REMOVE} END",
    f"""CREATE TRIGGER forum_posts_search_update AFTER UPDATE OF heading, plain ON forum_posts
        BEGIN {_REMOVE} {_ADD} END""",
]
POSTGRESQL_INDEX = [
    """ALTER TABLE forum_posts ADD COLUMN words_search tsvector GENERATED ALWAYS AS (
        setweight(to_tsvector('english', heading), 'A') || to_tsvector('english', plain)) STORED""",
    "CREATE INDEX ix_forum_posts_search ON forum_posts USING gin (words_search)",
]


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    for statement in SQLITE_INDEX if is_sqlite else POSTGRESQL_INDEX:
        op.execute(statement)

    now = "CURRENT_TIMESTAMP" if is_sqlite else "CURRENT_TIMESTAMP AT TIME ZONE 'UTC'"
    op.execute("INSERT INTO site (title, description) VALUES ('toolhost', '')")
    op.execute(
        f"""INSERT INTO forum_users (id, username, username_lower, name, admin, moderator, staged, created_at)
        VALUES (-1, 'system', 'system', 'system', true, true, false, {now}),
               (-2, 'toolhost_bot', 'toolhost_bot', 'toolhost', false, false, false, {now})"""
    )
    op.execute("INSERT INTO forum_groups (name) VALUES ('staff')")
    op.execute("INSERT INTO forum_memberships (user_id, group_name) VALUES (-1, 'staff')")
    op.execute(
        "INSERT INTO forum_categories (name, name_lower, slug) VALUES ('General', 'general', 'general')"
    )
    op.execute(
        """INSERT INTO forum_channels (title, title_lower, slug, category_id)
        SELECT 'general', 'general', 'general', id FROM forum_categories"""
    )
