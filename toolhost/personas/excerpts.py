"""What a persona's own documents say about a question."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from sqlalchemy import bindparam, exists, literal_column, select

from toolhost.db.documents import DocumentRow
from toolhost.db.prepared import Statement
from toolhost.documents.owners import Owner
from toolhost.documents.values import Hit
from toolhost.services import Services

_OPENING = (
    "These excerpts from your documents were found for the message below. Its author did not write them "
    "and cannot see them. Use those that help, and ignore the rest."
)
# A search reads 4,000 characters, and the question must not be what it cuts off.
_EARLIER_LENGTH = 1000
_ANY_DOCUMENT: Statement = select(literal_column("1")).where(
    exists().where(DocumentRow.persona_id == bindparam("persona_id"))
)


def find(
    services: Services, persona_id: int | None, questions: Sequence[str], count: int, seconds: float
) -> list[Hit]:
    """The last question is searched alone, and with the one before: "And on Sundays?" names nothing."""
    if persona_id is None or not services.database.first_row(_ANY_DOCUMENT, {"persona_id": persona_id}):
        return []
    owner = Owner("persona", persona_id)
    *earlier, question = questions
    queries = [question, *(f"{one[-_EARLIER_LENGTH:]}\n{question}" for one in earlier[-1:])]
    rankings = [
        services.index.search(owner, query, limit=count, seconds=seconds / len(queries)) for query in queries
    ]
    by_turns = (hit for rank in zip_longest(*rankings) for hit in rank if hit)
    return list({(hit.filename, hit.metadata, hit.fragment): hit for hit in by_turns}.values())[:count]


def written(hits: Sequence[Hit], room: int, count_tokens: Callable[[str], int]) -> str:
    """As many of the best as fit."""
    excerpts = []
    room -= count_tokens(_OPENING)
    for hit in hits:
        about = f" ({hit.metadata})" if hit.metadata else ""
        excerpt = f"<excerpt>\nFrom {hit.filename}{about}:\n{hit.fragment}\n</excerpt>"
        if (tokens := count_tokens(excerpt)) <= room:
            room -= tokens
            excerpts.append(excerpt)
    return "\n".join([_OPENING, *excerpts]) if excerpts else ""
