"""The first release indexed a run of Chinese as one word, and kept no lengths for BM25."""

from contextlib import closing

from sqlalchemy import MetaData, delete, select

from tests.automations.test_upgrade import settings  # noqa: F401
from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.documents import EmbeddingModelRow, FragmentRow, fragment_id
from toolhost.db.schema import migrate, upgrade
from toolhost.documents.finder import Searchable
from toolhost.documents.postgresql_finder import PostgresqlFinder
from toolhost.documents.sqlite_finder import SqliteFinder
from toolhost.documents.words import words_of

TEXTS = [
    "可以申请退款。",
    "A valve among many other parts.",
    "Valves.",
    "ＸＫ－４４ ﾊﾟｽ ﬁlter™ 환불은",
    "Café",
]


def store_old_document(connection):
    upgrade(connection, "0003")
    (old := MetaData()).reflect(connection, only=["tools", "documents", "document_builds", "fragments"])

    def add(table, **values):
        connection.execute(old.tables[table].insert().values(**values))

    tool = {"name": "a", "tool_name": "a", "summary": "", "keywords": "", "version": 1, "enabled": True}
    add("tools", id=1, created_at=now(), updated_at=now(), **tool)
    add("documents", id=1, tool_id=1, filename="a.txt", size=1, created_at=now(), text="".join(TEXTS))
    sizes = {"chunk_tokens": 374, "overlap_tokens": 10, "total": len(TEXTS), "indexed": len(TEXTS)}
    add("document_builds", id=1, tool_id=1, document_id=1, model_id=1, state="ready", job_key="", **sizes)
    for position, text in enumerate(TEXTS):
        vectors = {"vector": b"\0\1" * 384, "window_vectors": b""}
        add("fragments", id=fragment_id(1, position), build_id=1, tool_id=1, text=text, **vectors)


def test_stored_fragments_are_ranked_and_found_as_new_ones_are(settings):  # noqa: F811
    builds, ids = [Searchable(1, 1, len(TEXTS))], [fragment_id(1, n) for n in range(len(TEXTS))]
    with closing(Database(settings)) as database:
        with database.engine.begin() as connection:
            store_old_document(connection)
        migrate(database)
        finder = SqliteFinder() if database.is_sqlite else PostgresqlFinder()
        with database.engine.begin() as connection:
            words = connection.scalars(select(FragmentRow.words).order_by(FragmentRow.id)).all()
            assert words == [words_of(text) for text in TEXTS]
            matches = finder.matching(connection, 1, builds, ["退 款", "xk 44", "valve"], 10)
            assert [sorted(found) for found in matches.values()] == [ids[:1], ids[3:4], ids[1:3]]
            assert list(finder.ranked(connection, builds, {"valve": ids[1:3]}, 10)) == [ids[2], ids[1]]

            connection.execute(delete(FragmentRow))
            assert not any(finder.matching(connection, 1, builds, matches, 10).values())
            # The newer row has the documents embedded again.
            assert connection.scalars(select(EmbeddingModelRow.name)).all() == ["Xenova/all-MiniLM-L6-v2"] * 2
