"""A turn's events as changes to the page. The server renders all HTML, so there is one sanitiser."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal
from uuid import uuid4

from flask import Response, render_template
from pydantic import BaseModel

from toolhost.errors import NotFoundError
from toolhost.personas import events
from toolhost.personas.chats import Events
from toolhost.personas.transcript import ToolUse
from toolhost.web.current import current_host
from toolhost.web.endpoints.streams import event_stream
from toolhost.web.html.prose import answer_html, markdown
from toolhost.web.html.turns import CallView, turns_of

REDRAW_GROWTH = 1.02
"""Text is rendered again once it has grown by this much, which keeps a long answer's cost linear."""


class Update(BaseModel):
    """The kinds are those of admin_ui/chat/transcript.ts."""

    kind: Literal["conversation", "turns", "part", "text", "reasoning", "activity", "end"]
    value: str = ""


class Updates:
    templates = "conversations"
    """The folder that has turns.html and part.html."""

    def __init__(self) -> None:
        self._conversation_id = ""
        self._thinking_message = ""
        self._running: set[int] = set()
        self._is_stalled = False
        self._begin_text()

    def stream(self, turn: Events) -> Response:
        return event_stream(
            (update.model_dump_json() for event in turn for update in self.of(event)), turn.close
        )

    def of(self, event: events.Event) -> Iterator[Update]:
        match event:
            case events.Started():
                self._conversation_id, self._thinking_message = event.conversation_id, event.thinking_message
                yield Update(kind="conversation", value=event.conversation_id)
                yield from self._stored_turns()
                yield Update(kind="activity", value=self._thinking_message)
            case events.Text():
                yield from self._more_text(event.text)
            case events.Reasoning():
                yield from self._more_reasoning(event.reasoning)
            case events.Stalled():
                self._is_stalled = True
                yield Update(kind="activity", value=f"The model has sent nothing for {event.seconds} s.")
            case events.ToolStarted():
                self._running.add(event.use.id)
                yield self._call(event.use, event.loading_message)
                yield Update(kind="activity")
            case events.Preview():
                yield self._part(id=f"preview-{event.use_id}", html=markdown(event.text), is_preview=True)
            case events.ToolFinished():
                self._running.discard(event.use.id)
                yield self._call(event.use)
                if not self._running:
                    yield Update(kind="activity", value=self._thinking_message)
            case events.Done() | events.Failed():
                yield from self._stored_turns()
                yield Update(kind="end")

    def _begin_text(self) -> None:
        self._text_id, self._pieces, self._length, self._drawn = f"text-{uuid4().hex}", list[str](), 0, 0
        self._has_reasoning = False

    def _more_reasoning(self, piece: str) -> Iterator[Update]:
        if self._is_stalled:
            self._is_stalled = False
            yield Update(kind="activity", value=self._thinking_message)
        if not self._has_reasoning:
            self._has_reasoning = True
            yield self._part(id=f"reasoning-{uuid4().hex}", is_reasoning=True)
        yield Update(kind="reasoning", value=piece)

    def _more_text(self, piece: str) -> Iterator[Update]:
        if not self._pieces or self._is_stalled:
            self._is_stalled = False
            yield Update(kind="activity")
        self._pieces.append(piece)
        self._length += len(piece)
        if self._length < self._drawn * REDRAW_GROWTH:
            yield Update(kind="text", value=piece)
        else:
            self._drawn = self._length
            text = "".join(self._pieces)
            yield self._part(id=self._text_id, html=answer_html(text))
            # Markdown drops white space at the end, and the next piece would join the last word.
            if space := text[len(text.rstrip()) :]:
                yield Update(kind="text", value=space)

    def _call(self, use: ToolUse, loading_message: str = "") -> Update:
        self._begin_text()
        return self._part(
            call=CallView.of(use), loading_message=loading_message, conversation_id=self._conversation_id
        )

    def _stored_turns(self) -> Iterator[Update]:
        """The one before too: a new message closes the calls that were waiting in it."""
        with suppress(NotFoundError):
            transcript = current_host().personas.conversations.get(self._conversation_id)
            turns = turns_of(transcript, transcript.turn, 2)
            html = render_template(
                f"{self.templates}/turns.html", transcript=transcript, turns=turns, is_live=True
            )
            yield Update(kind="turns", value=html)

    def _part(self, **values: object) -> Update:
        return Update(kind="part", value=render_template(f"{self.templates}/part.html", **values))
