"""Between async programs and toolhost, whose work is written once, as blocking code.

That work runs on a thread of its own, and hands each coroutine that it meets back to the caller's loop.
"""

import asyncio
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, suppress
from contextvars import ContextVar, copy_context
from typing import Self, TypeVar

from toolhost.errors import ToolhostError
from toolhost.stopping import StopSignal, current_stop, on_stop

Result = TypeVar("Result")

_current: ContextVar["_AsyncCaller | None"] = ContextVar("async_caller", default=None)


async def call_in_thread(work: Callable[[], Result]) -> Result:
    async with _AsyncCaller() as caller:
        return await caller.run(work)


async def iterate_in_thread(
    begin: Callable[[], Generator[Result, None, None]],
) -> AsyncGenerator[Result, None]:
    """Each item is made only when it is asked for. None may be None."""

    def items() -> Generator[Result, None, None]:
        with closing(begin()) as begun:
            yield from begun

    pending = items()
    async with _AsyncCaller(last=pending.close) as caller:
        while (item := await caller.run(lambda: next(pending, None))) is not None:
            yield item


def awaited(value: object) -> object:
    """Waits for what an async function returned. Any other value is returned as it is."""
    if not inspect.isawaitable(value):
        return value
    if caller := _current.get():
        return caller.wait_for(value)
    # On a thread of its own, because this one may be running a loop already, as in a notebook.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(copy_context().run, lambda: asyncio.run(_wait(value))).result()


async def _wait(value: Awaitable[object]) -> object:
    # What the coroutine itself asks of toolhost is a call of its own.
    _current.set(None)
    current_stop.set(None)
    return await value


class _AsyncCaller:
    """Not the loop's default executor, which has a few threads, and which the loop needs to look up names."""

    def __init__(self, last: Callable[[], object] = lambda: None) -> None:
        self._loop = asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1, "toolhost-async")
        self._context = copy_context()
        self._context.run(_current.set, self)
        self._stop = StopSignal()
        self._context.run(current_stop.set, self._stop)
        self._last = last

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_error: object) -> None:
        stopped = None
        if kind and not issubclass(kind, Exception):
            stopper = ThreadPoolExecutor(1, "toolhost-stop")
            stopped = stopper.submit(self._stop.send)
            stopper.shutdown(wait=False)
        self._thread.submit(self._context.run, self._last)
        self._thread.shutdown(wait=False)
        if stopped:
            # So that the conversation is free once the task has ended, which it must do as cancelled.
            with suppress(ToolhostError):
                await asyncio.shield(asyncio.wrap_future(stopped))

    async def run(self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(self._context.run, work))

    def wait_for(self, value: Awaitable[object]) -> object:
        result: Future[object] = asyncio.run_coroutine_threadsafe(_wait(value), self._loop)
        on_stop(result.cancel)
        try:
            return result.result()
        except CancelledError:
            raise ToolhostError("The call was cancelled. It may or may not have taken effect.") from None
