"""A post or a chat message that is put to the bot, as the forum shows it now."""

from dataclasses import dataclass

from toolhost.automations.deliveries import Outcome, Verdict
from toolhost.automations.events import ForumEvent
from toolhost.automations.mentions import mentions
from toolhost.forum import SYSTEM, SYSTEM_READER, Channel, ChatMessage, Forum, Post, Reader, Topic, User
from toolhost.forum.identity import Audience
from toolhost.forum.lookups import place_key
from toolhost.forum.own_writes import comparable
from toolhost.forum.values import Participants
from toolhost.models.messages import Message
from toolhost.personas.forum_place import HISTORY_LENGTH, ChatPlace, TopicPlace

SEARCHED_FOR_AN_ANSWER = 100
GONE = "It was deleted or hidden, or the forum no longer shows it to its author."
NOT_FOR_THE_BOT = "It is private, and the bot is not in it, or is one of several and not mentioned."
NO_MENTION = "It does not mention the bot, outside code, quotes and links."


class NoAnswerError(Exception):
    """The event turns out to call for none."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        self.verdict = Verdict(outcome=outcome, detail=detail)


@dataclass(frozen=True)
class Question:
    place: TopicPlace | ChatPlace
    asker: User
    text: str
    messages: list[Message]
    """What was said there, ending with the question."""

    def replies(self) -> list[str]:
        """What the bot has written to it, comparable. A tool may have written there as the bot too."""
        place, forum = self.place, self.place.forum
        if isinstance(place, TopicPlace):
            asked = place.post.post_number
            said = [
                (post.username or "", post.raw)
                for post in forum.recent_posts(SYSTEM_READER, place.post.topic_id, SEARCHED_FOR_AN_ANSWER)
                if post.post_number > asked and (post.reply_to_post_number or 1) == asked
            ]
        else:
            latest = forum.chat_history(
                forum.bot(), place.channel.id, SEARCHED_FOR_AN_ANSWER, thread_id=place.listed_thread_id
            )
            said = [(one.username, one.message) for one in latest if one.id > place.message.id]
        # Where the bot may not post, the system does, and then hands the post over.
        authors = (forum.bot_username.lower(), SYSTEM.username)
        return [comparable(text) for author, text in said if author.lower() in authors]


def is_asked_in_message(forum: Forum, event: ForumEvent, *, mentioned: bool) -> bool:
    """The webhook does not say who is in it. Asked as the bot, the forum shows nothing of other people's."""
    assert event.place.topic_id is not None
    topic = forum.topic(Reader(forum.bot()), event.place.topic_id)
    return topic is not None and (mentioned or _is_alone_with_bot(forum, topic.participants, event.user_id))


def find_asker(forum: Forum, event: ForumEvent) -> User:
    if event.author:
        forum.lookups.know(event.author)
    if asker := forum.user(event.user_id):
        return asker
    raise NoAnswerError("gone", "Its author was deleted.")


def find_question(forum: Forum, event: ForumEvent, asker: User) -> Question:
    """Also leaves the place in the forum's look-ups, from which tools learn who will see the reply."""
    question = (_in_chat if event.place.post_id is None else _in_topic)(forum, event, asker)
    place = question.place
    where = place.post if isinstance(place, TopicPlace) else place.channel
    forum.lookups.places[place_key(place.context())] = where
    return question


def _in_topic(forum: Forum, event: ForumEvent, asker: User) -> Question:
    assert event.place.post_id is not None and event.place.topic_id is not None
    post_id = event.place.post_id
    posts = _posts_up_to(forum, asker, event.place.topic_id, post_id, event.whisper)
    if not posts:
        # The webhook does not tell that its author is staged, and the post may have been moved since.
        forum.lookups.users.clear()
        asker = forum.user(asker.id) or asker
        moved = forum.post(Reader(asker), post_id)
        posts = _posts_up_to(forum, asker, moved.topic_id, post_id, moved.whisper) if moved else []
    if not posts or (post := posts[-1]).user_id != asker.id:
        raise NoAnswerError("gone", GONE)
    if post.topic.private_message and not _includes_bot(forum, post.topic):
        raise NoAnswerError("not_mentioned", NOT_FOR_THE_BOT)
    _check_speaks_to_bot(forum, post.raw, post.topic.participants, asker)
    place = TopicPlace(forum, post)
    return Question(place, asker, post.raw, place.as_messages(posts))


def _posts_up_to(forum: Forum, asker: User, topic_id: int, post_id: int, whispers: bool) -> list[Post]:
    reader = Reader(asker, Audience(topic_id=topic_id, whispers=whispers))
    posts = forum.recent_posts(reader, topic_id, HISTORY_LENGTH, up_to=post_id)
    return posts if posts and posts[-1].id == post_id else []


def _includes_bot(forum: Forum, topic: Topic) -> bool:
    """The bot never joins uninvited. A site does not list a recipient who is in one of the groups."""
    if forum.bot_username.lower() in (one.username.lower() for one in topic.participants.users):
        return True
    return bool(topic.participants.groups) and forum.topic(Reader(forum.bot()), topic.id) is not None


def _in_chat(forum: Forum, event: ForumEvent, asker: User) -> Question:
    """Read as the bot: a channel is the same for all in it, and reading marks it as seen by the reader."""
    assert event.place.channel_id is not None
    channel = forum.channel(forum.bot(), event.place.channel_id)
    if channel is None:
        raise NoAnswerError(
            "failed",
            f"{forum.bot_username} cannot see the channel. Add it to a group that may chat there.",
        )
    if not channel.writable:
        raise NoAnswerError(
            "failed", f"{forum.bot_username} may not write in {channel.title}. It is closed or read-only."
        )
    history = _messages_up_to(forum, channel, event)
    if not history or (message := history[-1]).user_id != asker.id:
        raise NoAnswerError("gone", GONE)
    _check_speaks_to_bot(forum, message.message, channel.participants, asker)
    # A thread that others begin on the question meanwhile does not move the answer.
    place = ChatPlace(forum, channel, message.model_copy(update={"thread_id": event.place.thread_id}))
    return Question(place, asker, message.message, place.as_messages(history))


def _messages_up_to(forum: Forum, channel: Channel, event: ForumEvent) -> list[ChatMessage]:
    # A plugin can force a thread on a channel that has none, so that is tried last.
    for thread_id in dict.fromkeys(
        [event.place.thread_id if channel.threaded else None, event.place.thread_id]
    ):
        history = forum.chat_history(
            forum.bot(), channel.id, HISTORY_LENGTH, event.place.message_id, thread_id
        )
        if history and history[-1].id == event.place.message_id:
            return history
    return []


def _check_speaks_to_bot(forum: Forum, text: str, participants: Participants, asker: User) -> None:
    if not (_is_alone_with_bot(forum, participants, asker.id) or mentions(text, forum.bot_username)):
        raise NoAnswerError("not_mentioned", NO_MENTION)


def _is_alone_with_bot(forum: Forum, participants: Participants, asker_id: int) -> bool:
    bot = forum.bot_username.lower()
    # The system and the site's own bots, with ids below 0, do not make it a group.
    others = {
        one.username.lower()
        for one in participants.users
        if 0 <= one.id != asker_id or one.username.lower() == bot
    }
    return others == {bot} and not participants.groups
