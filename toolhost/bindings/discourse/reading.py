from toolhost.bindings.discourse.access import SCOPE_OPTIONS, Access
from toolhost.bindings.discourse.arguments import (
    Options,
    id_or_name,
    integer,
    is_blank,
    options_of,
    positive_integer,
    record_id,
)
from toolhost.bindings.discourse.shapes import Shaped, post_shape, topic_shape
from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.errors import ForumError

MAX_POSTS = 20


@host_function("discourse._baseUrl", Effect.LOCAL)
def base_url(scope: RunScope) -> str:
    site = scope.services.site.get()
    return site.live_forum.url if site.live_forum else site.url


@host_function("discourse.getPost", Effect.READ)
def get_post(scope: RunScope, post_id: object, options: object) -> Shaped | None:
    access, number = Access(scope), record_id("post_id", post_id)
    post = access.forum.post(access.reader(options_of(options, SCOPE_OPTIONS)), number)
    return post_shape(post) if post else None


@host_function("discourse.getTopicPost", Effect.READ)
def get_topic_post(scope: RunScope, topic_id: object, post_number: object, options: object) -> Shaped | None:
    access, topic, number = (
        Access(scope),
        record_id("topic_id", topic_id),
        record_id("post_number", post_number),
    )
    posts = access.forum.posts_at(access.reader(options_of(options, SCOPE_OPTIONS)), topic, [number])
    return post_shape(posts[0]) if posts else None


@host_function("discourse.getTopicPosts", Effect.READ)
def get_topic_posts(scope: RunScope, topic_id: object, options: object) -> list[Shaped]:
    access, topic = Access(scope), record_id("topic_id", topic_id)
    given = options_of(options, ("limit", "post_numbers", *SCOPE_OPTIONS))
    if given.get("post_numbers") is not None:
        posts = access.forum.posts_at(access.reader(given), topic, _post_numbers(given))
    else:
        limit = MAX_POSTS if given.get("limit") is None else positive_integer("limit", given["limit"])
        posts = access.forum.first_posts(access.reader(given), topic, min(limit, MAX_POSTS))
    return [post_shape(post) for post in posts]


@host_function("discourse.getTopic", Effect.READ)
def get_topic(scope: RunScope, topic_id: object, options: object) -> Shaped | None:
    access, number = Access(scope), record_id("topic_id", topic_id)
    topic = access.forum.topic(access.reader(options_of(options, SCOPE_OPTIONS)), number)
    return topic_shape(topic, access.forum.base_url) if topic else None


@host_function("discourse.getUser", Effect.READ)
def get_user(scope: RunScope, id_or_username: object) -> Shaped | None:
    forum = Access(scope).forum
    user = None if is_blank(id_or_username) else forum.user(id_or_name("username", id_or_username))
    return forum.profile(user).model_dump(mode="json") if user else None


def _post_numbers(options: Options) -> list[int]:
    given = options["post_numbers"]
    if options.get("limit") is not None:
        raise ForumError("limit and post_numbers cannot be used together")
    if not isinstance(given, list):
        raise ForumError("post_numbers must be an array")
    if len(given) > MAX_POSTS:
        raise ForumError(f"post_numbers cannot exceed {MAX_POSTS} entries")
    numbers = [integer(entry) or 0 for entry in given]
    if any(number < 1 for number in numbers):
        raise ForumError("post_numbers must contain positive integers")
    return numbers
