"""One search: the query's vectors, the two rankings, and the texts of the best."""

import heapq
import time
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, bindparam, select

from toolhost.db.database import Database
from toolhost.db.documents import BuildRow, DocumentRow, FragmentRow
from toolhost.documents.builds import IS_SEARCHABLE
from toolhost.documents.embedders import CURRENT_MODEL_ID, Embedders
from toolhost.documents.finder import Finder, Searchable
from toolhost.documents.owners import Owner
from toolhost.documents.postgresql_finder import PostgresqlFinder
from toolhost.documents.ranking import fuse, terms_of
from toolhost.documents.rare_terms import RareTerms
from toolhost.documents.sqlite_finder import SqliteFinder
from toolhost.documents.values import Hit
from toolhost.documents.vectors import Vectors, unpacked
from toolhost.errors import ModelError

MAX_QUERY_LENGTH = 4000
CANDIDATES = 50
WINDOW_WEIGHT = 0.75
OLD_MODEL_SECONDS = 10

_IS_OWNED = (BuildRow.tool_id == bindparam("tool_id")) | (BuildRow.persona_id == bindparam("persona_id"))
_OF_OWNER = _IS_OWNED & IS_SEARCHABLE
_MODELS = select(BuildRow.model_id, CURRENT_MODEL_ID.scalar_subquery()).where(_OF_OWNER).distinct()
_BUILDS = select(BuildRow.id, BuildRow.model_id, BuildRow.total).where(_OF_OWNER).order_by(BuildRow.id)
_FILENAMES = select(BuildRow.id, DocumentRow.filename).join(DocumentRow).where(_OF_OWNER)
_AMONG_IDS = FragmentRow.id.in_(bindparam("ids", expanding=True))
_WINDOWS = select(FragmentRow.id, FragmentRow.window_vectors).where(_AMONG_IDS)
_TEXTS = (
    select(FragmentRow.id, FragmentRow.text, FragmentRow.marker, DocumentRow.filename)
    .join_from(FragmentRow, BuildRow)
    .join(DocumentRow)
    .where(_AMONG_IDS)
)


class Search:
    def __init__(self, database: Database, embedders: Embedders) -> None:
        self._database, self._embedders = database, embedders
        self._finder: Finder = SqliteFinder() if database.is_sqlite else PostgresqlFinder()
        self._rare_terms = RareTerms(self._finder)

    def hits(
        self, owner: Owner, query: str, filenames: Collection[str], limit: int, seconds: float
    ) -> list[Hit]:
        query, deadline = query.strip()[:MAX_QUERY_LENGTH], time.monotonic() + seconds
        while vectors := self._vectors(owner, query, deadline):
            with self._database.connect() as connection:
                self._take_snapshot(connection)
                builds = _builds(connection, owner, filenames)
                if not builds:
                    break
                # Otherwise a re-index with a new model ended while the query was being embedded.
                if all(build.model_id in vectors for build in builds):
                    scores = self._scores(connection, owner, builds, query, vectors, max(limit, CANDIDATES))
                    return _best(connection, scores, limit)
        return []

    def _vectors(self, owner: Owner, query: str, deadline: float) -> dict[int, Vectors | None]:
        """The query's vector from each model that the owner's fragments have."""
        with self._database.connect() as connection:
            models = connection.execute(_MODELS, _ids(owner)).all()
        vectors: dict[int, Vectors | None] = {}
        for model_id, current_id in models:
            seconds = deadline - time.monotonic()
            if model_id == current_id:
                vectors[model_id] = self._embedders.embed(model_id, [query], seconds)[0].whole
                continue
            try:
                [embedding] = self._embedders.embed(model_id, [query], min(seconds, OLD_MODEL_SECONDS))
                vectors[model_id] = embedding.whole
            except ModelError:
                # A model is often replaced because it is gone. Its fragments are then found by their words.
                vectors[model_id] = None
        return vectors

    def _take_snapshot(self, connection: Connection) -> None:
        """A build that is replaced during the search stays whole for it."""
        connection.exec_driver_sql(
            "BEGIN" if self._database.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        )

    def _scores(
        self,
        connection: Connection,
        owner: Owner,
        builds: Sequence[Searchable],
        query: str,
        vectors: Mapping[int, Vectors | None],
        count: int,
    ) -> dict[int, float]:
        nearest = []
        for model_id, vector in vectors.items():
            its_builds = [build for build in builds if build.model_id == model_id]
            if its_builds and vector is not None:
                similarities = self._finder.nearest(connection, its_builds, vector, count)
                nearest.append(_sharpened(connection, similarities, vector))
        terms = terms_of(query)
        matches = self._rare_terms.matches(connection, owner.id, builds, terms)
        return fuse(nearest, terms, matches, sum(build.total for build in builds))


def _ids(owner: Owner) -> dict[str, int | None]:
    return {"tool_id": None, "persona_id": None} | owner.columns


def _builds(connection: Connection, owner: Owner, filenames: Collection[str]) -> list[Searchable]:
    builds = list(map(Searchable._make, connection.execute(_BUILDS, _ids(owner)).all()))
    if not filenames:
        return builds
    named = {id_ for id_, name in connection.execute(_FILENAMES, _ids(owner)) if name in filenames}
    return [build for build in builds if build.id in named]


def _sharpened(connection: Connection, similarities: dict[int, float], query: Vectors) -> dict[int, float]:
    """A fragment's own vector blurs its subjects, so its closest window counts for more."""
    for id_, windows in connection.execute(_WINDOWS, {"ids": list(similarities)}).all():
        if windows:
            closest = max((unpacked([windows], len(query)) @ query).tolist())
            similarities[id_] = (1 - WINDOW_WEIGHT) * similarities[id_] + WINDOW_WEIGHT * closest
    return similarities


def _best(connection: Connection, scores: Mapping[int, float], limit: int) -> list[Hit]:
    ids = heapq.nlargest(limit, sorted(scores), key=scores.__getitem__)
    hits = {
        id_: Hit(fragment=text, metadata=marker, filename=filename, score=scores[id_])
        for id_, text, marker, filename in connection.execute(_TEXTS, {"ids": ids})
    }
    return [hits[id_] for id_ in ids]
