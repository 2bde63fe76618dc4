"""BM25 needs each fragment's length, and Chinese, Japanese and Korean need spaces. Tools get vectors."""

import re
import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0027"
down_revision = "0026"

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
BATCH = 1000
UNSPACED = re.compile(
    "[\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7a3\U00020000-\U000323af]"
)

# A later migration that rebuilds fragments on SQLite must make the triggers again.
# The index keeps no content: it is given the same values to delete as it was to insert.
SQLITE_INDEX = [
    "DROP TRIGGER fragments_search_insert",
    "DROP TRIGGER fragments_search_delete",
    "DROP TABLE fragments_search",
    """CREATE VIRTUAL TABLE fragments_search USING fts5(
        tool_id, text, content='', tokenize='porter unicode61 remove_diacritics 2')""",
    """INSERT INTO fragments_search (rowid, tool_id, text)
        SELECT id, tool_id, coalesce(words, text) FROM fragments""",
    """CREATE TRIGGER fragments_search_insert AFTER INSERT ON fragments BEGIN
        INSERT INTO fragments_search (rowid, tool_id, text)
        VALUES (new.id, new.tool_id, coalesce(new.words, new.text));
    END""",
    """CREATE TRIGGER fragments_search_delete AFTER DELETE ON fragments BEGIN
        INSERT INTO fragments_search (fragments_search, rowid, tool_id, text)
        VALUES ('delete', old.id, old.tool_id, coalesce(old.words, old.text));
    END""",
]
POSTGRESQL_INDEX = [
    """UPDATE fragments_search SET words = to_tsvector('fragments_search', fragments.words)
        FROM fragments WHERE fragments.id = fragments_search.id AND fragments.words IS NOT NULL""",
    """CREATE OR REPLACE FUNCTION fragments_search_insert() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO fragments_search VALUES (
            new.id,
            new.build_id,
            ARRAY(
                SELECT ((get_byte(new.vector, i) # 128) * 256 + get_byte(new.vector, i + 1) - 32768)
                    / 32767::real
                FROM generate_series(0, length(new.vector) - 1, 2) AS i
            )::halfvec,
            to_tsvector(
                'fragments_search', coalesce(new.words, regexp_replace(new.text, '[[:punct:]]', ' ', 'g'))));
        RETURN NULL;
    END $$""",
]
# A local model now reads longer windows. As after any change of model, documents are indexed again in the
# background, and their old vectors serve until then.
RENEW_LOCAL_MODEL = """INSERT INTO embedding_models (name, dimensions)
    SELECT name, dimensions FROM embedding_models
    WHERE id = (SELECT max(id) FROM embedding_models) AND base_url IS NULL
        AND id IN (SELECT model_id FROM document_builds)"""


def upgrade() -> None:
    connection = op.get_bind()
    op.drop_column("fragments", "window_vectors")
    op.add_column("fragments", sa.Column("words", sa.Text()))
    _fill_words(connection)
    for statement in SQLITE_INDEX if connection.dialect.name == "sqlite" else POSTGRESQL_INDEX:
        connection.exec_driver_sql(statement)
    op.execute(RENEW_LOCAL_MODEL)
    op.create_table(
        "tool_vectors",
        sa.Column(
            "model_id", BIG_ID, sa.ForeignKey("embedding_models.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
    )


def _fill_words(connection: sa.Connection) -> None:
    following = sa.text("SELECT id, text FROM fragments WHERE id > :after ORDER BY id LIMIT :count")
    after = -1
    while rows := connection.execute(following, {"after": after, "count": BATCH}).all():
        if changed := [{"id": id_, "words": words} for id_, text in rows if (words := _words(text))]:
            connection.execute(sa.text("UPDATE fragments SET words = :words WHERE id = :id"), changed)
        after = rows[-1].id


def _words(text: str) -> str | None:
    if text.isascii():
        return None
    composed = unicodedata.normalize("NFC", text)
    folded = re.sub(r"[\w\uff00-\uffef]+", lambda run: unicodedata.normalize("NFKC", run[0]), composed)
    spaced = UNSPACED.sub(r" \g<0> ", folded)
    return None if spaced == text else " ".join(re.findall(r"[^\W_]+", spaced))
