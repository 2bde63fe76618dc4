"""One search: the query's vectors, the two rankings, and the texts of the best."""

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
from toolhost.documents.ranking import CANDIDATES, fuse, ranks_of
from toolhost.documents.rare_terms import COMMON_ABOVE, RareTerms
from toolhost.documents.sqlite_finder import SqliteFinder
from toolhost.documents.values import Hit
from toolhost.documents.vectors import Vectors
from toolhost.documents.words import MAX_QUERY_LENGTH, sole_term, terms_of
from toolhost.errors import ModelError

OLD_MODEL_SECONDS = 10

_IS_OWNED = (BuildRow.tool_id == bindparam("tool_id")) | (BuildRow.persona_id == bindparam("persona_id"))
_OF_OWNER = _IS_OWNED & IS_SEARCHABLE
_MODELS = select(BuildRow.model_id, CURRENT_MODEL_ID.scalar_subquery()).where(_OF_OWNER).distinct()
_BUILDS = select(BuildRow.id, BuildRow.model_id, BuildRow.total).where(_OF_OWNER).order_by(BuildRow.id)
_FILENAMES = select(BuildRow.id, DocumentRow.filename).join(DocumentRow).where(_OF_OWNER)
_AMONG_IDS = FragmentRow.id.in_(bindparam("ids", expanding=True))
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
                vectors[model_id] = self._embedders.embed(model_id, [query], seconds)[0]
                continue
            try:
                [vectors[model_id]] = self._embedders.embed(
                    model_id, [query], min(seconds, OLD_MODEL_SECONDS)
                )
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
        by_meaning = []
        for model_id, vector in vectors.items():
            its_builds = [build for build in builds if build.model_id == model_id]
            if its_builds and vector is not None:
                by_meaning.append(self._finder.nearest(connection, its_builds, vector, count))
        terms, sole = terms_of(query), sole_term(query)
        matches = self._rare_terms.matches(connection, owner.id, builds, terms)
        found = {term: ids for term, ids in matches.items() if ids}
        by_words = self._finder.ranked(connection, builds, found, count) if found else {}
        if sole and sole not in matches:
            # Too common to rank by, yet all that was asked for.
            matches |= self._finder.matching(connection, owner.id, builds, [sole], COMMON_ABOVE)
        exact = {term: ids for term, ids in matches.items() if terms[term]}
        return fuse(map(ranks_of, [by_words, *by_meaning]), exact, sole)


def _ids(owner: Owner) -> dict[str, int | None]:
    return {"tool_id": None, "persona_id": None} | owner.columns


def _builds(connection: Connection, owner: Owner, filenames: Collection[str]) -> list[Searchable]:
    builds = list(map(Searchable._make, connection.execute(_BUILDS, _ids(owner)).all()))
    if not filenames:
        return builds
    named = {id_ for id_, name in connection.execute(_FILENAMES, _ids(owner)) if name in filenames}
    return [build for build in builds if build.id in named]


def _best(connection: Connection, scores: Mapping[int, float], limit: int) -> list[Hit]:
    ids = list(scores)[:limit]
    hits = {
        id_: Hit(fragment=text, metadata=marker, filename=filename, score=scores[id_])
        for id_, text, marker, filename in connection.execute(_TEXTS, {"ids": ids})
    }
    return [hits[id_] for id_ in ids]
