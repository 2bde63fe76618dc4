"""Builds each request of a turn, and fits it into the model's window.

Each prompt begins exactly as the one before it did, in this turn and in the last. A provider's cache hits
only so far, and Claude refuses its own earlier thinking once anything before it has changed.
"""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from itertools import accumulate, chain

from toolhost.errors import LimitError
from toolhost.models.messages import Message, Prompt, ToolOffer
from toolhost.models.spec import ModelSpec
from toolhost.models.tokens import count_tokens, most_tokens
from toolhost.personas import excerpts
from toolhost.personas.files import with_list_of_files
from toolhost.personas.provenance import askers_messages, was_given
from toolhost.personas.results import MAX_RESULT_TOKENS, cut
from toolhost.personas.spec import Persona
from toolhost.personas.tool_modes import MOST_TAGGED_HOOKS, TurnTools
from toolhost.personas.toolbox import Toolbox
from toolhost.personas.transcript import Entry, Preface
from toolhost.personas.turn_journal import TurnJournal
from toolhost.services import Services
from toolhost.text import storable
from toolhost.tools.run import EntryPoint, RunOptions

# Most models have a vocabulary that we lack, so counts are estimates.
USABLE_SHARE = 0.9
MESSAGE_TOKENS = 5
IMAGE_TOKENS = 1600
CUT_NOTICE_TOKENS = 20
SEARCH_SECONDS = 120
STILL_THE_START = timedelta(minutes=1)

_TIME_NOTE = re.compile(r"\A\(The (time|date) is now .*\)\n\n")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_FROM_CONTEXT = (
    "site_url",
    "site_title",
    "site_description",
    "participants",
    "username",
    "resource_url",
    "inferred_concepts",
    "user_language",
    "temporal_context",
    "top_categories",
)

Exchange = list[Message]
"""A message, with the results of its calls. The two are never parted."""


class PromptBuilder:
    def __init__(
        self,
        services: Services,
        toolbox: Toolbox,
        persona: Persona,
        model: ModelSpec,
        tools: TurnTools,
        journal: TurnJournal,
        persona_id: int | None,
        now: datetime | None,
    ) -> None:
        self._services = services
        self._toolbox = toolbox
        self._persona = persona
        self._model = model
        self._tools = tools
        self._journal = journal
        self._persona_id, self._now = persona_id, now
        self._offers: list[ToolOffer] = []
        self._reads_files = tools.may_read_files
        self._asker = journal.caller.on_behalf_of(journal.context)
        self._start: list[Message] = []
        self._room = int((model.context_window - model.output_tokens) * USABLE_SHARE)
        self._count = lru_cache(maxsize=None)(partial(count_tokens, model_id=model.model_id))

    @property
    def wants_json(self) -> bool:
        return self._persona.has_response_format and not self._journal.context.bypass_response_format

    def next_prompt(self, options: RunOptions) -> Prompt:
        """`options` are those with which the tools' hooks run, before the turn's first request."""
        persona, journal = self._persona, self._journal
        self._offers = self._tools.offers([*journal.earlier, *journal.current])
        if not self._start:
            if len(journal.current) == 1:
                self._store_preface(options)
            self._start = self._system_and_examples(options)
        rounds_done = len(journal.current) - 1
        is_last = rounds_done + 1 >= persona.max_rounds
        questions = 1 + sum(entry.message.role == "user" for entry in journal.earlier)
        forces = not is_last and not 0 < persona.forced_tool_count < questions
        forced = [tool.signature.model_name for tool in self._tools.attached if tool.forced and forces]
        return Prompt(
            self._messages(),
            tools=self._offers,
            forced_tool=forced[rounds_done] if rounds_done < len(forced) else None,
            text_only=is_last,
            temperature=persona.temperature,
            top_p=persona.top_p,
            effort=persona.thinking_effort,
            response_format=persona.json_format() if self.wants_json else None,
        )

    def cut_result(self, text: str) -> str:
        return cut(text, min(MAX_RESULT_TOKENS, self._room // 3), self._model.model_id)

    def was_asked_for(self, text: str) -> bool:
        filled, persona = self._filler(), self._persona
        written = (filled(one) for one in chain([persona.system_prompt], *persona.examples))
        prompt = Message(role="system", content="\n".join(written))
        return was_given(text, (prompt, *askers_messages(self._journal)))

    def was_told(self, text: str) -> bool:
        exchanges = self._exchanges([*self._journal.earlier, *self._journal.current])
        return was_given(text, (*self._start, *_flat(exchanges)))

    def _filler(self) -> Callable[[str], str]:
        """Its clock stands at the conversation's start. `_time_note` tells what it is now."""
        context, site = self._journal.context, self._services.site.get()
        values = _clock(self._journal.created_at)
        values |= {"site_url": site.url, "site_title": site.title, "site_description": site.description}
        for name in _FROM_CONTEXT:
            if (value := getattr(context, name)) is not None:
                values[name] = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        return partial(_PLACEHOLDER.sub, lambda match: values.get(match[1], match[0]))

    def _system_and_examples(self, options: RunOptions) -> list[Message]:
        persona, context, filled = self._persona, self._journal.context, self._filler()
        system = [
            filled(persona.system_prompt),
            context.custom_instructions,
            *self._from_hooks("customSystemMessage", options),
            *(entry.message.text for entry in self._journal.earlier if entry.message.role == "system"),
        ]
        messages = [Message(role="system", content="\n".join(filter(None, system)))]
        for question, answer in persona.examples:
            messages.append(Message(role="user", content=filled(question)))
            messages.append(Message(role="assistant", content=filled(answer)))
        return messages

    def _store_preface(self, options: RunOptions) -> None:
        """What is new in this turn goes before the user's message, and is stored to stay there.

        A turn that is tried again before any answer keeps its preface, but for the time.
        """
        stored = self._journal.current[0].preface
        news = _TIME_NOTE.sub("", stored.text) if stored else self._news(options)
        if text := self._time_note() + news:
            self._journal.add_preface(Preface(text=text, made_for=self._asker))

    def _time_note(self) -> str:
        began, moment = self._journal.created_at, self._now or datetime.now(UTC)
        if self._journal.current[0].turn == 1 and moment - began < STILL_THE_START:
            return ""
        then, now = _clock(began), _clock(moment)
        used = _PLACEHOLDER.findall("\n".join(chain([self._persona.system_prompt], *self._persona.examples)))
        name = next((name for name in now if name in used and now[name] != then[name]), None)
        return f"(The {name} is now {now[name]}.)\n\n" if name else ""

    def _news(self, options: RunOptions) -> str:
        texts = self._from_hooks("customContext", options)
        if found := self._excerpts(options, texts):
            texts.append(found)
        return "".join(f"{text}\n\n" for text in texts)

    def _excerpts(self, options: RunOptions, beside: Sequence[str]) -> str:
        """They take at most half of the room that the prompt and the question leave."""
        journal, deadline = self._journal, options.turn.deadline
        asked = [one.message for one in (*journal.earlier, journal.current[0]) if one.message.role == "user"]
        seconds = SEARCH_SECONDS if deadline is None else deadline - time.monotonic()
        questions, count = [one.text for one in asked[-2:]], self._persona.rag_conversation_chunks
        if not (hits := excerpts.find(self._services, self._persona_id, questions, count, seconds)):
            return ""
        taken = sum(map(self._count, [self._persona.system_prompt, self._tools_text(), *beside]))
        return excerpts.written(hits, (self._room - taken - _size(asked[-1:], self._count)) // 2, self._count)

    def _tools_text(self) -> str:
        return ", ".join(offer.as_json for offer in self._offers)

    def _from_hooks(self, hook: EntryPoint, options: RunOptions) -> list[str]:
        texts = []
        tools, left_out = self._tools.with_hook(hook)
        if left_out:
            self._services.error_log.record(
                "hook",
                self._persona.name,
                f"{hook} was skipped for {left_out.signature.tool_name} and tagged tools after it by name: "
                f"it runs for at most {MOST_TAGGED_HOOKS} of them. Attach the tools whose hooks must run.",
            )
        for tool in tools:
            run = self._toolbox.run(tool, "", replace(options, entry=hook))
            if run.error and run.error.kind != "stopped":
                self._services.error_log.record(
                    "hook", run.tool_name, f"{hook} was skipped: {run.error.message}", run.id
                )
            elif isinstance(run.output, str) and run.output.strip():
                texts.append(storable(run.output))
        return texts

    def _messages(self) -> list[Message]:
        """What is left out first: the oldest turns, then the examples, then this turn's oldest calls."""
        system, *examples = self._start
        history = self._exchanges(entry for entry in self._journal.earlier if entry.message.role != "system")
        (question,), *rounds = self._exchanges(self._journal.current)
        tools = self._tools_text()

        everything = [system, *examples, *_flat(history), question, *_flat(rounds)]
        if _size(everything, most_tokens) + most_tokens(tools) <= self._room:
            return everything

        room = self._room - self._count(tools) - _size([system, question], self._count)
        if room < 0:
            raise LimitError(
                f"The system prompt, the tools and the message do not fit the window of the model "
                f"'{self._model.name}' ({self._model.context_window:,} tokens)."
            )
        rounds = self._latest(rounds, room) or [self._squeezed(last, room) for last in rounds[-1:]]
        room -= _size(_flat(rounds), self._count)
        examples = _flat(self._latest([examples], room))
        kept = self._latest_turns(history, room - _size(examples, self._count))
        return [system, *examples, *_flat(kept), question, *_flat(rounds)]

    def _exchanges(self, entries: Iterable[Entry]) -> list[Exchange]:
        said = (entry for entry in entries if entry.message.content or entry.tool_uses or entry.attachments)
        return [[self._prefaced(entry), *(use.result_message() for use in entry.tool_uses)] for entry in said]

    def _prefaced(self, entry: Entry) -> Message:
        """What a hook said for one user is not shown in the turn of another."""
        # The model sees an image, so it needs the id only for a tool that could read one.
        files = [one for one in entry.attachments if self._reads_files or "image/" not in one.content_type]
        message = with_list_of_files(entry.message, files)
        if entry.preface is None or entry.preface.made_for != self._asker:
            return message
        text, content = entry.preface.text, message.content
        return Message(role="user", content=text + content if isinstance(content, str) else [text, *content])

    def _latest(self, exchanges: list[Exchange], room: int) -> list[Exchange]:
        for position in reversed(range(len(exchanges))):
            if (room := room - _size(exchanges[position], self._count)) < 0:
                return exchanges[position + 1 :]
        return list(exchanges)

    def _latest_turns(self, history: list[Exchange], room: int) -> list[Exchange]:
        """Old turns go in steps of about a quarter of the window, so that the start holds for a while."""
        start = len(history) - len(self._latest(history, room))
        if start == 0:
            return history
        # `most_tokens` is about four times the real count, and cheap enough for the whole history.
        sizes = accumulate((_size(exchange, most_tokens) for exchange in history), initial=0)
        steps = [size // self._room for size in sizes]
        halfway = (start + len(history) + 1) // 2
        start = next((at for at in range(start, halfway) if steps[at] > steps[at - 1]), start)
        while start < len(history) and history[start][0].role != "user":
            start += 1
        return history[start:]

    def _squeezed(self, exchange: Exchange, room: int) -> Exchange:
        """Results that each fit may not fit together."""
        calls, *results = exchange
        share = (room - _size([calls], self._count)) // len(results) - MESSAGE_TOKENS - CUT_NOTICE_TOKENS
        shorter = [{"content": cut(result.text, max(share, 1), self._model.model_id)} for result in results]
        return [
            calls,
            *(result.model_copy(update=update) for result, update in zip(results, shorter, strict=True)),
        ]


def _clock(moment: datetime) -> dict[str, str]:
    return {"time": f"{moment:%Y-%m-%d %H:%M:%S} UTC", "date": f"{moment:%B} {moment.day}, {moment.year}"}


def _flat(exchanges: Iterable[Exchange]) -> list[Message]:
    return [message for exchange in exchanges for message in exchange]


def _size(messages: Iterable[Message], count: Callable[[str], int]) -> int:
    return sum(
        MESSAGE_TOKENS
        + sum(count(part) if isinstance(part, str) else IMAGE_TOKENS for part in message.parts)
        + sum(MESSAGE_TOKENS + count(call.name) + count(call.arguments) for call in message.tool_calls)
        for message in messages
    )
