from toolhost.bindings.discourse.access import SIMULATED_ID, Access
from toolhost.bindings.discourse.arguments import Options, boolean, optional_text, options_of, tag_list, text
from toolhost.bindings.discourse.shapes import Shaped, filing
from toolhost.bindings.discourse.targets import target_category, target_id, target_topic
from toolhost.bindings.discourse.write_function import forum_write
from toolhost.errors import ForumError
from toolhost.forum import SYSTEM_READER
from toolhost.forum.names import tag_names


@forum_write("discourse.editPost")
def edit_post(access: Access, post_id: object, raw: object, options: object) -> Shaped:
    given, number, body = options_of(options), target_id("post_id", post_id), text("raw", raw)
    reason = optional_text("edit_reason", given.get("edit_reason"))
    author = access.author(given)
    is_simulated = access.simulated and number == SIMULATED_ID
    if not is_simulated and access.forum.post(access.target_reader(author), number) is None:
        raise ForumError("Post not found")
    if not access.simulated:
        with access.writing(author, "Failed to edit post: {}"):
            access.forum.edit_post(author.rights, number, body, reason)
    return {"success": True, "post_id": number}


@forum_write("discourse.editTopic")
def edit_topic(access: Access, topic_id: object, updates: object, options: object) -> Shaped:
    changes = options_of(updates)
    if ignored := sorted(changes.keys() - {"category", "visible", "tags"}):
        access.scope.log(
            "warn", f"editTopic changes only category, visible and tags, not {', '.join(ignored)}."
        )
    return _edit(access, topic_id, changes, options_of(options))


@forum_write("discourse.setTags")
def set_tags(access: Access, topic_id: object, tags: object, options: object) -> Shaped:
    return _edit(access, topic_id, {"tags": tag_list(tags)}, options_of(options))


def _edit(access: Access, topic_id: object, updates: Options, options: Options) -> Shaped:
    visible = None if updates.get("visible") is None else boolean("visible", updates["visible"])
    tags = None if updates.get("tags") is None else tag_list(updates["tags"])
    append = boolean("append", options.get("append"))
    author, forum = access.author(options), access.forum
    reader = access.target_reader(author)
    topic = target_topic(access, reader, topic_id)
    # The user may edit a topic that others at the reply's place cannot see. The script then learns only
    # what it set itself.
    is_shown = reader in (SYSTEM_READER, access.asker.reader) or forum.topic(access.asker.reader, topic.id)
    if not is_shown:
        topic = topic.model_copy(update={"category": None, "tags": (), "visibility_reason_id": None})

    if updates.get("category") is not None:
        if topic.private_message:
            raise ForumError("Cannot change category of private messages")
        category = target_category(access, reader, updates["category"])
        topic = topic.model_copy(update={"category": category})
        if not access.simulated:
            with access.writing(author, "Failed to change category"):
                forum.move_topic(author.rights, topic.id, category.id)
    if visible is not None:
        topic = topic.model_copy(update={"visible": visible})
        if not access.simulated:
            with access.writing(author, "Failed to change visibility"):
                forum.set_visible(author.rights, topic.id, visible)
    if tags is not None:
        topic = topic.model_copy(update={"tags": tuple(tag_names([*(topic.tags if append else ()), *tags]))})
        if not access.simulated:
            with access.writing(author, "Failed to apply tags"):
                forum.set_tags(author.rights, topic.id, tags, append)

    if is_shown and not access.simulated:
        topic = forum.topic(reader, topic.id) or topic
    state = topic.model_dump(include={"visible", "visibility_reason_id"})
    return {"success": True, "topic": {"id": topic.id, **filing(topic), **state}}
