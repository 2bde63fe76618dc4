from typing import Generic, TypeVar

from pydantic import BaseModel

Item = TypeVar("Item")

PAGE_SIZE = 50


class Page(BaseModel, Generic[Item]):
    """Pages follow a key, not an offset, so the millionth row costs what the first does."""

    items: list[Item]
    next: str | None = None
    """Pass as `after` to get the following page; null on the last."""
