"""A forum post or a chat message that a persona answers: what was said there, and how to reply."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from toolhost.context import Context
from toolhost.errors import ForumError
from toolhost.forum import Author, Channel, ChatMessage, Forum, Post, Reader
from toolhost.forum.chat_parts import chat_parts
from toolhost.forum.stray_tags import escape_unknown_tags
from toolhost.forum.values import Posted
from toolhost.models.messages import Message
from toolhost.personas.events import Reply
from toolhost.personas.spec import Persona

HISTORY_LENGTH = 40
# A model that saw these in its earlier replies would begin to write them itself.
_DETAILS = re.compile(r"\A(?:<details><summary>.*</details>\n\n)+")


@dataclass(frozen=True)
class TopicPlace:
    forum: Forum
    post: Post

    def context(self) -> Context:
        """For the post's author."""
        post, topic = self.post, self.post.topic
        return Context(
            username=post.username,
            user_id=post.user_id,
            post_id=post.id,
            topic_id=topic.id,
            private_message=topic.private_message,
            participants=", ".join(user.username for user in topic.participants.users) or None,
        )

    def is_open_to(self, persona: Persona) -> bool:
        return (
            persona.allow_personal_messages
            if self.post.topic.private_message
            else persona.allow_topic_mentions
        )

    def messages(self, reader: Reader) -> list[Message]:
        """Ending with the post. Whispers are left out unless the reply will be one."""
        posts = self.forum.recent_posts(reader, self.post.topic_id, HISTORY_LENGTH, up_to=self.post.id)
        return self.as_messages(posts)

    def as_messages(self, posts: Sequence[Post]) -> list[Message]:
        earlier = [
            post for post in posts if post.id != self.post.id and (self.post.whisper or not post.whisper)
        ]
        return _messages(self.forum, [(post.username, post.raw) for post in (*earlier, self.post)])

    def answer(self, persona: Persona, reply: Reply, *, whisper: bool = False, joins: bool = True) -> Posted:
        """A whisper is always answered with one."""
        # Who may talk to the persona has been checked, and the bot need not belong where they do.
        author = Author(self.forum.bot(), system_rights=True, joins=joins)
        raw = "\n\n".join([*_details(persona, reply), reply.text])
        return self.forum.create_post(
            author, self.post.topic_id, raw, self.post.post_number, whisper or self.post.whisper
        )


@dataclass(frozen=True)
class ChatPlace:
    forum: Forum
    channel: Channel
    message: ChatMessage

    def context(self) -> Context:
        """For the message's author."""
        return Context(
            username=self.message.username,
            user_id=self.message.user_id,
            message_id=self.message.id,
            channel_id=self.channel.id,
            thread_id=self.message.thread_id,
            participants=[user.username for user in self.channel.participants.users] or None,
        )

    @property
    def listed_thread_id(self) -> int | None:
        return self.message.thread_id if self.channel.threaded else None

    def is_open_to(self, persona: Persona) -> bool:
        return (
            persona.allow_chat_direct_messages if self.channel.direct else persona.allow_chat_channel_mentions
        )

    def messages(self, reader: Reader) -> list[Message]:
        """Ending with the message."""
        user, last_id = reader.user or self.forum.bot(), self.message.id
        return self.as_messages(
            self.forum.chat_history(user, self.channel.id, HISTORY_LENGTH, last_id, self.listed_thread_id)
        )

    def as_messages(self, history: Sequence[ChatMessage]) -> list[Message]:
        earlier = [one for one in history if one.id != self.message.id]
        return _messages(
            self.forum,
            [(one.username, "\n".join([one.message, *one.attachments])) for one in (*earlier, self.message)],
        )

    def answer(
        self, persona: Persona, reply: Reply, *, whisper: bool = False, joins: bool = True
    ) -> ChatMessage:
        """Chat has neither whispers nor details. A long reply takes several messages; this is the first."""
        sent = [self.say(part) for part in chat_parts(reply.text)]
        return sent[0]

    def say(self, text: str) -> ChatMessage:
        return self.forum.create_chat_message(self.forum.bot(), self.channel.id, text, self.message.thread_id)


def as_posted(place: TopicPlace | ChatPlace, reply: Reply) -> Reply:
    """Its text as the forum must get it to show every word, and to say so if it is not whole."""
    text = escape_unknown_tags(reply.text) if isinstance(place, TopicPlace) else reply.text
    notice = f"*{reply.notice}*" if reply.status == "done" and reply.notice else ""
    return reply.model_copy(update={"text": "\n\n".join(filter(str.strip, [text, notice]))})


def place_of(forum: Forum, reader: Reader, context: Context) -> TopicPlace | ChatPlace:
    if context.post_id is not None:
        if post := forum.post(reader, context.post_id):
            return TopicPlace(forum, post)
        raise ForumError("Post not found")
    if context.message_id is None or context.channel_id is None:
        raise ForumError("No valid context for response")
    if reader.user and (channel := forum.channel(reader.user, context.channel_id)):
        thread = context.thread_id if channel.threaded else None
        if message := forum.chat_message(reader.user, channel.id, context.message_id, thread):
            return ChatPlace(forum, channel, message)
    raise ForumError("Message or channel not found")


def _messages(forum: Forum, said: Sequence[tuple[str | None, str]]) -> list[Message]:
    """Several people speak as the one user, so each message begins with its author's name."""
    return [
        Message(role="assistant", content=_DETAILS.sub("", text))
        if (username or "").lower() == forum.bot_username.lower() and position < len(said)
        else Message(role="user", content=f"{username or 'deleted'}: {text}")
        for position, (username, text) in enumerate(said, start=1)
    ]


def _details(persona: Persona, reply: Reply) -> Iterable[str]:
    runs = {run.id: run for run in reply.tool_executions}
    for use in reply.tool_uses:
        if (run := runs.get(use.run_id or "")) and (persona.show_thinking or use.custom_raw):
            # On one line, since a blank one would end the HTML block in Markdown.
            details = run.details.replace("\n", "&#10;")
            summary = escape(" ".join(use.summary.split()))
            yield f"<details><summary>{summary}</summary><p>{details}</p></details>"
