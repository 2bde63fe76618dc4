"""Has a persona answer on the forum.

The job keeps no state of its own, so it can start again at any point: the conversation, which is named
after the event, remembers the turn, and the forum shows whether the answer was posted.
"""

import time
from collections.abc import Sequence
from contextlib import closing, suppress

from toolhost.accounts.caller import Caller
from toolhost.automations.deliveries import Deliveries, Verdict
from toolhost.automations.events import ForumEvent
from toolhost.automations.flood import check_pace
from toolhost.automations.mentions import named_persona
from toolhost.automations.question import (
    NO_MENTION,
    NOT_FOR_THE_BOT,
    NoAnswerError,
    Question,
    find_asker,
    find_question,
    is_asked_in_message,
)
from toolhost.errors import (
    BudgetError,
    ConflictError,
    ForumError,
    NotFoundError,
    ToolhostError,
    UnavailableError,
)
from toolhost.forum import Forum, ForumRefusedError, User
from toolhost.forum.chat_parts import chat_parts
from toolhost.forum.own_writes import comparable
from toolhost.jobs import Handler, Job
from toolhost.personas.access import admits
from toolhost.personas.chats import Personas, reply_of
from toolhost.personas.conversations import ConversationFilter
from toolhost.personas.events import Event, Reply, TurnError
from toolhost.personas.forum_images import with_images
from toolhost.personas.forum_place import ChatPlace, as_posted
from toolhost.personas.options import ChatOptions
from toolhost.personas.spec import Persona, StoredPersona
from toolhost.personas.transcript import Conversation
from toolhost.services import Services

JOB = "bot_answer"
APOLOGY = "Sorry, I could not answer just now. Please try again later."
RETRY_WAITS = (1, 5, 30, 120)
"""Seconds, after each time that the forum failed."""


class Bot:
    def __init__(self, services: Services, personas: Personas, deliveries: Deliveries) -> None:
        self._services = services
        self._personas = personas
        self._deliveries = deliveries
        self.handler = Handler(JOB, self._work, concurrency=8)

    def accounts(self, bot_username: str) -> list[str]:
        """The site's bot and the personas' own, in lower case."""
        return list(dict.fromkeys([bot_username.lower(), *sorted(self._personas.store.forum_usernames())]))

    def judge(self, event: ForumEvent, accounts: Sequence[str]) -> tuple[Verdict, ForumEvent]:
        """By the payload alone. `waiting` means that the event, with its speakers, may call for an answer."""
        if event.name == "post_edited":
            return Verdict(outcome="ignored", detail="The bot does not answer edits."), event
        if not (addressed := _addressed(event, accounts)):
            detail = NO_MENTION if event.others is None else NOT_FOR_THE_BOT
            return Verdict(outcome="not_mentioned", detail=detail), event
        listening = {_account_of(one.spec, accounts[0]) for one in self._listening(event)}
        if speakers := tuple(account for account in addressed if account in listening):
            return Verdict(outcome="waiting"), event.model_copy(update={"speakers": speakers})
        return _no_persona(event, addressed[0] if listening else None).verdict, event

    def queue(self, event: ForumEvent) -> None:
        self._services.jobs.enqueue(JOB, event.key, event.model_dump(mode="json", exclude_defaults=True))

    def _work(self, job: Job) -> None:
        job.step("answer", lambda: self._keep_trying(ForumEvent.model_validate(job.arguments), job))

    def _keep_trying(self, event: ForumEvent, job: Job) -> None:
        requests = 0
        for wait in (*RETRY_WAITS, None):
            forum, is_final = None, True
            try:
                forum = self._live_forum()
                verdict = self._answer(forum, event, job)
            except NoAnswerError as reason:
                verdict = reason.verdict
            except UnavailableError:
                raise
            except ToolhostError as error:
                verdict = Verdict(outcome="failed", detail=f"The answer is not on the forum. {error}")
                is_final = not isinstance(error, ForumError) or isinstance(error, ForumRefusedError)
            requests += forum.lookups.requests if forum else 0
            if is_final or wait is None:
                break
            _pause(job, wait)
        if verdict:
            self._settle(event, verdict, requests)

    def _live_forum(self) -> Forum:
        if self._services.site.get().live_forum is None:
            raise NoAnswerError("gone", "The forum was disconnected.")
        return self._services.forums.current()

    def _answer(self, forum: Forum, event: ForumEvent, job: Job) -> Verdict | None:
        """None if another worker has taken the turn over, and will post."""
        bot_username, speaker = forum.bot_username, self._speaker(forum, event)
        own = [one for one in self._listening(event) if _account_of(one.spec, bot_username) == speaker]
        if not own:
            raise _no_persona(event, speaker)
        forum = forum.speaking_as(own[0].spec.forum_username)
        asker = find_asker(forum, event)
        able = self._open_to(forum, own, asker)
        question = find_question(forum, event, asker)
        begun = self._conversation(event.key)
        persona = self._persona_for(question, able, begun)
        if persona is None:
            raise NoAnswerError("no_persona", "The persona no longer answers this user in this place.")
        if begun is None:
            check_pace(self._services.rate_limits, "the bot", event)
        with self._services.forums.sharing(forum, question.place.context()):
            taken = self._take_turn(persona, question, event, job)
        if taken is None:
            return None
        reply, problem = taken
        _post(question, persona, reply, question.replies() if begun else [])
        if problem:
            return Verdict(outcome="failed", detail=f"{persona.name} could not answer. {problem}")
        return Verdict(outcome="answered", detail=f"By {persona.name}.")

    def _speaker(self, forum: Forum, event: ForumEvent) -> str:
        """One account answers. Which of them is in a private message, only asking as each can tell."""
        speakers = event.speakers or (forum.bot_username.lower(),)
        if not event.message_key:
            return speakers[0]
        found = self._deliveries.last_found_in_message(event)
        if found == "not_mentioned" and not event.mentions_bot:
            raise NoAnswerError("not_mentioned", NOT_FOR_THE_BOT)
        if found == "answered" and len(speakers) == 1:
            return speakers[0]
        last = self._last_speaker(event, forum.bot_username) if found == "answered" else None
        for speaker in sorted(speakers, key=lambda one: one not in event.mentioned and one != last):
            if is_asked_in_message(forum.speaking_as(speaker), event, mentioned=speaker in event.mentioned):
                return speaker
        raise NoAnswerError("not_mentioned", NOT_FOR_THE_BOT)

    def _last_speaker(self, event: ForumEvent, bot_username: str) -> str | None:
        here = ConversationFilter(source="forum", topic_id=event.place.topic_id)
        latest = self._personas.conversations.list(here, limit=1).items
        persona = self._personas.store.find(latest[0].persona_id or 0) if latest else None
        return _account_of(persona.spec, bot_username) if persona else None

    def _listening(self, event: ForumEvent) -> list[StoredPersona]:
        return [one for one in self._personas.store.enabled() if getattr(one.spec, _switch_for(event))]

    def _open_to(self, forum: Forum, listening: list[StoredPersona], asker: User) -> list[StoredPersona]:
        if able := [one for one in listening if admits(one.spec, asker, forum)]:
            return able
        groups = ", ".join(sorted({group for one in listening for group in one.spec.allowed_groups}))
        raise NoAnswerError(
            "not_allowed",
            f"{asker.username} is in none of the personas' allowed groups ({groups or 'none'}).",
        )

    def _take_turn(
        self, persona: Persona, question: Question, event: ForumEvent, job: Job
    ) -> tuple[Reply, str | None] | None:
        """The reply, and what went wrong if that is an apology or not whole."""
        context = question.place.context()
        *history, message = with_images(self._services, persona, question.messages, context)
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
                return None
            if error.code == UnavailableError.code:
                raise UnavailableError(str(error)) from None
            reply, problem = error.reply, str(error)
            if error.code == BudgetError.code:
                # Other failures may name what a forum's user must not see.
                return reply.model_copy(update={"text": problem, "tool_uses": []}), problem
        else:
            if reply.status == "interrupted":
                raise NoAnswerError("failed", "An admin stopped the answer.")
            if reply.text.strip() or reply.finish_reason in ("refusal", "content_filter"):
                return as_posted(question.place, reply), reply.notice
            problem = reply.notice or "The model's answer was empty."
        return reply.model_copy(update={"text": APOLOGY, "tool_uses": []}), problem

    def _conversation(self, conversation_id: str) -> Conversation | None:
        with suppress(NotFoundError):
            return self._personas.conversations.get(conversation_id)
        return None

    def _persona_for(
        self, question: Question, admitting: list[StoredPersona], begun: Conversation | None
    ) -> Persona | None:
        """The one that the text names, else the one that last answered this user here, else the oldest."""
        place = question.place
        able = {one.id: one.spec for one in admitting if place.is_open_to(one.spec)}
        if begun:
            return able.get(begun.persona_id or 0)
        if named := named_persona(question.text, place.forum.bot_username, able.values()):
            return named
        here = place.context().model_dump(include={"username", "topic_id", "channel_id"})
        latest = self._personas.conversations.list(ConversationFilter(source="forum", **here), limit=1).items
        preferred = [*(one.persona_id for one in latest), *sorted(able)]
        return next((able[persona_id] for persona_id in preferred if persona_id in able), None)

    def _settle(self, event: ForumEvent, verdict: Verdict, requests: int) -> None:
        if verdict.outcome in ("answered", "failed") and self._conversation(event.key):
            verdict = verdict.model_copy(update={"conversation_id": event.key})
        self._deliveries.settle(event, verdict, requests)
        if verdict.outcome == "failed" and verdict.detail:
            self._services.error_log.record("webhook", f"{event.subject} by {event.username}", verdict.detail)


def _post(question: Question, persona: Persona, reply: Reply, replies: list[str]) -> None:
    """Sends what is not yet among the bot's `replies`."""
    place = question.place
    if comparable(APOLOGY) in replies:
        return
    if isinstance(place, ChatPlace):
        for part in chat_parts(reply.text):
            if comparable(part) not in replies:
                place.say(part)
    elif not any(one.endswith(comparable(reply.text)) for one in replies):
        place.answer(persona, reply)


def _pause(job: Job, seconds: int) -> None:
    for _ in range(seconds):
        job.stop_if_asked()
        time.sleep(1)


def _switch_for(event: ForumEvent) -> str:
    if event.name == "chat_message_created":
        return "allow_chat_direct_messages" if event.private else "allow_chat_channel_mentions"
    return "allow_personal_messages" if event.private else "allow_topic_mentions"


def _account_of(persona: Persona, bot_username: str) -> str:
    return (persona.forum_username or bot_username).lower()


def _addressed(event: ForumEvent, accounts: Sequence[str]) -> list[str]:
    if event.others is None:
        return list(dict.fromkeys([*event.mentioned, *(accounts if event.private else ())]))
    candidates = accounts if len(event.others) == 1 else event.mentioned
    return [account for account in candidates if account in event.others]


def _no_persona(event: ForumEvent, account: str | None) -> NoAnswerError:
    whose = f" of {account}" if account else ""
    return NoAnswerError("no_persona", f"No enabled persona{whose} has {_switch_for(event)} turned on.")
