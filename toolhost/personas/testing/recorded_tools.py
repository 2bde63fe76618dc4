"""A runner in which no tool runs. The case answers each call and hook, also those of a model's code."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from threading import Lock
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from toolhost.errors import ArgumentsError
from toolhost.personas.testing.case import Case, RecordedReply, call_text
from toolhost.personas.toolbox import OfferedTool
from toolhost.text import well_formed
from toolhost.tools.python import PythonTool
from toolhost.tools.run import Run, RunError, RunOptions, Usage, new_run_id
from toolhost.tools.run_log import RunLog
from toolhost.tools.runner import Runner
from toolhost.tools.search import SEARCH_TOOLS
from toolhost.tools.signature import ToolSignature, read_arguments
from toolhost.tools.spec import Tool

NOT_RECORDED = "The tool is not available right now."


class MadeCall(BaseModel):
    tool: str
    arguments: JsonValue
    reply: Literal["recorded", "borrowed", "missing", "refused", "waiting"] = Field(
        description="`borrowed` is one recorded for other arguments. A call is `refused` as it would be in "
        "earnest, such as for wrong arguments, and `waiting` if the turn ended to ask for approval."
    )

    @property
    def shown(self) -> str:
        return call_text(self.tool, self.arguments) + (" (refused)" if self.reply == "refused" else "")


class _NoRunLog(RunLog):
    def record(self, run: Run, tool_id: int | None = None) -> None:
        """A trial is in no list of runs, and in no statistics."""


class RecordedTools(Runner):
    def __init__(self, real: Runner, case: Case, attached: Sequence[OfferedTool]) -> None:
        self.run_log = _NoRunLog(real.services.database)
        super().__init__(real.services, real.sandbox, self.run_log, real.tools, real.agents, real.modules)
        self.tool_search = real.tool_search
        self._attached = attached
        self.calls: list[MadeCall] = []
        self.missing_hooks: set[str] = set()
        self._case = case
        self._earlier = [call for message in reversed(case.messages) for call in message.calls]
        self._used: set[int] = set()
        self._lock = Lock()

    def run_any(self, tool: Tool | PythonTool, params: object, options: RunOptions) -> Run:
        signature, started_at = OfferedTool(tool).signature, datetime.now(UTC)
        if self._reaches_nothing(tool):
            return super().run_any(tool, params, options)
        is_hook = options.entry != "invoke"
        reply, kind = (
            self._hook(signature.tool_name, options.entry) if is_hook else self._call(signature, params)
        )
        error = None if reply.error is None else RunError(kind=kind, message=reply.error)
        return Run(
            id=new_run_id(started_at),
            tool_name=signature.tool_name,
            version=0,
            source="test",
            started_at=started_at,
            status="error" if error else "ok",
            output=None if error else reply.result,
            custom_raw=reply.custom_raw,
            error=error,
            usage=Usage(),
        )

    def has_reply_for(self, tool_name: str) -> bool:
        return any(reply.tool == tool_name for reply in self._case.replies)

    def _reaches_nothing(self, tool: Tool | PythonTool) -> bool:
        """The turn's own search, and a model's code, whose calls come back here."""
        if isinstance(tool, Tool):
            return tool.for_code is not None
        return tool.signature.tool_name == SEARCH_TOOLS and all(
            one.tool is not tool for one in self._attached
        )

    def _hook(self, tool: str, hook: str) -> tuple[RecordedReply, Literal["script"]]:
        text = next((one.text for one in self._case.hooks if (one.tool, one.hook) == (tool, hook)), None)
        if text is None:
            self.missing_hooks.add(f"{hook} of {tool}")
        return RecordedReply(tool=tool, result=text), "script"

    def _call(
        self, tool: ToolSignature, params: object
    ) -> tuple[RecordedReply, Literal["script", "arguments"]]:
        name = tool.tool_name
        try:
            arguments = well_formed(tool.check_arguments(params))
        except ArgumentsError as error:
            self.calls.append(MadeCall(tool=name, arguments=arguments_of(None, params), reply="refused"))
            return RecordedReply(tool=name, error=well_formed(str(error))), "arguments"
        with self._lock:
            reply = self._best(self._case.replies, name, arguments) or self._best(
                self._earlier, name, arguments
            )
            borrowed = (
                None if reply else self._next_unused([one for one in self._case.replies if one.tool == name])
            )
            how = "recorded" if reply else "borrowed" if borrowed else "missing"
            self.calls.append(MadeCall.model_validate({"tool": name, "arguments": arguments, "reply": how}))
        return reply or borrowed or RecordedReply(tool=name, error=NOT_RECORDED), "script"

    def _best(self, replies: Sequence[RecordedReply], name: str, arguments: object) -> RecordedReply | None:
        """Of those that name the most arguments. The same call may have had several replies in a row."""
        fitting = [one for one in replies if one.fits(name, arguments)]
        most = max((len(one.arguments) for one in fitting), default=0)
        return self._next_unused([one for one in fitting if len(one.arguments) == most])

    def _next_unused(self, replies: Sequence[RecordedReply]) -> RecordedReply | None:
        if not replies:
            return None
        reply = next((one for one in replies if id(one) not in self._used), replies[-1])
        self._used.add(id(reply))
        return reply


def arguments_of(tool: ToolSignature | None, params: object) -> JsonValue:
    """Of a call that did not run: as the tool would get them, or else as they came."""
    arguments: JsonValue = None
    with suppress(ArgumentsError):
        arguments = well_formed(dict(read_arguments(params)))
        arguments = well_formed(tool.check_arguments(params)) if tool else arguments
    return arguments
