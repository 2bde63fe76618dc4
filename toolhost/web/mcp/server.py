"""Lists and calls tools for an MCP client."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import count
from typing import Literal, TypeVar

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.context import ServerRequestContext

from toolhost.accounts.caller import Caller
from toolhost.bindings.scope import TurnInfo
from toolhost.context import Context
from toolhost.errors import InvalidError, NotFoundError, ToolhostError
from toolhost.host import Toolhost
from toolhost.stopping import StopSignal
from toolhost.text import clip
from toolhost.tools.spec import StoredTool
from toolhost.web.authorization import not_for_this_key, run_options, runnable_tools, tool_named
from toolhost.web.mcp.code_mode import CodeMode
from toolhost.web.mcp.results import call_result, listing_of

Result = TypeVar("Result")

Mode = Literal["direct", "code"]

PROGRESS_LENGTH = 1000
SERVER_INFO = {"name": "toolhost", "version": version("toolhost")}


def mode_of(given: str | None) -> Mode:
    if given not in (None, "direct", "code"):
        raise InvalidError("The mode must be direct or code.")
    return "code" if given == "code" else "direct"


@dataclass(frozen=True)
class Call:
    """How a transport follows one call of a tool."""

    stop: StopSignal
    report: Callable[[int, str], None]
    """Sends progress, from the run's thread, if the client asked for it."""


Follow = Callable[[ServerRequestContext, types.CallToolRequestParams], AbstractAsyncContextManager[Call]]


class ToolServer:
    def __init__(
        self,
        host: Toolhost,
        caller: Caller,
        mode: Mode = "direct",
        context: Callable[[], Context] | None = None,
    ) -> None:
        """`context` may ask the forum, so it waits until a tool runs."""
        self._host = host
        self._caller = caller
        self._context = context
        self.is_traced = host.services.tracer is not None
        self._code_mode = CodeMode(host, caller) if mode == "code" else None

    def protocol_server(self, follow: Follow) -> Server:
        # Its own, since the 40 threads that anyio shares would let slow tools hold up all others.
        threads = anyio.CapacityLimiter(self._host.settings.max_workers)

        async def call_tool(
            request: ServerRequestContext, params: types.CallToolRequestParams
        ) -> types.CallToolResult:
            async with follow(request, params) as call:
                return await _off_the_loop(lambda: self.call(params, call), threads)

        return Server(
            SERVER_INFO["name"],
            version=SERVER_INFO["version"],
            on_list_tools=lambda _context, _params: _off_the_loop(self._list, threads),
            on_call_tool=call_tool,
            # No parameter of ours travels in a header. Without this, each call would list all tools to see.
            get_tool_input_schema=lambda _name: None,
        )

    def _list(self) -> types.ListToolsResult:
        """One page, as some clients read no further."""
        if self._code_mode:
            return types.ListToolsResult(tools=self._code_mode.listings())
        tools = runnable_tools(self._host.tools, self._caller.scopes)
        return types.ListToolsResult(tools=[listing_of(tool.spec) for tool in tools])

    def call(self, params: types.CallToolRequestParams, call: Call) -> types.CallToolResult:
        options = run_options(self._caller, "mcp")
        if self._context:
            options = replace(options, context=self._context())
        if (params.meta or {}).get("progress_token") is not None:
            steps = count(1)
            # Each is the whole text so far, and what is new is at its end.
            turn = TurnInfo(on_custom_raw=lambda text: call.report(next(steps), text[-PROGRESS_LENGTH:]))
            options = replace(options, turn=turn)
        with call.stop.applied():
            if self._code_mode and (result := self._code_mode.call(params, options)):
                return result
            tool = self._named(params.name)
            run = self._host.runner.run(tool, params.arguments, options)
        return call_result(tool.spec, run, self._host.services.uploads, options.context)

    def _named(self, name: str) -> StoredTool:
        if tool := tool_named(self._host.tools, self._caller.scopes, name):
            return tool
        if self._caller.kind in ("member", "account"):
            raise NotFoundError(f"There is no enabled tool {clip(name, 100)!r} that you may run.")
        raise not_for_this_key(name)


async def _off_the_loop(work: Callable[[], Result], threads: anyio.CapacityLimiter) -> Result:
    try:
        return await anyio.to_thread.run_sync(work, limiter=threads)
    except ToolhostError as error:
        raise protocol_error(error) from None


def protocol_error(error: ToolhostError) -> MCPError:
    code = types.INVALID_PARAMS if isinstance(error, NotFoundError) else types.INTERNAL_ERROR
    return MCPError(code, str(error))
