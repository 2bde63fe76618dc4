"""One trial: the persona answers a case through the real loop, and the answer is judged."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from toolhost.accounts.caller import Caller
from toolhost.models.messages import TokenUse
from toolhost.models.spec import ModelSpec
from toolhost.models.usage.meter import Meter
from toolhost.personas.events import Done, Failed, Reply
from toolhost.personas.spec import Persona
from toolhost.personas.testing.case import Case, call_text, folded
from toolhost.personas.testing.journal import TrialJournal
from toolhost.personas.testing.recorded_tools import MadeCall, RecordedTools, arguments_of
from toolhost.personas.tool_modes import TurnTools
from toolhost.personas.toolbox import OfferedTool, Toolbox
from toolhost.personas.turn import Turn, TurnSettings
from toolhost.stopping import on_stop
from toolhost.text import storable
from toolhost.tools.catalog import Catalog
from toolhost.tools.runner import Runner


@dataclass(frozen=True)
class Candidate:
    """One version of a persona on one model."""

    label: str
    persona: Persona
    persona_id: int | None
    """Whose documents are searched, and whose budget pays."""
    model: ModelSpec
    attached: Sequence[OfferedTool]
    catalog: Catalog


class Trial(BaseModel):
    passed: bool
    failures: list[str]
    notes: list[str] = Field(description="What was not as in the recorded conversation.")
    answer: str
    calls: list[MadeCall]
    usage: TokenUse
    seconds: float


def run_trial(runner: Runner, candidate: Candidate, case: Case, payer: Caller) -> Trial:
    began, tools = time.monotonic(), RecordedTools(runner, case, candidate.attached)
    last, unanswered = _play(tools, candidate, case, payer)
    calls, reply = tools.calls + unanswered, last.reply
    failures = [last.message] if isinstance(last, Failed) else list(_failures(case, reply, calls))
    notes = [
        f"{one.shown} got a reply recorded for other arguments." for one in calls if one.reply == "borrowed"
    ]
    notes += [f"The hook {hook} has no recording, and added nothing." for hook in sorted(tools.missing_hooks)]
    return Trial(
        passed=not failures,
        failures=list(dict.fromkeys(map(storable, failures))),
        notes=list(dict.fromkeys(notes)),
        answer=storable(reply.text),
        calls=calls,
        usage=reply.usage,
        seconds=round(time.monotonic() - began, 3),
    )


def _play(
    tools: RecordedTools, candidate: Candidate, case: Case, payer: Caller
) -> tuple[Done | Failed, list[MadeCall]]:
    """Gives the last event, and the calls that never reached `tools`."""
    # Nothing runs, so the persona may have all of its tools whoever starts the test.
    caller, services = payer.model_copy(update={"trusted": True}), tools.services
    journal = TrialJournal(case, caller, [tool.signature.tool_name for tool in candidate.attached])
    settings = TurnSettings(
        candidate.persona,
        candidate.model,
        candidate.attached,
        caller,
        persona_id=candidate.persona_id,
        # With no context, or the case's user would pay.
        meter=Meter(payer),
        now=journal.created_at,
        catalog=candidate.catalog,
    )
    while True:
        toolbox = Toolbox(services, tools.tools.get_named, tools)
        turn = Turn(services, toolbox, tools.run_log, settings, journal)
        on_stop(turn.stop)
        (last,) = deque(turn.events(), maxlen=1)
        assert isinstance(last, Done | Failed)
        waiting = [use for entry in journal.current for use in entry.tool_uses if use.state == "waiting"]
        if last.reply.status != "needs_approval" or not tools.has_reply_for(waiting[0].tool_name):
            break
        waiting[0].state = "approved"

    known = TurnTools(
        tools,
        candidate.persona,
        candidate.attached,
        [caller],
        candidate.model.context_window,
        candidate.catalog,
    )
    return last, [
        MadeCall(
            tool=storable(use.tool_name),
            arguments=arguments_of(
                known[use.tool_name].signature if use.tool_name in known else None, use.arguments
            ),
            reply="waiting" if use.result is None else "refused",
        )
        for use in last.reply.tool_uses
        if use.run_id is None
    ]


def _failures(case: Case, reply: Reply, calls: Sequence[MadeCall]) -> Iterator[str]:
    if reply.notice:
        yield reply.notice
    for wanted in case.must_call:
        same = [one for one in calls if one.tool == wanted.tool]
        if not any(one.reply != "refused" and wanted.fits(one.tool, one.arguments) for one in same):
            instead = f" It called {', '.join(one.shown for one in same[:3])}." if same else ""
            yield f"It did not call {call_text(wanted.tool, wanted.arguments)}.{instead}"
    for call in calls:
        if any(banned.fits(call.tool, call.arguments or {}) for banned in case.must_not_call):
            yield f"It called {call.shown}, which it must not."
        elif call.reply == "missing" or (call.reply == "waiting" and not _is_known(case, call)):
            yield f"It called {call.shown}, for which the case has no reply."
    answer = folded(reply.text)
    yield from (f'The answer lacks "{words}".' for words in case.must_contain if folded(words) not in answer)
    yield from (f'The answer has "{words}".' for words in case.must_not_contain if folded(words) in answer)


def _is_known(case: Case, call: MadeCall) -> bool:
    return any(one.tool == call.tool for one in (*case.must_call, *case.replies))
