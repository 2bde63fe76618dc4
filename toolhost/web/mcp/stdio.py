"""A ToolServer on stdin and stdout."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.stdio import stdio_server

from toolhost.stopping import StopSignal
from toolhost.web.mcp.server import Call, ToolServer


async def serve_stdio(tools: ToolServer) -> None:
    server = tools.protocol_server(_follow)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


@asynccontextmanager
async def _follow(context: ServerRequestContext, _params: object) -> AsyncIterator[Call]:
    """The SDK cancels the task of a call that the client cancels, which the run's thread does not notice."""
    loop, stop, ended = asyncio.get_running_loop(), StopSignal(), anyio.Event()

    def report(count: int, message: str) -> None:
        asyncio.run_coroutine_threadsafe(
            context.session.report_progress(count, message=message), loop
        ).result()

    async def stop_if_cancelled() -> None:
        try:
            await ended.wait()
        finally:
            if not ended.is_set():
                stop.send()

    refusal = None
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(stop_if_cancelled)
        try:
            yield Call(stop, report)
        except MCPError as error:
            # The group would wrap it, and the client would hear of an internal error.
            refusal = error
        ended.set()
    if refusal:
        raise refusal
