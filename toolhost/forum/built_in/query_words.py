"""What the search box and the topic filter share: splitting a query, and the conditions both offer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import Select, and_, false, select

from toolhost.db.base import now
from toolhost.db.forum import ForumCategoryRow, ForumPostRow, ForumTagRow, ForumTopicRow, ForumUserRow
from toolhost.errors import ForumError
from toolhost.forum.built_in.visibility import Condition

MAX_TERMS = 100
_WORD = re.compile(r'(?P<minus>-)?(?:(?P<key>=?[A-Za-z_-]+):(?=\S))?(?:"(?P<quoted>[^"]*)"|(?P<bare>\S+))')


@dataclass(frozen=True)
class Word:
    """`key:value`, or with an empty key, text to look for."""

    key: str
    value: str
    negated: bool
    quoted: bool

    def as_text(self) -> "Word":
        """For a key that is not a filter, as in `error:404`."""
        return Word("", f"{self.key}:{self.value}" if self.key else self.value, self.negated, self.quoted)

    @property
    def choices(self) -> list[str]:
        return [choice.strip().lower() for choice in self.value.split(",")]

    def applied(self, condition: Condition) -> Condition:
        return ~condition if self.negated else condition

    def unknown(self, expected: str) -> ForumError:
        return ForumError(f"{self.key}:{self.value} is not understood. It takes {expected}.")

    def number(self) -> int:
        if not _is_number(self.value):
            raise self.unknown("a whole number")
        return int(self.value)

    def moment(self) -> datetime:
        if _is_number(self.value) and len(self.value) < 4:
            return (now() - timedelta(days=int(self.value))).replace(
                hour=0, minute=0, second=0, microsecond=0
            )
        try:
            year, month, day = (*map(int, re.split("[-/]", self.value.partition("T")[0])), 1, 1)[:3]
            return datetime(year, month, day, tzinfo=UTC)
        except (ValueError, OverflowError):
            raise self.unknown("a date as YYYY-MM-DD, or a number of days ago") from None


def _is_number(text: str) -> bool:
    return re.fullmatch("[0-9]{1,18}", text) is not None


def words_of(query: str) -> Iterator[Word]:
    if len(re.findall(r"[^\s,+]+", query)) > MAX_TERMS:
        raise ForumError(f"A query may have at most {MAX_TERMS} words.")
    for match in _WORD.finditer(query):
        value = match["bare"] or match["quoted"]
        yield Word((match["key"] or "").lower(), value, bool(match["minus"]), match["bare"] is None)


def in_categories(names: Sequence[str], *, with_children: bool = True) -> Condition:
    """Each is an id, a name, a slug or `parent:child`."""
    row, names = ForumCategoryRow, [*names, *(name.rpartition(":")[2] for name in names)]
    ids = [int(name) for name in names if _is_number(name)]
    named = select(row.id).where(row.id.in_(ids) | row.name_lower.in_(names) | row.slug.in_(names))
    children = ForumTopicRow.category_id.in_(select(row.id).where(row.parent_id.in_(named.correlate(None))))
    return ForumTopicRow.category_id.in_(named) | (children if with_children else false())


def with_tags(word: Word) -> Condition:
    """`a,b` is either tag and `a+b` is both."""
    groups = word.value.lower().split("+")
    return and_(*(ForumTopicRow.tags.any(ForumTagRow.name.in_(group.split(","))) for group in groups))


def user_ids(word: Word) -> Select[int]:
    names = [name.removeprefix("@") for name in word.choices]
    ids = [int(name) for name in names if _is_number(name)]
    return select(ForumUserRow.id).where(ForumUserRow.username_lower.in_(names) | ForumUserRow.id.in_(ids))


def with_status(word: Word) -> Condition:
    topic = ForumTopicRow
    statuses: dict[str, Condition] = {
        "open": ~topic.closed & ~topic.archived,
        "closed": topic.closed.is_(True),
        "archived": topic.archived.is_(True),
        "listed": topic.visible.is_(True),
        "unlisted": ~topic.visible,
        "public": topic.category.has(~ForumCategoryRow.readers.any()),
        "noreplies": topic.posts_count == 1,
        "single_user": ~select(ForumPostRow.id)
        .where(
            ForumPostRow.topic_id == topic.id, ForumPostRow.user_id != topic.user_id, ~ForumPostRow.whisper
        )
        .correlate_except(ForumPostRow)
        .exists(),
    }
    if word.value.lower() not in statuses:
        raise word.unknown(", ".join(statuses))
    return statuses[word.value.lower()]
