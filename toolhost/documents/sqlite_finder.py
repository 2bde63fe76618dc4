"""FTS5 for words, and NumPy over vectors that are kept in memory."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from threading import Condition
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cachedmethod
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from toolhost.db.documents import POSITION_BITS, FragmentRow, fragment_id
from toolhost.documents.finder import Searchable
from toolhost.documents.ranking import any_of
from toolhost.documents.vectors import Vectors, unpacked
from toolhost.limits import MB

CACHE_BYTES = 1000 * MB
BLOCK_FRAGMENTS = 50_000

# The range of ids only speeds it up. The owner's id is a word of each fragment for the same reason.
_IN_BUILDS = f"""rowid BETWEEN :first AND :last
    AND rowid >> {POSITION_BITS} IN (SELECT value FROM json_each(:builds))"""
_MATCHING = f"""
    SELECT term.key, (SELECT json_group_array(rowid) FROM (
        SELECT rowid FROM fragments_search WHERE fragments_search MATCH term.value AND {_IN_BUILDS}
        LIMIT :most))
    FROM json_each(:terms) AS term"""
# Without the owner's id, as BM25 counts all the fragments of each word that it is given.
_RANKED = f"""
    SELECT rowid, -bm25(fragments_search) AS score FROM fragments_search
    WHERE fragments_search MATCH :terms AND {_IN_BUILDS} ORDER BY score DESC, rowid LIMIT :count"""

Spans = tuple[tuple[int, int], ...]
"""Ranges of fragments, each as its first id and its length."""


class _Block(NamedTuple):
    ids: NDArray[np.int64]
    vectors: Vectors


class SqliteFinder:
    def __init__(self) -> None:
        # A ready build never changes, so an edit anywhere leads to other spans and never to stale vectors.
        self._blocks = LRUCache[Spans, _Block](
            CACHE_BYTES, lambda block: block.vectors.nbytes + block.ids.nbytes
        )
        self._loading = Condition()

    def nearest(
        self, connection: Connection, builds: Sequence[Searchable], query: Vectors, count: int
    ) -> dict[int, float]:
        ids, products = [], []
        for spans in _blocks_of(builds):
            block = self._block(connection, spans, len(query))
            ids.append(block.ids)
            products.append(block.vectors @ query)
        similarities = np.concatenate(products)
        best = np.argpartition(similarities, -count)[-count:] if len(similarities) > count else slice(None)
        return dict(zip(np.concatenate(ids)[best].tolist(), similarities[best].tolist(), strict=True))

    def matching(
        self,
        connection: Connection,
        owner_id: int,
        builds: Sequence[Searchable],
        terms: Collection[str],
        most: int,
    ) -> dict[str, list[int]]:
        values = {
            "terms": json.dumps([f'tool_id:"{owner_id}" AND text:{any_of([term])}' for term in terms]),
            "most": most,
            **_scope(builds),
        }
        found: dict[int, str] = dict(connection.exec_driver_sql(_MATCHING, values).all())
        return {term: json.loads(found[number]) for number, term in enumerate(terms)}

    def ranked(
        self,
        connection: Connection,
        builds: Sequence[Searchable],
        matches: Mapping[str, Sequence[int]],
        count: int,
    ) -> dict[int, float]:
        values = {"terms": f"text:({any_of(list(matches))})", "count": count, **_scope(builds)}
        return dict(connection.exec_driver_sql(_RANKED, values).all())

    @cachedmethod(
        lambda self: self._blocks,
        key=lambda _self, _connection, spans, _length: spans,
        condition=lambda self: self._loading,
    )
    def _block(self, connection: Connection, spans: Spans, length: int) -> _Block:
        ids, stored = [], []
        for first, count in spans:
            span = FragmentRow.id.between(first, first + count - 1)
            for id_, vector in connection.execute(select(FragmentRow.id, FragmentRow.vector).where(span)):
                ids.append(id_)
                stored.append(vector)
        return _Block(np.array(ids, np.int64), unpacked(stored, length))


def _scope(builds: Sequence[Searchable]) -> dict[str, object]:
    return {
        "builds": json.dumps([build.id for build in builds]),
        "first": fragment_id(builds[0].id, 0),
        "last": fragment_id(builds[-1].id, builds[-1].total),
    }


def _blocks_of(builds: Sequence[Searchable]) -> Iterator[Spans]:
    """Oldest first, so that a new document changes only the last block."""
    spans: list[tuple[int, int]] = []
    size = 0
    for build in builds:
        for start in range(0, build.total, BLOCK_FRAGMENTS):
            count = min(BLOCK_FRAGMENTS, build.total - start)
            if size + count > BLOCK_FRAGMENTS:
                yield tuple(spans)
                spans, size = [], 0
            spans.append((fragment_id(build.id, start), count))
            size += count
    yield tuple(spans)
