"""Fuses nearness in meaning with the words that a fragment shares with the query."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

MAX_TERMS = 32
# A term in more fragments than this says little about any of them, and ranking them all would be slow.
COMMON_ABOVE = 500
WORDS_WEIGHT = 0.6
# The one fragment with an identifier must pass the nearest, which may also have every other word.
IDENTIFIER_WEIGHT = 2.0

_TERM = re.compile(r"\w+(?:[-./:+@]\w+)*")
_WORD = re.compile(r"[^\W_]+")
_IDENTIFIER = re.compile(r"(?=.{4})(?=.*[\d_@])|.*[a-z][A-Z]")
_STOP_WORDS = frozenset(
    """a about am an and any are as at be been but by can could d did do does don for from had has have
    how i if in into is it its ll m me my of on or our re s should so t than that the their
    them then there these they this to us ve was we were what when where which
    who why will with would you your""".split()  # noqa: SIM905
)


def terms_of(query: str) -> dict[str, bool]:
    """Each term as words with spaces between, and whether it looks like a part number or a name in code."""
    terms = {
        " ".join(_WORD.findall(term.lower())): bool(_IDENTIFIER.match(term)) for term in _TERM.findall(query)
    }
    telling = [term for term in terms if term and term not in _STOP_WORDS]
    telling.sort(key=lambda term: not terms[term])
    return {term: terms[term] for term in telling[:MAX_TERMS]}


def fuse(
    nearest: Iterable[Mapping[int, float]],
    terms: Mapping[str, bool],
    matches: Mapping[str, Sequence[int]],
    fragment_count: int,
) -> dict[int, float]:
    """Scores fragments by id.

    `nearest` has the closest fragments of each model, with their similarities. `matches` lacks common terms.
    """
    scores: dict[int, float] = defaultdict(float)
    for similarities in nearest:
        # Models differ in the range that they use.
        worst, best = min(similarities.values(), default=0), max(similarities.values(), default=0)
        scores.update({id_: (each - worst) / (best - worst or 1) for id_, each in similarities.items()})

    rarity = {term: _rarity(len(ids), fragment_count) for term, ids in matches.items()}
    whole = sum(rarity.get(term, _rarity(COMMON_ABOVE + 1, fragment_count)) for term in terms)
    for term, ids in matches.items():
        gain = WORDS_WEIGHT * rarity[term] / whole + IDENTIFIER_WEIGHT * terms[term] * rarity[term] ** 2
        for id_ in ids:
            scores[id_] += gain
    return scores


def _rarity(matching: int, total: int) -> float:
    """Inverse document frequency, scaled so that a term in one fragment or none has 1."""
    return math.log(1 + total / max(matching, 1)) / math.log(1 + total)
