"""The full-text and vector indexes of documents, and the default embedding model."""

from alembic import op
from sqlalchemy import Connection

from toolhost.errors import UnavailableError

revision = "0003"
down_revision = "0002"

# A later migration that rebuilds fragments on SQLite must make the triggers again.
SQLITE_INDEX = [
    """CREATE VIRTUAL TABLE fragments_search USING fts5(
        tool_id, text, content=fragments, content_rowid=id, columnsize=0,
        tokenize='porter unicode61 remove_diacritics 2')""",
    """CREATE TRIGGER fragments_search_insert AFTER INSERT ON fragments BEGIN
        INSERT INTO fragments_search (rowid, tool_id, text) VALUES (new.id, new.tool_id, new.text);
    END""",
    """CREATE TRIGGER fragments_search_delete AFTER DELETE ON fragments BEGIN
        INSERT INTO fragments_search (fragments_search, rowid, tool_id, text)
        VALUES ('delete', old.id, old.tool_id, old.text);
    END""",
]
POSTGRESQL_INDEX = [
    # English without its stop words, which would make AB-12-A the same as AB-12.
    "CREATE TEXT SEARCH DICTIONARY fragments_search (TEMPLATE = snowball, LANGUAGE = english)",
    "CREATE TEXT SEARCH CONFIGURATION fragments_search (COPY = english)",
    """ALTER TEXT SEARCH CONFIGURATION fragments_search
        ALTER MAPPING REPLACE english_stem WITH fragments_search""",
    """CREATE TABLE fragments_search (
        id bigint PRIMARY KEY REFERENCES fragments ON DELETE CASCADE,
        build_id bigint NOT NULL,
        embedding halfvec NOT NULL,
        words tsvector NOT NULL)""",
    "ALTER TABLE fragments_search ALTER embedding SET STORAGE MAIN",
    "CREATE INDEX ix_fragments_search_build_id ON fragments_search (build_id)",
    "CREATE INDEX ix_fragments_search_words ON fragments_search USING gin (words) WITH (fastupdate = off)",
    # A graph holds vectors of one length. Models of other lengths are searched without one.
    *(
        f"""CREATE INDEX ix_fragments_search_{length} ON fragments_search
        USING hnsw ((embedding::halfvec({length})) halfvec_ip_ops) WHERE vector_dims(embedding) = {length}"""
        for length in (384, 512, 768, 1024, 1536, 3072)
    ),
    # Punctuation goes first: the parser would keep a path or a signed number in one piece.
    """CREATE FUNCTION fragments_search_insert() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO fragments_search VALUES (
            new.id,
            new.build_id,
            ARRAY(
                SELECT ((get_byte(new.vector, i) # 128) * 256 + get_byte(new.vector, i + 1) - 32768)
                    / 32767::real
                FROM generate_series(0, length(new.vector) - 1, 2) AS i
            )::halfvec,
            to_tsvector('fragments_search', regexp_replace(new.text, '[[:punct:]]', ' ', 'g')));
        RETURN NULL;
    END $$""",
    """CREATE TRIGGER fragments_search_insert AFTER INSERT ON fragments
        FOR EACH ROW EXECUTE FUNCTION fragments_search_insert()""",
]


def upgrade() -> None:
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        _add_pgvector(connection)
    for statement in SQLITE_INDEX if connection.dialect.name == "sqlite" else POSTGRESQL_INDEX:
        connection.exec_driver_sql(statement)
    op.execute("INSERT INTO embedding_models (name, dimensions) VALUES ('Xenova/all-MiniLM-L6-v2', 384)")


def _add_pgvector(connection: Connection) -> None:
    """With 0.7 the tables could be made, and every search would fail."""
    connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
    found = connection.exec_driver_sql("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    version = found.scalar_one()
    if [int(part) for part in version.split(".")[:2]] < [0, 8]:
        raise UnavailableError(
            f"toolhost needs pgvector 0.8 or later, and this database has {version}. "
            "Install a later one, then run ALTER EXTENSION vector UPDATE."
        )
