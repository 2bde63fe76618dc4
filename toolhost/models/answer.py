"""An answer as it arrives. The request runs on a thread of its own, so its reader is never stuck in it."""

import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Self

from toolhost.models.messages import (
    Completion,
    Finish,
    Message,
    ModelEvent,
    ReasoningDelta,
    RequestSent,
    Spent,
    TextDelta,
    Tokens,
    TokenUse,
    ToolCall,
    Waiting,
)
from toolhost.models.tokens import count_tokens
from toolhost.models.transport import Exchange
from toolhost.text import storable

WAITING_SECONDS = 1.0
_MOST_COUNTED_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Ending:
    finish: Finish
    calls: list[ToolCall] = field(default_factory=list)
    opaque: dict[str, Any] = field(default_factory=dict)


class Draft:
    """The request's thread writes to it, and the answer's reader takes its events."""

    def __init__(self, seconds: float) -> None:
        self.events: SimpleQueue[RequestSent | TextDelta | ReasoningDelta | Ending | Exception] = (
            SimpleQueue()
        )
        put = self.events.put
        self.exchange = Exchange(seconds, on_send=lambda body: put(RequestSent(body)))
        self.reported = Tokens()
        self.heard_at = time.monotonic()
        self._has_said = self._has_thought = False

    @property
    def has_begun(self) -> bool:
        return self._has_said or self._has_thought

    def heard(self, reported: Tokens) -> None:
        self.reported, self.heard_at = reported, time.monotonic()

    def say(self, text: str) -> None:
        # Blank lines follow `</think>`.
        if text := text.lstrip() if self._has_thought and not self._has_said else text:
            self._has_said = True
            self.events.put(TextDelta(storable(text)))

    def think(self, text: str, *, is_new_paragraph: bool = False) -> None:
        if text := "\n\n" + text if is_new_paragraph and self._has_thought else text:
            self.events.put(ReasoningDelta(storable(text)))
        self._has_thought = True

    def cancel(self) -> None:
        # First, so that the reader does not see the failure that aborting causes.
        self.events.put(Ending("cancelled"))
        self.exchange.abort()


class Answer:
    """Iterate it: each request as it is sent, the words as they come, and last a Completion."""

    def __init__(self, events: Generator[ModelEvent, None, None], draft: Draft) -> None:
        self._events = events
        self._draft = draft

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> ModelEvent:
        return next(self._events)

    def cancel(self) -> None:
        """From any thread. The Completion follows at once, with the words so far."""
        self._draft.cancel()

    def close(self) -> None:
        self._events.close()


def read_answer(
    draft: Draft,
    ask: Callable[[], Ending],
    model_name: str,
    prompt_tokens: int,
    settle: Callable[[Spent], TokenUse],
) -> Generator[ModelEvent, None, None]:
    """`settle` is called once, also when the request fails or its reader leaves."""
    said: list[str] = []
    thought: list[str] = []
    ending: Ending | None = Ending("cancelled")
    try:
        Thread(target=_run, args=(ask, draft), name="toolhost-model", daemon=True).start()
        while not isinstance(event := next_event(draft), Ending):
            if isinstance(event, Exception):
                ending = None
                raise event
            if isinstance(event, TextDelta | ReasoningDelta):
                (said if isinstance(event, TextDelta) else thought).append(event.text)
            yield event
        is_empty = event.finish == "stop" and not event.calls and not "".join(said).strip()
        ending = replace(event, finish="empty") if is_empty else event
    finally:
        draft.exchange.abort()
        written = [*said, *thought, *(call.arguments for call in (ending.calls if ending else ()))]
        usage = settle(_spent(draft, ending.finish if ending else None, prompt_tokens, "".join(written)))
    message = Message(
        role="assistant",
        content="".join(said),
        reasoning="".join(thought).strip(),
        tool_calls=ending.calls,
        model=model_name,
        opaque=ending.opaque,
    )
    yield Completion(message, usage, ending.finish)


def _run(ask: Callable[[], Ending], draft: Draft) -> None:
    try:
        draft.events.put(ask())
    except Exception as error:
        draft.events.put(error)


def next_event(draft: Draft) -> RequestSent | TextDelta | ReasoningDelta | Waiting | Ending | Exception:
    try:
        return draft.events.get(timeout=WAITING_SECONDS)
    except Empty:
        return Waiting(time.monotonic() - draft.heard_at)


def _spent(draft: Draft, finish: Finish | None, prompt_tokens: int, written: str) -> Spent:
    """Most servers report tokens at the end of an answer, and charge for one that is cut short."""
    reported, is_whole = draft.reported, finish not in (None, "cancelled")
    if (is_whole and reported.input + reported.output) or not (draft.exchange.may_be_billed or written):
        return Spent(reported, finish)
    output = max(reported.output, count_tokens(written[:_MOST_COUNTED_CHARACTERS]) if written else 0)
    tokens = replace(reported, input=reported.input or prompt_tokens, output=output, cost=None)
    return Spent(tokens, finish, is_estimated=True)
