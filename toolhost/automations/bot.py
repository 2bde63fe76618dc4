"""Has a persona answer on the forum.

The job keeps no state of its own, so it can start again at any point: the conversation, which is named
after the event, remembers the turn, and the forum shows whether the answer was posted.
"""

import time
from contextlib import closing, suppress

from toolhost.accounts.caller import Caller
from toolhost.automations.events import ForumEvent
from toolhost.automations.flood import check_pace
from toolhost.automations.mentions import mentions, named_persona
from toolhost.automations.question import Question, find_question
from toolhost.errors import ConflictError, ForumError, NotFoundError, ToolhostError, UnavailableError
from toolhost.forum import HeldForReviewError, acting_reader
from toolhost.jobs import Handler, Job
from toolhost.personas.access import admits
from toolhost.personas.chats import reply_of
from toolhost.personas.conversations import ConversationFilter
from toolhost.personas.events import Event, Reply, TurnError
from toolhost.personas.options import ChatOptions
from toolhost.personas.personas import Personas
from toolhost.personas.spec import Persona
from toolhost.personas.transcript import Conversation
from toolhost.services import Services

JOB = "bot_answer"
APOLOGY = "Sorry, I could not answer just now. Please try again later."
RETRY_WAITS = (1, 5, 30, 120)
"""Seconds, after each time that the forum failed."""


class Bot:
    def __init__(self, services: Services, personas: Personas) -> None:
        self._services = services
        self._personas = personas
        self.handler = Handler(JOB, self._work, concurrency=8)

    def notice(self, event: ForumEvent, bot_username: str) -> int:
        """Queues an answer if the event may call for one, and counts it. It asks the forum nothing."""
        if event.name == "post_edited" or not (event.private or mentions(event.text, bot_username)):
            return 0
        if not any(_listens_to(persona.spec, event) for persona in self._personas.store.enabled()):
            return 0
        self._services.jobs.enqueue(JOB, event.key, event.model_dump(mode="json", exclude_defaults=True))
        return 1

    def _work(self, job: Job) -> None:
        job.step("answer", lambda: self._keep_trying(ForumEvent.model_validate(job.arguments), job))

    def _keep_trying(self, event: ForumEvent, job: Job) -> None:
        for wait in (*RETRY_WAITS, None):
            try:
                return self._answer(event, job)
            except UnavailableError:
                raise
            except ToolhostError as error:
                if wait is None or not isinstance(error, ForumError) or isinstance(error, HeldForReviewError):
                    return self._log(event, f"The answer is not on the forum. {error}")
                _pause(job, wait)
        return None

    def _answer(self, event: ForumEvent, job: Job) -> None:
        if self._services.site.get().live_forum is None:
            return
        question = find_question(self._services.forums.current(), event)
        if question is None:
            return
        begun = self._conversation(event.key)
        persona = self._persona_for(question, begun)
        if persona is None:
            return
        if begun is None:
            check_pace(self._services.rate_limits, "the bot", event)
        reply = self._take_turn(persona, question, event, job)
        if reply and not (begun and question.was_answered_with(reply.text, APOLOGY)):
            question.place.answer(persona, reply)

    def _take_turn(self, persona: Persona, question: Question, event: ForumEvent, job: Job) -> Reply | None:
        place, context = question.place, question.place.context()
        *history, message = place.messages(acting_reader(place.forum, context))
        caller = Caller.of_forum("user", question.asker.id, question.asker.username)
        options = ChatOptions(
            "forum", context, event.key, caller=caller, history=history, can_ask=False, once=True
        )
        seen: list[Event] = []
        with closing(self._personas.stream(persona.name, message, options)) as events:
            for latest in events:
                job.stop_if_asked()
                seen = [latest]
        try:
            reply = reply_of(seen)
        except TurnError as error:
            if error.code == ConflictError.code:
                # Another worker has taken the turn over, and will post.
                return None
            if error.code == UnavailableError.code:
                raise UnavailableError(str(error)) from None
            reply, problem = error.reply, str(error)
        else:
            if reply.text.strip():
                return reply
            problem = "The model's answer was empty."
        self._log(event, f"{persona.name} could not answer. {problem}")
        return reply.model_copy(update={"text": APOLOGY, "tool_uses": []})

    def _conversation(self, conversation_id: str) -> Conversation | None:
        with suppress(NotFoundError):
            return self._personas.conversations.get(conversation_id)
        return None

    def _persona_for(self, question: Question, begun: Conversation | None) -> Persona | None:
        """The one that the text names, else the one that last answered this user here, else the oldest."""
        place = question.place
        able = {
            stored.id: stored.spec
            for stored in self._personas.store.enabled()
            if place.is_open_to(stored.spec) and admits(stored.spec, question.asker)
        }
        if begun:
            return able.get(begun.persona_id or 0)
        if named := named_persona(question.text, place.forum.bot_username, able.values()):
            return named
        here = place.context().model_dump(include={"username", "topic_id", "channel_id"})
        latest = self._personas.conversations.list(ConversationFilter(source="forum", **here), limit=1).items
        preferred = [*(one.persona_id for one in latest), *sorted(able)]
        return next((able[persona_id] for persona_id in preferred if persona_id in able), None)

    def _log(self, event: ForumEvent, message: str) -> None:
        self._services.error_log.record("webhook", f"{event.subject} by {event.username}", message)


def _pause(job: Job, seconds: int) -> None:
    for _ in range(seconds):
        job.stop_if_asked()
        time.sleep(1)


def _listens_to(persona: Persona, event: ForumEvent) -> bool:
    if event.name == "chat_message_created":
        return persona.allow_chat_direct_messages if event.private else persona.allow_chat_channel_mentions
    return persona.allow_personal_messages if event.private else persona.allow_topic_mentions
