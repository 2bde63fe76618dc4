"""Makes a case of one turn of a conversation. What the persona did then is what it must do."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice

from pydantic import JsonValue
from sqlalchemy import select

from toolhost.context import Context
from toolhost.db.conversations import ConversationRow
from toolhost.db.database import Database
from toolhost.db.runs import RunRow
from toolhost.errors import ArgumentsError, InvalidError, NotFoundError
from toolhost.models.messages import Image, Json, ToolCall, parse_json
from toolhost.personas.results import CANNOT_ASK
from toolhost.personas.testing.case import CallPattern, Case, RecordedHook, RecordedReply, folded
from toolhost.personas.transcript import Entry, ToolUse, Transcript
from toolhost.text import clip
from toolhost.tools.code import RUN_CODE, is_code
from toolhost.tools.run import Run
from toolhost.tools.run_log import RunLog
from toolhost.tools.search import SEARCH_TOOLS
from toolhost.validation import invalid_input

MOST_CALLS_EXPECTED = 20
MOST_FACTS_EXPECTED = 3
_MOST_WORDS = 3
"""Longer text is the model's own wording, which differs each time."""
_MADE_BY_ADMINS = ("panel", "cli")


class Keeper:
    def __init__(self, database: Database, runs: RunLog, transcript: Transcript, turn: int | None) -> None:
        """Without `turn`, the latest."""
        self._database, self._runs, self._transcript = database, runs, transcript
        self._turn = transcript.turn if turn is None else turn
        if not 0 < self._turn <= transcript.turn:
            raise InvalidError(f"The conversation's turns are numbered from 1 to {transcript.turn}.")
        ending = transcript.ending if self._turn == transcript.turn else transcript.endings.get(self._turn)
        if ending and (ending.notice or ending.status == "running"):
            why = ending.notice or "The persona is still answering."
            raise InvalidError(f"Only a turn that ended well can be a test. {why}")
        entries = [one for one in transcript.entries if not one.interrupted]
        self._earlier = [one for one in entries if one.turn < self._turn]
        self._question, *self._rounds = [one for one in entries if one.turn == self._turn]

    def case(self, name: str, taken: Collection[str], attached: Iterable[str]) -> Case:
        """`attached` names the persona's tools. With no name, it is named after the question."""
        uses = [use for entry in self._rounds for use in entry.tool_uses]
        replies = [reply for use in uses if use.result is not None for reply in self._replies_to(use)]
        waiting = [_pattern(use.tool_name, _arguments(use)) for use in uses if use.result is None]
        # What failed at first and was then put right need not be repeated.
        worked = {one.tool for one in replies if one.error is None}
        calls = [
            _pattern(one.tool, one.arguments) for one in replies if not one.error or one.tool not in worked
        ]
        expected = list({one.model_dump_json(): one for one in calls + waiting}.values())
        question, context = self._question.message.text, self._context()
        asker = self._transcript.caller.on_behalf_of(context)
        fields = {
            "name": name.strip() or _free_name(question, taken),
            "messages": [
                *filter(None, (_message(one, asker) for one in self._earlier)),
                _message(self._question),
            ],
            "must_call": expected[:MOST_CALLS_EXPECTED],
            "must_not_call": sorted(set(attached) - {one.tool for one in expected}),
            "must_contain": _facts(replies, question, " ".join(one.message.text for one in self._rounds)),
            "replies": replies,
            "hooks": self._hooks(),
            "context": context.model_dump(exclude_defaults=True, exclude={"conversation_id", "messages"}),
            "asked_at": self._question.created_at.replace(microsecond=0),
            "from_production": self._transcript.source not in _MADE_BY_ADMINS,
        }
        with invalid_input("This conversation cannot be a test"):
            return Case.model_validate(fields)

    def _replies_to(self, use: ToolUse) -> Iterator[RecordedReply]:
        """None for a search, or for a call that never reached a tool: a test refuses those by itself."""
        was_refused = use.state == "error" and use.run_id is None and use.result != CANNOT_ASK
        if use.tool_name == SEARCH_TOOLS or was_refused:
            return
        run = self._run(use.run_id)
        if run is None and use.tool_name == RUN_CODE:
            raise InvalidError(
                "The record of this turn's code is gone. Ask again, and keep that conversation."
            )
        if run and is_code(run):
            yield from _calls_of(run)
        elif run is None or (run.error and run.error.kind != "arguments"):
            yield _as_told(use)
        elif not run.error:
            checked = run.recording.params if run.recording else None
            arguments = checked if isinstance(checked, dict) else _arguments(use)
            yield RecordedReply(
                tool=use.tool_name, arguments=arguments, result=run.output, custom_raw=use.custom_raw
            )

    def _run(self, run_id: str | None) -> Run | None:
        """Runs are removed sooner than conversations."""
        with suppress(NotFoundError):
            return self._runs.get(run_id) if run_id else None
        return None

    def _hooks(self) -> list[RecordedHook]:
        later = (one.created_at for one in self._transcript.entries if one.turn > self._turn)
        query = select(RunRow.id).where(
            RunRow.conversation_id == self._transcript.id,
            RunRow.hook.is_not(None),
            RunRow.started_at >= self._question.created_at,
            *(RunRow.started_at < end for end in islice(later, 1)),
        )
        with self._database.read() as session:
            run_ids = session.scalars(query.order_by(RunRow.id)).all()
        texts = {(run.tool_name, run.hook): run.output for run in map(self._run, run_ids) if run}
        return [
            RecordedHook.model_validate(
                {"tool": tool, "hook": hook, "text": text if isinstance(text, str) else ""}
            )
            for (tool, hook), text in texts.items()
        ]

    def _context(self) -> Context:
        """A conversation stores that of its latest turn only."""
        query = select(ConversationRow.context).filter_by(public_id=self._transcript.id)
        with self._database.read() as session:
            latest = Context.model_validate(session.scalar(query) or {})
        author = self._question.author
        return latest if author == latest.username else Context(username=author)


def _message(entry: Entry, asker: str | None = None) -> Json | None:
    message, preface = entry.message, entry.preface
    images = [part for part in message.parts if isinstance(part, Image)]
    if not (message.text.strip() or entry.tool_uses or entry.attachments or images):
        return None
    is_users = message.role == "user"
    return {
        "role": message.role,
        "text": message.text,
        "preface": preface.text if preface and preface.made_for == asker else "",
        "calls": [_as_told(use) for use in entry.tool_uses],
        "attachments": entry.attachments if is_users else (),
        "images": images if is_users else (),
    }


def _as_told(use: ToolUse) -> RecordedReply:
    told, call = use.result or "", {"tool": use.tool_name, "arguments": _arguments(use)}
    if use.result_message().is_error:
        return RecordedReply.model_validate(call | {"error": told.removeprefix("Error: ")})
    result: JsonValue = told
    with suppress(ValueError):
        result = parse_json(told) if told.startswith(("{", "[")) else told
    return RecordedReply.model_validate(call | {"result": result, "custom_raw": use.custom_raw})


def _calls_of(code: Run) -> Iterator[RecordedReply]:
    for call in code.recording.calls if code.recording else ():
        tool = call.name.removeprefix("tools.")
        if (
            tool == call.name
            or call.error_code == ArgumentsError.code
            or not code.calls[call.position].run_id
        ):
            continue
        if not call.complete:
            raise InvalidError(
                f"This conversation cannot be a test: a reply of {tool} was too large to keep."
            )
        arguments = call.args[0] if call.args and isinstance(call.args[0], dict) else {}
        yield RecordedReply(tool=tool, arguments=arguments, result=call.result, error=call.error_message)


def _arguments(use: ToolUse) -> Json:
    with suppress(ArgumentsError):
        return ToolCall(id="", name="", arguments=use.arguments).parsed_arguments()
    return {}


def _pattern(tool: str, arguments: Json) -> CallPattern:
    return CallPattern(
        tool=tool, arguments={key: one for key, one in arguments.items() if not _is_prose(one)}
    )


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and len(value.split()) > _MOST_WORDS


def _facts(replies: Sequence[RecordedReply], question: str, answer: str) -> list[str]:
    """What the answer has from the tools, and could not have from the question."""
    question, answer = folded(question), folded(answer)
    values = dict.fromkeys(value for reply in replies for value in _short_values(reply.result))
    facts = (
        value
        for value in values
        if (words := folded(value)) in answer
        and words not in question
        and re.search(rf"(?<!\w){re.escape(words)}(?!\w)", answer)
    )
    return list(islice(facts, MOST_FACTS_EXPECTED))


def _short_values(value: JsonValue) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _short_values(member)
    elif value is not None and not isinstance(value, bool) and not _is_prose(value):
        text = value.strip() if isinstance(value, str) else json.dumps(value)
        if 1 < len(text) <= 200:
            yield text


def _free_name(question: str, taken: Collection[str]) -> str:
    stem = clip("".join(filter(str.isprintable, " ".join(question[:1000].split()))).strip(), 60) or "Untitled"
    names = (f"{stem} ({number})" if number > 1 else stem for number in count(1))
    return next(name for name in names if name not in taken)
