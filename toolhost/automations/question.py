"""A post or a chat message that is put to the bot, as the forum shows it now."""

from dataclasses import dataclass

from toolhost.automations.events import ForumEvent
from toolhost.automations.mentions import mentions
from toolhost.forum import SYSTEM, SYSTEM_READER, Forum, Reader, User
from toolhost.forum.own_writes import comparable
from toolhost.forum.values import Participants
from toolhost.personas.forum_place import ChatPlace, TopicPlace

SEARCHED_FOR_AN_ANSWER = 100


@dataclass(frozen=True)
class Question:
    place: TopicPlace | ChatPlace
    asker: User
    text: str

    def was_answered_with(self, *answers: str) -> bool:
        """By the text, since a tool may have written there as the bot too."""
        endings = tuple(comparable(answer) for answer in answers)
        # Where the bot may not post, the system does, and then hands the post over.
        authors = (self.place.forum.bot_username.lower(), SYSTEM.username)
        return any(
            author.lower() in authors and comparable(text).endswith(endings)
            for author, text in self._replies()
        )

    def _replies(self) -> list[tuple[str, str]]:
        place, forum = self.place, self.place.forum
        if isinstance(place, TopicPlace):
            asked = place.post.post_number
            return [
                (post.username or "", post.raw)
                for post in forum.recent_posts(SYSTEM_READER, place.post.topic_id, SEARCHED_FOR_AN_ANSWER)
                if post.post_number > asked and (post.reply_to_post_number or 1) == asked
            ]
        latest = forum.chat_history(
            self.asker, place.channel.id, SEARCHED_FOR_AN_ANSWER, thread_id=place.message.thread_id
        )
        return [(one.username, one.message) for one in latest if one.id > place.message.id]


def find_question(forum: Forum, event: ForumEvent) -> Question | None:
    """None if it is gone, or does not speak to the bot. Only ids are taken from the event."""
    asker, where = forum.user(event.user_id), event.place
    if asker is None:
        return None
    if where.post_id is not None:
        post = forum.post(Reader(asker), where.post_id)
        if post is None or post.user_id != asker.id or post.hidden:
            return None
        question = Question(TopicPlace(forum, post), asker, post.raw)
        circle = post.topic.participants if post.topic.private_message else None
    else:
        assert where.channel_id is not None and where.message_id is not None
        channel = forum.channel(asker, where.channel_id)
        message = forum.chat_message(asker, channel.id, where.message_id) if channel else None
        if channel is None or message is None or message.user_id != asker.id:
            return None
        question = Question(ChatPlace(forum, channel, message), asker, message.message)
        circle = channel.participants if channel.direct else None
    return question if _speaks_to(forum.bot_username, question, circle) else None


def _speaks_to(bot: str, question: Question, circle: Participants | None) -> bool:
    """`circle` holds those in a private message or a direct chat, which the bot never joins uninvited."""
    if circle is not None:
        # The system and the site's own bots, with ids below 1, do not make it a group.
        others = {one.username.lower() for one in circle.users if 0 < one.id != question.asker.id}
        if bot.lower() not in others:
            return False
        if len(others) == 1 and not circle.groups:
            return True
    return mentions(question.text, bot)
