"""Text as the full-text indexes get it, and a query as the terms that they are asked for."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

MAX_QUERY_LENGTH = 4000
MAX_TERMS = 32

# Han, kana and Hangul. Their words have no spaces between them, or carry particles.
_UNSPACED = re.compile(
    "[\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7a3\U00020000-\U000323af]+"
)
# Not symbols: "Acme™" would become one word.
_FOLDED = re.compile(r"[\w\uff00-\uffef]+")
_COMPOUND = re.compile(r"\w+(?:[-./:+@]\w+)*")
_WORD = re.compile(r"[^\W_]+")
_IDENTIFIER = re.compile(r"(?=.{4})(?=.*[\d_@])|.*[a-z][A-Z]")
_STOP_WORDS = frozenset(
    """a about am an and any are as at be been but by can could d did do does don for from had has have
    how i if in into is it its ll m me my of on or our re s should so t than that the their
    them then there these they this to us ve was we were what when where which
    who why will with would you your""".split()  # noqa: SIM905
)


def words_of(text: str) -> str | None:
    """What to index in place of the text, or None if the databases find its words themselves.

    Stored fragments hold this, so a change needs a migration.
    """
    plain = _UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", _folded(text))
    return None if plain == text else " ".join(_WORD.findall(plain))


def terms_of(query: str) -> dict[str, bool]:
    """Each term as words in a row, with spaces between, and whether it is exact.

    An exact term is a part number, a name in code, or a whole run of Chinese, Japanese or Korean.
    """
    terms: dict[str, bool] = {}
    for term, is_exact in sorted(_terms(_folded(query)), key=lambda each: not each[1]):
        if term and term not in _STOP_WORDS and len(terms) < MAX_TERMS:
            terms.setdefault(term, is_exact)
    return terms


def sole_term(query: str) -> str | None:
    """If the query is one exact term and nothing else."""
    whole = " ".join(_WORD.findall((words_of(query) or query).lower()))
    return whole if terms_of(query).get(whole) else None


def _terms(query: str) -> Iterator[tuple[str, bool]]:
    for compound in _COMPOUND.findall(_UNSPACED.sub(" ", query)):
        words = _WORD.findall(compound.lower())
        is_exact = bool(_IDENTIFIER.match(compound)) or (len(words) > 1 and compound == query.strip("-/ "))
        # Prose joins words with a hyphen in one place and a space in the next.
        if is_exact or not compound.replace("-", "").isalpha():
            yield " ".join(words), is_exact
        yield from ((word, False) for word in words)
    for run in _UNSPACED.findall(query):
        yield " ".join(run), True
        # Without a dictionary, each pair of characters stands for a word.
        yield from ((" ".join(pair), False) for pair in pairwise(run))


def _folded(text: str) -> str:
    """Full-width letters, half-width kana and ligatures become the usual ones."""
    if text.isascii():
        return text
    return _FOLDED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), unicodedata.normalize("NFC", text))
