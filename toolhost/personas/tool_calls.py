"""Answers the calls that a model made in one round: each is refused, waits for approval, or runs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from itertools import takewhile
from queue import SimpleQueue

from toolhost.errors import ArgumentsError
from toolhost.personas import results
from toolhost.personas.events import (
    Event,
    Preview,
    ToolFinished,
    ToolStarted,
)
from toolhost.personas.prompt import PromptBuilder
from toolhost.personas.provenance import Proposal
from toolhost.personas.tool_modes import TurnTools
from toolhost.personas.toolbox import Toolbox
from toolhost.personas.transcript import ToolUse
from toolhost.personas.turn_journal import TurnJournal
from toolhost.stopping import StopSignal
from toolhost.text import storable
from toolhost.tools.run import Run, RunOptions
from toolhost.tools.run_log import outcome_of

MAX_CALLS_IN_A_ROUND = 32


class ToolCalls:
    def __init__(
        self,
        toolbox: Toolbox,
        tools: TurnTools,
        journal: TurnJournal,
        stop: StopSignal,
        prompts: PromptBuilder,
    ) -> None:
        self._toolbox = toolbox
        self._tools = tools
        self._journal = journal
        self._stop = stop
        self._prompts = prompts
        self.runs: dict[str, Run] = {}
        """By id, so that the reply need not read them back."""

    def settle(self, uses: Sequence[ToolUse], options: RunOptions) -> Iterator[Event]:
        """Gives each call one result: in order, and so only up to the first that waits for approval."""
        for position, use in enumerate(uses):
            if use.result is None and (refusal := self._refusal(use, position)):
                state = "declined" if use.state == "declined" else "error"
                self._journal.advance(use, state=state, result=refusal)
                yield ToolFinished(use=use, run=None)
        unanswered = (use for use in uses if use.result is None)
        ready = list(takewhile(lambda use: use.state != "waiting", unanswered))
        while ready:
            parallel = takewhile(lambda use: self._tools[use.tool_name].signature.parallel_safe, ready)
            batch = list(parallel) or ready[:1]
            del ready[: len(batch)]
            yield from self._run_together(batch, options)

    def _refusal(self, use: ToolUse, position: int) -> str | None:
        """Why the call cannot run. One that needs approval is set waiting."""
        if use.state in ("running", "declined"):
            return results.INTERRUPTED if use.state == "running" else results.DECLINED[use.approver]
        if position >= MAX_CALLS_IN_A_ROUND:
            return f"Error: The tool did not run: make at most {MAX_CALLS_IN_A_ROUND} calls at a time."
        if use.tool_name not in self._tools:
            known = [
                offer.name for offer in self._tools.offers([*self._journal.earlier, *self._journal.current])
            ]
            return results.unknown_tool(use.tool_name, known)
        signature = self._tools[use.tool_name].signature
        approver = signature.approver if self._journal.can_ask_caller else "admin"
        # The tool may have come to need an admin's approval while the asker was deciding.
        is_too_weak = use.state == "approved" and (use.approver, approver) == ("asker", "admin")
        if not (signature.requires_approval and (use.state == "pending" or is_too_weak)):
            return None
        rule = self._tools[use.tool_name].approval_rule
        try:
            reason = rule(self._proposal(use)) if rule else None
            if rule and not reason:
                return None
            if not self._journal.can_ask:
                return results.CANNOT_ASK
            signature.check_arguments(use.arguments)
        except ArgumentsError as error:
            return storable(f"Error: {error}")
        self._journal.advance(
            use, state="waiting", approver=approver, approval_reason=reason, decided_by=None
        )
        return None

    def _proposal(self, use: ToolUse) -> Proposal:
        check, earlier = self._tools[use.tool_name].signature.check_arguments, []
        uses = (one for entry in self._journal.current for one in entry.tool_uses)
        for other in takewhile(lambda one: one is not use, uses):
            if other.tool_name == use.tool_name:
                with suppress(ArgumentsError):
                    earlier.append(check(other.arguments))
        return Proposal(check(use.arguments), earlier, self._prompts, self._journal.can_ask)

    def _run_together(self, batch: Sequence[ToolUse], options: RunOptions) -> Iterator[Event]:
        tools = [self._tools[use.tool_name] for use in batch]
        for use, tool in zip(batch, tools, strict=True):
            running = use.model_copy(update={"state": "running"})
            yield ToolStarted(use=running, loading_message=tool.signature.loading_message)
        if len(batch) == 1 and not tools[0].mentions("streamCustomRaw"):
            # On the caller's thread, where a Python tool finds the caller's connections.
            yield self._run(batch[0], options, None)
            return

        news: SimpleQueue[Preview | Future[ToolFinished]] = SimpleQueue()
        # If the client leaves, the block still waits for the runs, and each stores its own result.
        with ThreadPoolExecutor(len(batch), "toolhost-call") as threads:
            for use in batch:
                running_call = threads.submit(copy_context().run, self._run, use, options, news.put)
                running_call.add_done_callback(news.put)
            for _ in batch:
                while isinstance(item := news.get(), Preview):
                    yield item
                yield item.result()

    def _run(self, use: ToolUse, options: RunOptions, show: Callable[[Preview], None] | None) -> ToolFinished:
        if show:
            turn = replace(
                options.turn, on_custom_raw=lambda text: show(Preview(use_id=use.id, text=storable(text)))
            )
            options = replace(options, turn=turn)
        self._journal.advance(use, state="running")
        with self._stop.applied():
            run = self._toolbox.run(self._tools[use.tool_name], use.arguments, options)
        self.runs[run.id] = run
        result = self._prompts.cut_result(results.result_text(run))
        self._journal.finish(
            use, state=outcome_of(run), result=result, custom_raw=run.custom_raw, run_id=run.id
        )
        return ToolFinished(use=use, run=run)
