"""Lists, a page at a time."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, Session

from toolhost.errors import InvalidError

Row = TypeVar("Row")
Item = TypeVar("Item")

PAGE_SIZE = 50


class Page(BaseModel, Generic[Item]):
    """Pages follow a key, not an offset, so the millionth row costs what the first does."""

    items: list[Item]
    next: str | None = None
    """Pass as `after` to get the following page; null on the last."""


def every_item(list_page: Callable[..., Page[Item]]) -> Iterator[Item]:
    """Follows a list to its end. `list_page` takes `after`."""
    page = list_page()
    yield from page.items
    while page.next:
        page = list_page(after=page.next)
        yield from page.items


def page_of(
    session: Session,
    query: Select[Row],
    key: InstrumentedAttribute[Any],
    shape: Callable[[Row], Item],
    *,
    after: str | None,
    limit: int,
    descending: bool = False,
) -> Page[Item]:
    """One page of `query`, in the order of `key`: a unique, indexed column of text or integers."""
    if after is not None:
        cursor = integer_cursor(after) if key.type.python_type is int else after
        query = query.where(key < cursor if descending else key > cursor)
    rows = session.scalars(query.order_by(key.desc() if descending else key).limit(limit + 1)).all()
    following = str(getattr(rows[limit - 1], key.key)) if len(rows) > limit else None
    return Page(items=[shape(row) for row in rows[:limit]], next=following)


def integer_cursor(cursor: str) -> int:
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) <= 18):
        raise InvalidError("`after` must be the `next` value of an earlier page.")
    return int(cursor)
