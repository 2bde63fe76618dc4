"""What a search asks of a database."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from sqlalchemy import Connection

from toolhost.documents.vectors import Vectors


class Searchable(NamedTuple):
    """A build that is ready."""

    id: int
    model_id: int
    total: int


class Finder(Protocol):
    def nearest(
        self, connection: Connection, builds: Sequence[Searchable], query: Vectors, count: int
    ) -> dict[int, float]:
        """The ids of the closest fragments, with their similarities. The builds share one model."""

    def matching(
        self,
        connection: Connection,
        owner_id: int,
        builds: Sequence[Searchable],
        terms: Collection[str],
        most: int,
    ) -> dict[str, list[int]]:
        """For each term, the ids of up to `most` fragments that have its words in a row."""

    def ranked(
        self,
        connection: Connection,
        builds: Sequence[Searchable],
        matches: Mapping[str, Sequence[int]],
        count: int,
    ) -> dict[int, float]:
        """The best and their scores, by the database's own ranking. `matches` has each term's ids."""
