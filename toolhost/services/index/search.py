"""One search: which builds, the query's vectors, the two rankings, and the texts of the best."""

import heapq
import time
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, bindparam, select

from toolhost.db.database import Database
from toolhost.db.documents import POSITION_BITS, BuildRow, DocumentRow, FragmentRow
from toolhost.errors import ModelError
from toolhost.services.index.builds import IS_SEARCHABLE
from toolhost.services.index.embedders import CURRENT_MODEL_ID, Embedders
from toolhost.services.index.finder import Finder, Searchable
from toolhost.services.index.postgresql_finder import PostgresqlFinder
from toolhost.services.index.ranking import COMMON_ABOVE, fuse, terms_of
from toolhost.services.index.sqlite_finder import SqliteFinder
from toolhost.services.index.values import Hit
from toolhost.services.index.vectors import Vectors, unpacked

MAX_QUERY_LENGTH = 4000
CANDIDATES = 100
OLD_MODEL_SECONDS = 10

_OF_TOOL = (BuildRow.tool_id == bindparam("tool_id")) & IS_SEARCHABLE
_BUILDS = (
    select(BuildRow.id, BuildRow.model_id, BuildRow.total, DocumentRow.filename)
    .join(DocumentRow)
    .where(_OF_TOOL)
    .order_by(BuildRow.id)
)
_AMONG_IDS = FragmentRow.id.in_(bindparam("ids", expanding=True))
_TEXTS = select(FragmentRow.id, FragmentRow.text, FragmentRow.marker).where(_AMONG_IDS)
_WINDOWS = select(FragmentRow.id, FragmentRow.window_vectors).where(_AMONG_IDS)


class Search:
    def __init__(self, database: Database, embedders: Embedders) -> None:
        self._database, self._embedders = database, embedders
        self._finder: Finder = SqliteFinder() if database.is_sqlite else PostgresqlFinder()

    def hits(
        self, tool_id: int, query: str, filenames: Collection[str], limit: int, seconds: float
    ) -> list[Hit]:
        query, deadline = query.strip()[:MAX_QUERY_LENGTH], time.monotonic() + seconds
        vectors: dict[int, Vectors | None] = {}
        while True:
            with self._database.connect() as connection:
                self._take_snapshot(connection)
                rows = connection.execute(_BUILDS, {"tool_id": tool_id}).all()
                builds = [Searchable._make(row) for row in rows if not filenames or row[-1] in filenames]
                if not builds:
                    return []
                # No transaction stays open while a model is asked, so the builds are then read again.
                if not (missing := {build.model_id for build in builds} - vectors.keys()):
                    return self._best(connection, tool_id, builds, query, vectors, limit)
            vectors |= {model_id: self._vector(model_id, query, deadline) for model_id in missing}

    def _take_snapshot(self, connection: Connection) -> None:
        """A build that is replaced during the search stays whole for it."""
        connection.exec_driver_sql(
            "BEGIN" if self._database.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        )

    def _vector(self, model_id: int, query: str, deadline: float) -> Vectors | None:
        """A model is often replaced because it is gone. Its fragments are then found by their words."""
        with self._database.connect() as connection:
            is_old = model_id != connection.scalar(CURRENT_MODEL_ID)
        seconds = deadline - time.monotonic()
        try:
            [embedding] = self._embedders.embed(
                model_id, [query], min(seconds, OLD_MODEL_SECONDS) if is_old else seconds
            )
        except ModelError:
            if is_old:
                return None
            raise
        return embedding.whole

    def _best(
        self,
        connection: Connection,
        tool_id: int,
        builds: Sequence[Searchable],
        query: str,
        vectors: Mapping[int, Vectors | None],
        limit: int,
    ) -> list[Hit]:
        count = max(limit, CANDIDATES)
        nearest = [
            _sharpened(connection, self._finder.nearest(connection, its_builds, vector, count), vector)
            for model_id, vector in vectors.items()
            if vector is not None
            and (its_builds := [build for build in builds if build.model_id == model_id])
        ]
        terms = terms_of(query)
        matches = self._finder.matching(connection, tool_id, builds, terms, COMMON_ABOVE + 1)
        scores = fuse(nearest, terms, matches, sum(build.total for build in builds))
        best = heapq.nlargest(limit, sorted(scores), key=scores.__getitem__)

        filenames = {build.id: build.filename for build in builds}
        found = {
            id_: Hit(
                fragment=text, metadata=marker, filename=filenames[id_ >> POSITION_BITS], score=scores[id_]
            )
            for id_, text, marker in connection.execute(_TEXTS, {"ids": best})
        }
        return [found[id_] for id_ in best]


def _sharpened(connection: Connection, similarities: dict[int, float], query: Vectors) -> dict[int, float]:
    """A fragment's own vector blurs its subjects, so its closest window counts as much."""
    for id_, windows in connection.execute(_WINDOWS, {"ids": list(similarities)}).all():
        if windows:
            similarities[id_] = (
                similarities[id_] + float((unpacked([windows], len(query)) @ query).max())
            ) / 2
    return similarities
