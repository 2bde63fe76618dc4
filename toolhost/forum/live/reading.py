from collections.abc import Iterator, Sequence
from itertools import count, islice

from pydantic import JsonValue

from toolhost.errors import ForumError
from toolhost.forum.identity import PUBLIC_READER, Reader
from toolhost.forum.live import wire
from toolhost.forum.live.categories import Categories
from toolhost.forum.live.client import SESSION, RestClient, parsed, user_path
from toolhost.forum.live.sharing import Sharing, shared_fields
from toolhost.forum.markup import plain_text
from toolhost.forum.values import (
    SYSTEM,
    Category,
    ListedCategory,
    Participants,
    Post,
    Profile,
    SearchHit,
    Tag,
    Topic,
    User,
)
from toolhost.text import storable

POSTS_PER_REQUEST = 60
SEARCH_PAGES = 10
MAX_FILTER_PAGES = 100


class DiscourseReads:
    """The part of `Forum` that reads users, topics and posts."""

    def __init__(self, client: RestClient) -> None:
        self._client = client
        self._categories = Categories(client)
        self._sharing = Sharing(self._categories, self.user)
        self.lookups = client.lookups
        self._open_topics: set[int] = set()
        """Those that have been seen not to be private messages."""
        self.key = self.base_url = client.settings.url
        self.bot_username = client.settings.bot_username

    def bot(self) -> User:
        return User(id=0, username=self.bot_username)

    def user(self, id_or_username: int | str) -> User | None:
        key = id_or_username.lower() if isinstance(id_or_username, str) else id_or_username
        return self.lookups.users.get(key) or self._look_up(id_or_username)

    def groups(self, user: User) -> tuple[str, ...]:
        if user.id not in self.lookups.groups:
            self._look_up(user.id)
        return self.lookups.groups.get(user.id, ())

    def profile(self, user: User) -> Profile:
        # As a visitor: staff and the user themself are also shown private fields.
        public = self._user_page(None, user.username) or {}
        return parsed(Profile, user.model_dump(include={"id", "username", "admin", "moderator"}) | public)

    def category(self, reader: Reader, id_or_name: int | str) -> Category | None:
        category = self._categories.find(reader.user, id_or_name)
        return category if category and self._sharing.allows_category(reader, category) else None

    def categories(self, reader: Reader) -> list[ListedCategory]:
        listed = self._categories.all(reader.user)
        return [category for category in listed if self._sharing.allows_category(reader, category)]

    def public_tags(self, limit: int) -> list[Tag]:
        page = self._client.get(wire.TagList, None, "/tags.json") or wire.TagList()
        counts = {tag.text: tag.count for part in (page, *page.groups) for tag in part.tags if tag.count}
        commonest = sorted(counts, key=lambda name: (-counts[name], name))[:limit]
        return [Tag(name=name, topic_count=counts[name]) for name in commonest]

    def topic(self, reader: Reader, topic_id: int) -> Topic | None:
        opened = self._open(reader, topic_id)
        return opened[0] if opened else None

    def post(self, reader: Reader, post_id: int) -> Post | None:
        found = self._client.get_json(reader.user, f"/posts/{post_id}.json")
        topic = found is not None and self.topic(reader, parsed(wire.InTopic, found).topic_id)
        return next(self._posts(reader, topic, [found]), None) if topic else None

    def posts_at(self, reader: Reader, topic_id: int, post_numbers: Sequence[int]) -> list[Post]:
        if (opened := self._open(reader, topic_id)) is None:
            return []
        topic, page = opened
        at_hand = {post.get("post_number"): post for post in page.posts}
        found = [
            at_hand.get(number)
            or self._client.get_json(reader.user, f"/posts/by_number/{topic_id}/{number}.json")
            for number in sorted(set(post_numbers))
        ]
        return list(self._posts(reader, topic, found))

    def first_posts(self, reader: Reader, topic_id: int, limit: int) -> list[Post]:
        if (opened := self._open(reader, topic_id)) is None:
            return []
        topic, page = opened
        return list(islice(self._stream(reader, topic, page, page.stream), limit))

    def recent_posts(self, reader: Reader, topic_id: int, limit: int, up_to: int | None = None) -> list[Post]:
        if (opened := self._open(reader, topic_id)) is None:
            return []
        topic, page = opened
        # A moved post keeps its id, so the stream's order is not always that of the ids.
        if up_to in page.stream:
            ids = page.stream[: page.stream.index(up_to) + 1]
        else:
            ids = [post_id for post_id in page.stream if up_to is None or post_id <= up_to]
        return list(islice(self._stream(reader, topic, page, ids[::-1]), limit))[::-1]

    def filter_topics(self, reader: Reader, query: str, offset: int, limit: int) -> list[Topic]:
        listed = islice(self._filtered(reader, storable(query)), offset, offset + limit)
        # Only a topic's own page has the id of its first post.
        return [
            topic.model_copy(update={"bumped_at": entry.bumped_at})
            for entry in listed
            if (topic := self.topic(reader, entry.id))
        ]

    def search(self, reader: Reader, query: str, limit: int) -> list[SearchHit]:
        if reader.audience and reader.audience.is_everyone and not reader.may_see_whispers:
            # The site then leaves out what we would have to check hit by hit.
            reader = PUBLIC_READER
        return list(islice(self._hits(reader, storable(query)), limit))

    def _look_up(self, id_or_username: int | str) -> User | None:
        if isinstance(id_or_username, int):
            found: JsonValue = self._client.get_json(SYSTEM, f"/admin/users/{id_or_username}.json")
        else:
            found = self._user_page(SYSTEM, id_or_username)
        if found is None:
            return None
        user = parsed(wire.Account, found).to_user()
        self.lookups.know(user)
        self.lookups.groups[user.id] = user.groups
        return user

    def _rights(self, user: User) -> wire.Rights:
        if user.username not in self.lookups.rights:
            session = self._client.get(wire.Session, user, SESSION)
            self.lookups.rights[user.username] = session.current_user if session else wire.Rights()
        return self.lookups.rights[user.username]

    def _user_page(self, viewer: User | None, username: str) -> wire.JsonObject | None:
        page = self._client.get(wire.UserPage, viewer, user_path(username))
        return page.user if page else None

    def _open(self, reader: Reader, topic_id: int) -> tuple[Topic, wire.TopicPage] | None:
        page = self._client.get(wire.TopicPage, reader.user, f"/t/{topic_id}.json", include_raw="true")
        if page is None or page.deleted_at:
            return None
        if page.category_id:
            self._open_topics.add(page.id)
        details = {
            "first_post_id": next(
                (post.get("id") for post in page.posts if post.get("post_number") == 1), None
            ),
            "participants": Participants(
                users=tuple(account.to_user() for account in page.allowed_users),
                groups=tuple(group.name for group in page.allowed_groups),
            ),
        }
        topic = self._topic(reader, page).model_copy(update=details)
        return (topic, page) if self._sharing.allows_topic(reader, topic) else None

    def _topic(self, reader: Reader, entry: wire.TopicEntry) -> Topic:
        return Topic(
            **entry.model_dump(include=set(Topic.model_fields) - {"tags", "bumped_at"}),
            bumped_at=entry.bumped_at or entry.last_posted_at,
            tags=entry.tag_names,
            category=self._categories.of_shown_topic(reader.user, entry.category_id)
            if entry.category_id
            else None,
        )

    def _posts(self, reader: Reader, topic: Topic, found: Sequence[JsonValue]) -> Iterator[Post]:
        given = (shared_fields(reader, one) for one in found if isinstance(one, dict))
        posts = (parsed(Post, {**one, "topic": topic}) for one in given)
        return (post for post in posts if self._sharing.allows_post(reader, post))

    def _stream(self, reader: Reader, topic: Topic, page: wire.TopicPage, ids: list[int]) -> Iterator[Post]:
        at_hand = {post.get("id"): post for post in page.posts}
        for start in range(0, len(ids), POSTS_PER_REQUEST):
            batch = ids[start : start + POSTS_PER_REQUEST]
            if missing := [post_id for post_id in batch if post_id not in at_hand]:
                params = {"post_ids[]": missing, "include_raw": "true"}
                more = self._client.get(wire.PostsPage, reader.user, f"/t/{topic.id}/posts.json", **params)
                at_hand |= {post.get("id"): post for post in (more.posts if more else ())}
            yield from self._posts(reader, topic, [at_hand.get(post_id) for post_id in batch])

    def _listed(self, reader: Reader, entry: wire.TopicEntry) -> Topic | None:
        topic = self._topic(reader, entry)
        if not topic.visible and reader.audience:
            return None
        if topic.private_message and reader.audience:
            # A list does not say who is in a message.
            return self.topic(reader, topic.id)
        return topic if self._sharing.allows_topic(reader, topic) else None

    def _filtered(self, reader: Reader, query: str) -> Iterator[Topic]:
        for number in count():
            if number == MAX_FILTER_PAGES:
                raise ForumError(f"Only the first {MAX_FILTER_PAGES} pages are read. Narrow the filter.")
            page = self._client.get(wire.TopicList, reader.user, "/filter.json", q=query, page=number)
            if page is None:
                raise ForumError("The forum does not offer topic filters (/filter) to this user.")
            yield from filter(None, (self._listed(reader, entry) for entry in page.topics))
            if not (page.more and page.topics):
                return

    def _hits(self, reader: Reader, query: str) -> Iterator[SearchHit]:
        for number in range(1, SEARCH_PAGES + 1):
            page = self._client.get(wire.SearchPage, reader.user, "/search.json", q=query, page=number)
            if page is None or page.error:
                raise ForumError(page.error if page else "The forum does not offer search to this user.")
            entries = {entry.id: entry for entry in page.topics}
            for post in page.posts:
                topic = post.topic_id in entries and self._listed(reader, entries[post.topic_id])
                if topic and self._is_shared(reader, topic, post):
                    fields = post.model_dump(include=set(SearchHit.model_fields))
                    yield SearchHit(**fields, topic=topic, excerpt=plain_text(post.blurb))
            if not page.more:
                return

    def _is_shared(self, reader: Reader, topic: Topic, hit: wire.FoundPost) -> bool:
        """A hit does not say whether it is a whisper. A topic's first post never is."""
        is_visitor = reader.user is None and not self.lookups.login_required
        if is_visitor or reader.may_see_whispers or hit.post_number == 1:
            return True
        if reader.user and not reader.user.staged and self._rights(reader.user).whisperer is False:
            return True
        return any(self._posts(reader, topic, [self._client.get_json(reader.user, f"/posts/{hit.id}.json")]))
