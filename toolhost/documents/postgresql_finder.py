"""PostgreSQL's full-text search for words, and pgvector."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, text

from toolhost.documents.finder import Searchable
from toolhost.documents.vectors import Vectors

# Up to here every vector is compared. The graph is shared by all tools, and could miss a small one's.
EXACT_UP_TO = 10_000
# ts_rank reads all the words of a fragment, so it gets a shortlist, this many times as long as the answer.
SHORTLIST_TIMES = 4

_IN_BUILDS = "build_id = ANY(CAST(:builds AS bigint[]))"
# The best plan depends on the values: on how common a word is, and on how large a tool is.
# A fragment's words are stored apart from its row, so a row costs far more than the planner thinks.
# Version 18 would hand each read of a page to another process, which doubles the time to look up a word.
# Among 100,000 real sentences, an ef_search of 200 finds 99.5% of the five closest, and 100 finds 98.3%.
_SETTINGS = text(
    """SELECT set_config('plan_cache_mode', 'force_custom_plan', true), set_config('jit', 'off', true),
    set_config('cpu_tuple_cost', '0.2', true), set_config('max_parallel_workers_per_gather', '0', true),
    set_config('effective_io_concurrency', '0', true),
    set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', '200', true)"""
)
# ts_rank does not know how rare a term is, so each has BM25's weight for that. With 1, length counts.
# The OR has a phrase ranked as its words are: on its own, it would be by how near they stand.
_RANKED = text(
    """SELECT id, sum(weight * ts_rank(words, query || query, 1)) AS score FROM (
        SELECT phraseto_tsquery('fragments_search', term) AS query, weight, ids
        FROM jsonb_to_recordset(CAST(:terms AS jsonb)) AS given(term text, weight real, ids bigint[]) OFFSET 0
    ) AS terms JOIN fragments_search ON id = ANY(ids)
    GROUP BY id ORDER BY score DESC, id LIMIT :count"""
)


class PostgresqlFinder:
    def nearest(
        self, connection: Connection, builds: Sequence[Searchable], query: Vectors, count: int
    ) -> dict[int, float]:
        connection.execute(_SETTINGS)
        values = {"builds": _ids_of(builds), "query": json.dumps(query.tolist()), "count": count}

        def closest(embedding: str, condition: str) -> dict[int, float]:
            sql = f"""SELECT id, {embedding} <#> CAST(:query AS halfvec) AS distance FROM fragments_search
                WHERE {condition} ORDER BY distance LIMIT :count"""
            return {id_: -distance for id_, distance in connection.execute(text(sql), values)}

        if sum(build.total for build in builds) > EXACT_UP_TO:
            length = len(query)
            found = closest(
                f"embedding::halfvec({length})", f"vector_dims(embedding) = {length} AND {_IN_BUILDS}"
            )
            if len(found) == count:
                return found
        return closest("embedding", _IN_BUILDS)

    def matching(
        self,
        connection: Connection,
        owner_id: int,
        builds: Sequence[Searchable],
        terms: Collection[str],
        most: int,
    ) -> dict[str, list[int]]:
        if not terms:
            return {}
        named = {f"term{number}": term for number, term in enumerate(terms)}
        arrays = [
            f"""ARRAY(SELECT id FROM fragments_search
            WHERE words @@ phraseto_tsquery('fragments_search', :{name}) AND {_IN_BUILDS} LIMIT :most)"""
            for name in named
        ]
        values = {**named, "builds": _ids_of(builds), "most": most}
        return dict(
            zip(terms, connection.execute(text(f"SELECT {', '.join(arrays)}"), values).one(), strict=True)
        )

    def ranked(
        self,
        connection: Connection,
        builds: Sequence[Searchable],
        matches: Mapping[str, Sequence[int]],
        count: int,
    ) -> dict[int, float]:
        total = sum(build.total for build in builds)
        weights = {term: math.log((total + 1) / (len(ids) + 0.5)) for term, ids in matches.items()}
        shortlist = _with_most_weight(matches, weights, SHORTLIST_TIMES * count)
        terms = [
            {"term": term, "ids": [id_ for id_ in ids if id_ in shortlist], "weight": weights[term]}
            for term, ids in matches.items()
        ]
        return dict(connection.execute(_RANKED, {"terms": json.dumps(terms), "count": count}).all())


def _ids_of(builds: Sequence[Searchable]) -> str:
    """As an array's text, because the driver is slow to convert a long list."""
    return f"{{{','.join(str(build.id) for build in builds)}}}"


def _with_most_weight(
    matches: Mapping[str, Sequence[int]], weights: Mapping[str, float], count: int
) -> set[int]:
    """The fragments whose terms weigh the most together, and all that tie with the last of them."""
    sums: dict[int, float] = defaultdict(float)
    for term, ids in matches.items():
        for id_ in ids:
            sums[id_] += weights[term]
    least = sorted(sums.values(), reverse=True)[:count][-1]
    return {id_ for id_, weight in sums.items() if weight >= least}
