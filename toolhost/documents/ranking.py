"""The one ranking of documents and tools: reciprocal rank fusion of words and meaning, exact terms first."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

CANDIDATES = 50
"""From each of the two rankings."""
RANK_CONSTANT = 60
"""The usual one, from Cormack, Clarke and Büttcher's paper on the method."""
IDENTIFYING_UP_TO = 10
"""A term in more texts, such as a year or a brand, is a word like any other."""

Ranks = Mapping[int, int]
"""By id. The best has rank 1."""


def ranks_of(scores: Mapping[int, float]) -> Ranks:
    """Equal scores share a rank, so that the order of storage decides nothing."""
    rank_of: dict[float, int] = {}
    for rank, score in enumerate(sorted(scores.values(), reverse=True), 1):
        rank_of.setdefault(score, rank)
    return {id_: rank_of[scores[id_]] for id_ in sorted(scores)}


def fuse(
    rankings: Iterable[Ranks], exact: Mapping[str, Collection[int]], sole: str | None
) -> dict[int, float]:
    """Scores by id, best first. The earlier ranking wins a tie.

    `exact` has the ids of each exact term, and `sole` is from `sole_term`.
    """
    scores: dict[int, float] = defaultdict(float)
    for ranks in rankings:
        for id_, rank in ranks.items():
            scores[id_] += 1 / (RANK_CONSTANT + rank)
    for term, ids in exact.items():
        if term == sole or len(ids) <= IDENTIFYING_UP_TO:
            for id_ in ids:
                # More than any ranks can give, and the more the rarer the term.
                scores[id_] += 1 + 1 / len(ids)
    return dict(sorted(scores.items(), key=lambda each: -each[1]))


def any_of(terms: Sequence[str]) -> str:
    """For FTS5. A term holds only letters, digits and spaces, so inside quotes it is never syntax."""
    return " OR ".join(f'"{term}"' for term in terms)
