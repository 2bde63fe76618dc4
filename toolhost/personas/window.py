"""Fits a conversation into a model's context window. A call is never parted from its result."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import lru_cache, partial

from toolhost.errors import LimitError
from toolhost.models.messages import Message, ToolOffer
from toolhost.models.spec import ModelSpec
from toolhost.models.tokens import count_tokens, most_tokens
from toolhost.personas.briefing import Briefing
from toolhost.personas.results import MAX_RESULT_TOKENS, cut
from toolhost.personas.transcript import Entry

# Most models have a vocabulary that we lack, so counts are estimates.
USABLE_SHARE = 0.9
MESSAGE_TOKENS = 5
IMAGE_TOKENS = 1600
CUT_NOTICE_TOKENS = 20

Exchange = list[Message]
"""A message, with the results of its calls."""


class Window:
    def __init__(self, model: ModelSpec, briefing: Briefing, offers: Sequence[ToolOffer]) -> None:
        self._model = model
        self._briefing = briefing
        self._tools = json.dumps([asdict(offer) for offer in offers], ensure_ascii=False)
        self._room = int((model.context_window - model.output_tokens) * USABLE_SHARE)
        self._count = lru_cache(maxsize=None)(partial(count_tokens, model_id=model.model_id))

    def cut_result(self, text: str) -> str:
        return cut(text, min(MAX_RESULT_TOKENS, self._room // 3), self._model.model_id)

    def messages(self, earlier: Sequence[Entry], current: Sequence[Entry]) -> list[Message]:
        """What goes first: the oldest turns, then the examples, then this turn's oldest calls."""
        instructions = [entry.message.text for entry in earlier if entry.message.role == "system"]
        system = Message(role="system", content="\n".join([self._briefing.system, *instructions]))
        question = self._prefaced(current[0].message)
        history = _exchanges(entry for entry in earlier if entry.message.role != "system")
        rounds, examples = _exchanges(current[1:]), self._briefing.examples

        everything = [system, *examples, *_flat(history), question, *_flat(rounds)]
        if _size(everything, most_tokens) + most_tokens(self._tools) <= self._room:
            return everything

        room = self._room - self._count(self._tools) - _size([system, question], self._count)
        if room < 0:
            raise LimitError(
                f"The system prompt, the tools and the message do not fit the window of the model "
                f"'{self._model.name}' ({self._model.context_window:,} tokens)."
            )
        rounds = self._latest(rounds, room) or [self._squeezed(last, room) for last in rounds[-1:]]
        room -= _size(_flat(rounds), self._count)
        examples = _flat(self._latest([examples], room))
        kept = self._latest(history, room - _size(examples, self._count))
        while len(kept) < len(history) and kept and kept[0][0].role != "user":
            del kept[0]
        return [system, *examples, *_flat(kept), question, *_flat(rounds)]

    def _prefaced(self, message: Message) -> Message:
        if not (preface := self._briefing.preface):
            return message
        content = (
            preface + message.content if isinstance(message.content, str) else [preface, *message.content]
        )
        return Message(role="user", content=content)

    def _latest(self, exchanges: list[Exchange], room: int) -> list[Exchange]:
        for position in reversed(range(len(exchanges))):
            if (room := room - _size(exchanges[position], self._count)) < 0:
                return exchanges[position + 1 :]
        return list(exchanges)

    def _squeezed(self, exchange: Exchange, room: int) -> Exchange:
        """Results that each fit may not fit together."""
        calls, *results = exchange
        share = (room - _size([calls], self._count)) // len(results) - MESSAGE_TOKENS - CUT_NOTICE_TOKENS
        shorter = [{"content": cut(result.text, max(share, 1), self._model.model_id)} for result in results]
        return [
            calls,
            *(result.model_copy(update=update) for result, update in zip(results, shorter, strict=True)),
        ]


def _exchanges(entries: Iterable[Entry]) -> list[Exchange]:
    said = (entry for entry in entries if entry.message.content or entry.tool_uses)
    return [[entry.message, *(use.result_message() for use in entry.tool_uses)] for entry in said]


def _flat(exchanges: Iterable[Exchange]) -> list[Message]:
    return [message for exchange in exchanges for message in exchange]


def _size(messages: Iterable[Message], count: Callable[[str], int]) -> int:
    return sum(
        MESSAGE_TOKENS
        + sum(count(part) if isinstance(part, str) else IMAGE_TOKENS for part in message.parts)
        + sum(MESSAGE_TOKENS + count(call.name) + count(call.arguments) for call in message.tool_calls)
        for message in messages
    )
