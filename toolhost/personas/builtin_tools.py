"""The built-in tools that read the forum, as the asking user, and the one that tells the time."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import JsonValue

from toolhost.bindings.discourse.finding import search_result
from toolhost.errors import ArgumentsError, NotFoundError
from toolhost.forum import Asker, Forum
from toolhost.services import Services
from toolhost.text import clip
from toolhost.tools.python import ToolContext, tool

MAX_POSTS = 50
MAX_LISTED = 100
SUMMARY_FIRST_POSTS, SUMMARY_LAST_POSTS = 40, 40
SUMMARY_CHARACTERS = 60_000


class _ForumTool:
    def __init__(self, services: Services, options: Mapping[str, JsonValue]) -> None:
        self._services = services
        self._options = options
        self._forums: dict[float | None, Forum] = {}

    def _forum(self, context: ToolContext) -> Forum:
        """One for the whole turn, as a live forum remembers the site's categories."""
        deadline = context.caller_deadline
        if deadline not in self._forums:
            self._forums[deadline] = self._services.forums.until(deadline, context)
        return self._forums[deadline]


class Search(_ForumTool):
    @tool(summary="Search the forum", loading_message="Searching...", parallel_safe=True)
    def search(
        self,
        context: ToolContext,
        search_query: str = "",
        category: str = "",
        user: str = "",
        tags: str = "",
        order: Literal["latest", "latest_topic", "oldest", "views", "likes"] | None = None,
        before: str = "",
        after: str = "",
    ) -> Mapping[str, object]:
        """Searches the forum's topics and posts. Every word must match, so use few.

        Args:
            search_query: Words to look for
            category: The name of a category
            user: The username of the author
            tags: Tags, with commas between them
            order: Leave out for the most relevant first
            before: A date as YYYY-MM-DD
            after: A date as YYYY-MM-DD
        """
        filters = {
            "category": category,
            "user": user,
            "tags": tags,
            "order": order,
            "before": before,
            "after": after,
        }
        # Discourse stores options as text.
        limit = str(self._options.get("max_results"))
        wanted = {
            "search_query": f"{self._options.get('base_query') or ''} {search_query}".strip(),
            "max_results": int(limit) if limit.isdecimal() else None,
            **filters,
        }
        given: dict[str, object] = {name: value for name, value in wanted.items() if value}
        forum = self._forum(context)
        return search_result(forum, Asker(forum, context).reader, given)


class Read(_ForumTool):
    @tool(summary="Read a topic", loading_message="Reading...", parallel_safe=True)
    def read(
        self, context: ToolContext, topic_id: int, post_numbers: list[int] | None = None
    ) -> dict[str, object]:
        """Reads a forum topic.

        Args:
            topic_id: The topic's id, which follows the slug in its URL
            post_numbers: The posts to read; leave out for the first ones
        """
        forum = self._forum(context)
        reader = Asker(forum, context).reader
        if post_numbers:
            posts = forum.posts_at(reader, topic_id, post_numbers[:MAX_POSTS])
        else:
            posts = forum.first_posts(reader, topic_id, MAX_POSTS)
        if (topic := posts[0].topic if posts else forum.topic(reader, topic_id)) is None:
            raise NotFoundError("Topic not found")
        return {
            "title": topic.title,
            "url": forum.base_url + topic.path,
            "category": topic.category and topic.category.full_name,
            "tags": topic.tags,
            "posts_count": topic.posts_count,
            "posts": [post.model_dump(include={"post_number", "username", "raw"}) for post in posts],
        }


class Summarize(_ForumTool):
    @tool(summary="Summarize a topic", loading_message="Summarizing...", parallel_safe=True)
    def summary(self, context: ToolContext, topic_id: int, guidance: str = "") -> dict[str, object]:
        """Gathers a forum topic from its beginning to its end, for you to summarize.

        Args:
            topic_id: The topic's id, which follows the slug in its URL
            guidance: What the summary should dwell on
        """
        forum = self._forum(context)
        reader = Asker(forum, context).reader
        if not (posts := forum.first_posts(reader, topic_id, SUMMARY_FIRST_POSTS)):
            raise NotFoundError("Topic not found")
        topic, last = posts[0].topic, posts[-1].post_number
        later = []
        if len(posts) == SUMMARY_FIRST_POSTS:
            later = [
                one
                for one in forum.recent_posts(reader, topic_id, SUMMARY_LAST_POSTS)
                if one.post_number > last
            ]
        posts += later
        length = _fair_length([len(post.raw) for post in posts], SUMMARY_CHARACTERS)
        gap = len(later) == SUMMARY_LAST_POSTS and later[0].post_number > last + 1
        return {
            "task": f"Summarize this topic. Link to a post as URL/post_number. {guidance}".strip(),
            "title": topic.title,
            "url": forum.base_url + topic.path,
            **({"left_out": f"Posts {last + 1} to {later[0].post_number - 1}. Say so."} if gap else {}),
            "posts": [
                {"post_number": post.post_number, "username": post.username, "raw": clip(post.raw, length)}
                for post in posts
            ],
        }


def _fair_length(lengths: list[int], total: int) -> int:
    """Cut to this, the texts come to `total` at most. Short ones leave their share to the long."""
    for position, length in enumerate(sorted(lengths)):
        if length > (share := total // (len(lengths) - position)):
            return share
        total -= length
    return max(lengths)


class ListCategories(_ForumTool):
    @tool(summary="List the categories", loading_message="Listing the categories...", parallel_safe=True)
    def categories(self, context: ToolContext) -> list[dict[str, object]]:
        """Lists the forum's categories. Write one as #slug, which becomes a link."""
        forum = self._forum(context)
        listed = forum.categories(Asker(forum, context).reader)
        return [one.model_dump(exclude={"read_restricted"}, exclude_none=True) for one in listed]


class ListTags(_ForumTool):
    @tool(summary="List the tags", loading_message="Listing the tags...", parallel_safe=True)
    def tags(self, context: ToolContext) -> list[dict[str, object]]:
        """Lists the 100 tags that the most public topics have."""
        return [tag.model_dump() for tag in self._forum(context).public_tags(MAX_LISTED)]


class Time:
    def __init__(self, _services: Services, _options: Mapping[str, JsonValue]) -> None:
        pass

    @tool(summary="Check the time", loading_message="Checking the time...", parallel_safe=True)
    def time(self, timezone: str = "UTC") -> dict[str, str]:
        """Tells the current date and time.

        Args:
            timezone: An IANA time zone, such as Europe/Paris
        """
        wanted = timezone.strip().replace(" ", "_").lower() or "utc"
        name = next((name for name in available_timezones() if name.lower() == wanted), None)
        if name is None:
            raise ArgumentsError("Unknown time zone. Give an IANA name, such as Europe/Paris.")
        now = datetime.now(ZoneInfo(name))
        return {"timezone": name, "time": now.isoformat(timespec="seconds"), "weekday": f"{now:%A}"}
