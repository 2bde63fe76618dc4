"""Matches posts by their words, with FTS5 on SQLite and a tsvector on PostgreSQL."""

from collections.abc import Sequence

from sqlalchemy import CTE, Float, Integer, column, text
from sqlalchemy.orm import Session

from toolhost.forum.built_in.query_words import Word
from toolhost.text import storable

_SQLITE = """SELECT rowid AS post_id, -bm25(forum_posts_search, 5, 1) AS score
    FROM forum_posts_search WHERE forum_posts_search MATCH :words"""
_POSTGRESQL = """SELECT id AS post_id, ts_rank(words_search, query) AS score
    FROM forum_posts, to_tsquery('english', :words) query WHERE words_search @@ query"""


def matching_posts(session: Session, words: Sequence[Word], *, titles_only: bool = False) -> CTE:
    """`post_id` and `score` of the posts that hold every word. A word also matches as a prefix."""
    words = [word for word in words if any(character.isalnum() for character in word.value)]
    if session.get_bind().dialect.name == "sqlite":
        statement, query = _SQLITE, _fts5_query(words, titles_only)
    else:
        statement, query = _POSTGRESQL, _tsquery(words, titles_only)
    columns = column("post_id", Integer), column("score", Float)
    matches = text(statement).bindparams(words=storable(query)).columns(*columns)
    return matches.cte("matches").prefix_with("MATERIALIZED")


def _fts5_query(words: Sequence[Word], titles_only: bool) -> str:
    def phrase(word: Word) -> str:
        return '"' + word.value.replace('"', '""') + ('"' if word.quoted else '"*')

    wanted = " AND ".join(phrase(word) for word in words if not word.negated) or '""'
    unwanted = "".join(f" NOT {phrase(word)}" for word in words if word.negated)
    return f"{'heading: ' if titles_only else ''}({wanted}){unwanted}"


def _tsquery(words: Sequence[Word], titles_only: bool) -> str:
    def phrase(word: Word) -> str:
        escaped = word.value.replace("\\", "\\\\").replace("'", "''")
        flags = ("" if word.quoted else "*") + ("A" if titles_only else "")
        return f"{'!' if word.negated else ''}'{escaped}'{':' if flags else ''}{flags}"

    return " & ".join(map(phrase, words)) if any(not word.negated for word in words) else ""
