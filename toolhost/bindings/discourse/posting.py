from toolhost.bindings.discourse.access import SIMULATED_ID, Access
from toolhost.bindings.discourse.arguments import (
    is_blank,
    optional_text,
    options_of,
    record_id,
    required,
    tag_list,
    text,
)
from toolhost.bindings.discourse.shapes import Shaped
from toolhost.bindings.discourse.targets import target_category, target_id, target_topic
from toolhost.bindings.discourse.write_function import forum_write
from toolhost.db.base import now
from toolhost.errors import ForumError
from toolhost.forum import SYSTEM, Author, User
from toolhost.forum.markup import MAX_TEXT_LENGTH, cook
from toolhost.forum.names import topic_slug
from toolhost.forum.values import Posted, timestamp


@forum_write("discourse.createTopic")
def create_topic(access: Access, params: object) -> Shaped:
    given = options_of(params)
    by_name = is_blank(given.get("category_id"))
    named = given.get("category_name") if by_name else target_id("category_id", given["category_id"])
    required("category_id or category_name", named)
    title, raw, tags = (
        text("title", given.get("title")),
        text("raw", given.get("raw")),
        tag_list(given.get("tags")),
    )
    author = access.author(given)
    category = target_category(access, access.target_reader(author), named)
    if access.simulated:
        posted = Posted(
            id=SIMULATED_ID, topic_id=SIMULATED_ID, topic_slug=topic_slug(title), post_number=1, cooked=""
        )
    else:
        with access.writing(author, "Failed to create topic: {}"):
            posted = access.forum.create_topic(author, category.id, title, raw, tags)
    if posted.tag_refusal:
        access.scope.log("warn", f"The topic was created without its tags: {posted.tag_refusal}")
    return {
        "success": True,
        "topic_id": posted.topic_id,
        "post_id": posted.id,
        "topic_slug": posted.topic_slug,
        "topic_url": f"{access.forum.base_url}/t/{posted.topic_slug}/{posted.topic_id}",
    }


@forum_write("discourse.createPost")
def create_post(access: Access, params: object) -> Shaped:
    given = options_of(params)
    topic_id, raw = required("topic_id", given.get("topic_id")), text("raw", given.get("raw"))
    answers = given.get("reply_to_post_number")
    reply_to = None if is_blank(answers) else record_id("reply_to_post_number", answers)
    author = access.author(given)
    topic = target_topic(access, access.target_reader(author), topic_id)
    if access.simulated:
        number = (topic.highest_post_number or topic.posts_count) + 1
        posted = Posted(
            id=SIMULATED_ID,
            topic_id=topic.id,
            topic_slug=topic.slug,
            post_number=number,
            cooked=cook(raw[:MAX_TEXT_LENGTH]),
        )
    else:
        with access.writing(author, "Failed to create post: {}"):
            posted = access.forum.create_post(author, topic.id, raw, reply_to)
    return {"success": True, "post_id": posted.id, "post_number": posted.post_number, "cooked": posted.cooked}


@forum_write("discourse.createChatMessage")
def create_chat_message(access: Access, params: object) -> Shaped:
    given = options_of(params)
    name, message = text("channel_name", given.get("channel_name")), text("message", given.get("message"))
    author = access.author(given)
    if (channel := access.forum.channel(access.target_reader(author).user or SYSTEM, name)) is None:
        raise ForumError(f"Channel not found: {name}")
    message_id, created_at = SIMULATED_ID, now()
    if not access.simulated:
        with access.writing(author, "Failed to create chat message: {}"):
            sent = access.forum.create_chat_message(author.user, channel.id, message)
        message_id, created_at = sent.id, sent.created_at
    return {
        "success": True,
        "message_id": message_id,
        "message": message,
        "created_at": timestamp(created_at),
    }


@forum_write("discourse.createStagedUser")
def create_staged_user(access: Access, params: object) -> Shaped:
    access.require_admin("createStagedUser")
    given = options_of(params)
    email, username = (
        text("email", given.get("email")).strip().lower(),
        text("username", given.get("username")),
    )
    name = optional_text("name", given.get("name")) or username
    user: User | None = None
    if not access.simulated:
        with access.writing(Author(SYSTEM), "Failed to create staged user: {}"):
            user = access.forum.create_staged_user(email, username, name)
    elif access.forum.user(username) is None:
        user = access.notes.simulated_users[username.lower()] = User(id=SIMULATED_ID, username=username)
    if user is None:
        raise ForumError("User already exists")
    return {"success": True, "user_id": user.id, "username": user.username, "email": email}
