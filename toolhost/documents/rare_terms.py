"""Which of a query's terms are rare enough to rank by, and in which fragments they are."""

import hashlib
from collections.abc import Collection, Sequence
from threading import Lock

from cachetools import LRUCache
from sqlalchemy import Connection

from toolhost.documents.finder import Finder, Searchable
from toolhost.documents.ranking import IDENTIFYING_UP_TO

# A term in more fragments than this says little about any of them, and ranking them all would be slow.
COMMON_ABOVE = 1000
REMEMBERED_TERMS = 20_000


class RareTerms:
    """Common terms cost the most to look up and come back the most often, so they are remembered."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        # A ready build never changes, so a term stays common for as long as the same builds are searched.
        self._common = LRUCache[bytes, bool](REMEMBERED_TERMS)
        self._lock = Lock()

    def matches(
        self, connection: Connection, owner_id: int, builds: Sequence[Searchable], terms: Collection[str]
    ) -> dict[str, list[int]]:
        """The ids of each term's fragments. A common term is left out."""
        # BM25 gives no weight to a term that half of the fragments have.
        most = min(COMMON_ABOVE, max(sum(build.total for build in builds) // 2, IDENTIFYING_UP_TO))
        scope = repr([build.id for build in builds])
        # Hashed, as both a term and a list of builds can be long.
        keys = {term: hashlib.sha256(f"{scope}{term}".encode()).digest() for term in terms}
        with self._lock:
            unknown = [term for term in terms if not self._common.get(keys[term])]
        found = self._finder.matching(connection, owner_id, builds, unknown, most + 1)
        rare = {term: ids for term, ids in found.items() if len(ids) <= most}
        with self._lock:
            self._common.update({keys[term]: True for term in found if term not in rare})
        return rare
