from toolhost.bindings.discourse.access import SCOPE_OPTIONS, Access
from toolhost.bindings.discourse.arguments import (
    Options,
    integer,
    is_blank,
    options_of,
    positive_integer,
    tag_list,
    text,
)
from toolhost.bindings.discourse.shapes import Shaped, search_row, topic_shape
from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.errors import ForumError
from toolhost.forum import Forum, Reader

DEFAULT_TOPICS, MAX_TOPICS = 30, 100
DEFAULT_RESULTS, MAX_RESULTS = 20, 200
MAX_PAGE = 1_000_000
MAX_QUERY_LENGTH = 2000

_FILTERS = ("category", "user", "order", "max_posts", "tags", "before", "after", "status")
_ECHOED = ("search_query", *_FILTERS, "max_results")


@host_function("discourse.filterTopics", Effect.READ)
def filter_topics(scope: RunScope, options: object) -> Shaped:
    access = Access(scope)
    given = options_of(options, ("q", "limit", "page", "with_private", *SCOPE_OPTIONS))
    query = _bounded(text("q", given.get("q")))
    page = 0 if given.get("page") is None else integer(given["page"])
    if page is None or page < 0:
        raise ForumError("page must be greater than or equal to 0")
    limit = min(_count("limit", given, DEFAULT_TOPICS), MAX_TOPICS)
    topics = access.forum.filter_topics(access.finder(given), query, min(page, MAX_PAGE) * limit, limit)
    return {
        "query": query,
        "page": page,
        "limit": limit,
        "topics": [topic_shape(topic, access.forum.base_url) for topic in topics],
    }


@host_function("discourse.search", Effect.READ)
def search(scope: RunScope, options: object) -> Shaped:
    access = Access(scope)
    given = options_of(options, (*_ECHOED, "hyde", "result_style", "with_private", *SCOPE_OPTIONS))
    return search_result(access.forum, access.finder(given), given)


def search_result(forum: Forum, reader: Reader, options: Options) -> Shaped:
    """What `discourse.search(options)` answers to this reader."""
    limit = min(_count("max_results", options, DEFAULT_RESULTS), MAX_RESULTS)
    query = _bounded(_search_text(options))
    hits = forum.search(reader, query, limit) if query else []
    result: Shaped = {
        "args": {name: options[name] for name in _ECHOED if options.get(name) is not None},
        "rows": [search_row(hit, forum.base_url) for hit in hits],
    }
    return result if hits else result | {"instruction": "nothing was found, expand your search"}


def _search_text(options: Options) -> str:
    words = [] if is_blank(options.get("search_query")) else [text("search_query", options["search_query"])]
    for name in _FILTERS:
        value = ",".join(map(str.strip, tag_list(options.get(name)))) if name == "tags" else options.get(name)
        if not is_blank(value):
            # In quotes, a value with spaces cannot add filters of its own.
            written = " ".join(text(name, value).replace('"', " ").split())
            words.append(f'{name}:"{written}"' if " " in written else f"{name}:{written}")
    return " ".join(words)


def _count(name: str, options: Options, default: int) -> int:
    return default if options.get(name) is None else positive_integer(name, options[name])


def _bounded(query: str) -> str:
    if len(query) > MAX_QUERY_LENGTH:
        raise ForumError(f"A query may have at most {MAX_QUERY_LENGTH} characters.")
    return query
