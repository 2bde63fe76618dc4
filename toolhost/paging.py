from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from pydantic import BaseModel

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
