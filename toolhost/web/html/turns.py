"""A transcript, laid out for its macros."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from flask import request

from toolhost.connections.personal import PAGE_PATH
from toolhost.errors import ArgumentsError, NotFoundError
from toolhost.models.messages import parse_json
from toolhost.personas.transcript import Entry, ToolUse, Transcript
from toolhost.tools.signature import read_arguments
from toolhost.web.current import current_host
from toolhost.web.html.prose import answer_html
from toolhost.web.html.tool_results import Drawing, drawing_of

TURNS_PER_PAGE = 30


@dataclass(frozen=True)
class CallView:
    use: ToolUse
    arguments: object
    """Their text, where it is not a JSON object."""
    drawing: Drawing | None

    @classmethod
    def of(cls, use: ToolUse) -> "CallView":
        arguments: object = use.arguments
        with suppress(ArgumentsError):
            arguments = read_arguments(use.arguments)
        return cls(use, arguments, _drawing(use))

    @property
    def needs_account(self) -> bool:
        """It failed for want of a personal connection, be it in a tool that it called."""
        return self.use.state in ("error", "returned_error") and PAGE_PATH in (self.use.result or "")


@dataclass(frozen=True)
class Said:
    entry: Entry
    calls: list[CallView]

    @property
    def html(self) -> str:
        return answer_html(self.entry.message.text)

    @property
    def structured(self) -> object:
        """An answer in a persona's response format, which Markdown would garble."""
        with suppress(ValueError):
            if isinstance(value := parse_json(self.entry.message.text), dict):
                return value
        return None


@dataclass(frozen=True)
class TurnView:
    number: int
    said: list[Said]


def wanted_turn(transcript: Transcript) -> int:
    """The last that the page shows."""
    return min(max(request.args.get("up_to", transcript.turn, type=int), 0), transcript.turn)


def turns_of(transcript: Transcript, last: int, count: int = TURNS_PER_PAGE) -> list[TurnView]:
    entries = (entry for entry in transcript.entries if last - count < entry.turn <= last)
    return [
        TurnView(number, [Said(entry, [CallView.of(use) for use in entry.tool_uses]) for entry in group])
        for number, group in groupby(entries, lambda entry: entry.turn)
    ]


def _drawing(use: ToolUse) -> Drawing | None:
    """Built-in and Python tools are not stored, and have none."""
    if use.state == "ok" and use.result:
        with suppress(NotFoundError):
            return drawing_of(current_host().tools.get(use.tool_name).spec, use.result)
    return None
