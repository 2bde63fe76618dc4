"""Gives every call of one round exactly one result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from itertools import takewhile
from queue import SimpleQueue

from toolhost.errors import ArgumentsError
from toolhost.personas import results
from toolhost.personas.events import Preview, ToolFinished, ToolStarted
from toolhost.personas.journal import Journal
from toolhost.personas.toolbox import OfferedTool, Toolbox
from toolhost.personas.transcript import ToolUse
from toolhost.text import storable
from toolhost.tools.run import Run, RunOptions

MAX_CALLS_IN_A_ROUND = 32
CallEvent = ToolStarted | Preview | ToolFinished


class Calls:
    def __init__(
        self,
        journal: Journal,
        toolbox: Toolbox,
        tools: Mapping[str, OfferedTool],
        options: RunOptions,
        cut: Callable[[str], str],
    ) -> None:
        """`tools` are by their tool_name."""
        self._journal = journal
        self._toolbox = toolbox
        self._tools = tools
        self._options = options
        self._cut = cut
        self.runs: dict[str, Run] = {}

    def settle(self, uses: Sequence[ToolUse]) -> Iterator[CallEvent]:
        """In order, and so only up to the first call that waits for approval."""
        for position, use in enumerate(uses):
            if use.result is None and (refusal := self._judge(use, position)):
                self._journal.advance(
                    use, state="declined" if use.state == "declined" else "error", result=refusal
                )
                yield ToolFinished(use=use, run=None)
        ready = list(
            takewhile(lambda use: use.state != "waiting", (use for use in uses if use.result is None))
        )
        while ready:
            batch = (
                list(takewhile(lambda use: self._tools[use.tool_name].signature.parallel_safe, ready))
                or ready[:1]
            )
            del ready[: len(batch)]
            yield from self._run_together(batch)

    def _judge(self, use: ToolUse, position: int) -> str | None:
        """Why the call cannot run. One that needs approval is set waiting."""
        if use.state in ("running", "declined"):
            return results.INTERRUPTED if use.state == "running" else results.DECLINED
        if position >= MAX_CALLS_IN_A_ROUND:
            return f"Error: The tool did not run: make at most {MAX_CALLS_IN_A_ROUND} calls at a time."
        if use.tool_name not in self._tools:
            return results.unknown_tool(
                use.tool_name, [tool.signature.model_name for tool in self._tools.values()]
            )
        signature = self._tools[use.tool_name].signature
        if use.state != "pending" or not signature.requires_approval:
            return None
        if not self._journal.can_ask:
            return results.CANNOT_ASK
        try:
            signature.check_arguments(use.arguments)
        except ArgumentsError as error:
            return storable(f"Error: {error}")
        self._journal.advance(use, state="waiting")
        return None

    def _run_together(self, batch: Sequence[ToolUse]) -> Iterator[CallEvent]:
        tools = [self._tools[use.tool_name] for use in batch]
        for use, tool in zip(batch, tools, strict=True):
            running = use.model_copy(update={"state": "running"})
            yield ToolStarted(use=running, loading_message=tool.signature.loading_message)
        if len(batch) == 1 and not tools[0].mentions("streamCustomRaw"):
            # On the caller's thread, where a Python tool finds the caller's connections.
            yield self._run(batch[0], None)
            return

        news: SimpleQueue[Preview | Future[ToolFinished]] = SimpleQueue()
        # If the client leaves, the block still waits for the runs, and each stores its own result.
        with ThreadPoolExecutor(len(batch), "toolhost-call") as threads:
            for use in batch:
                threads.submit(copy_context().run, self._run, use, news.put).add_done_callback(news.put)
            for _ in batch:
                while isinstance(item := news.get(), Preview):
                    yield item
                yield item.result()

    def _run(self, use: ToolUse, show: Callable[[Preview], None] | None) -> ToolFinished:
        options = self._options
        if show:
            turn = replace(
                options.turn, on_custom_raw=lambda text: show(Preview(use_id=use.id, text=storable(text)))
            )
            options = replace(options, turn=turn)
        self._journal.advance(use, state="running")
        run = self._toolbox.run(self._tools[use.tool_name], use.arguments, options)
        self.runs[run.id] = run
        result = self._cut(results.result_text(run))
        self._journal.finish(use, state=run.status, result=result, custom_raw=run.custom_raw, run_id=run.id)
        return ToolFinished(use=use, run=run)
