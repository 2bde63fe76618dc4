"""A worker process: one invocation at a time, each in an isolate that was built before the invocation came.

An invocation is a generator that yields tasks for V8, and is resumed on the isolate's own thread with each
task's value. So no thread has to wake another between the invocation's arrival and its reply.

A worker that loads ahead starts on its program before the next invocation comes, and waits for that at the
program's end or at its first host call. The CPU and heap that it has used by then count against the run.
"""

import os
import resource
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator
from ctypes import CDLL, pythonapi
from functools import partial
from queue import SimpleQueue
from socket import socket
from time import thread_time

from toolhost.sandbox import v8_api, wire
from toolhost.sandbox.code_cache import CodeCache
from toolhost.sandbox.isolation import MIB, Isolation
from toolhost.sandbox.rejections import Rejections
from toolhost.sandbox.relay import Relay
from toolhost.sandbox.runtime_cache import RuntimeCache
from toolhost.sandbox.v8 import Engine, Value

_SETTLED, _PENDING, _MISSING, _STUCK = range(4)
"""As in sandbox_js/runtime/prelude.ts."""

_SOURCE_NAME = b"\n//# sourceURL=tool.js"
# V8 parses the whole script, then refuses this declaration before it runs any of it.
_NEVER_RUN = b"\nlet undefined"
_MAX_EXCEPTION_BYTES = 1_000_000
_PAGE_BYTES = resource.getpagesize()

_Task = Callable[[], None]
_Outcome = tuple[int, bytes]


class Worker:
    def __init__(self, connection: socket, library: CDLL, runtime: RuntimeCache, heap_mb: int) -> None:
        self._relay = Relay(connection, self._charge, runtime.throw_module)
        self._engine = Engine(library, self._pass_piece, self._resume)
        self._rejections = Rejections(v8 := v8_api.functions_of(library))
        self._code_cache = CodeCache(v8)
        self._runtime = runtime
        self._heap_limit = heap_mb * MIB
        self._main_thread_turns: SimpleQueue[bool] = SimpleQueue()

    def serve(self, isolation: Isolation | None) -> None:
        while True:
            self._engine.create_isolate()
            self._invocation = self._run_invocation(isolation, self._engine.make_signal())
            isolation = None
            self._resume(None)
            # It comes back to this thread for calls that wait for the isolate, and when it is over.
            while self._main_thread_turns.get():
                self._resume(None)
            # This stops what the script left pending. Until then, the clock runs.
            self._engine.free_isolate()
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _resume(self, handle: int | None) -> None:
        try:
            # Posted only now that the invocation is suspended, as another thread may resume it at once.
            post = self._invocation.send(handle and Value(handle))  # type: ignore[arg-type]
            post()
        except StopIteration:
            self._main_thread_turns.put(False)
        except BaseException as error:
            die(error)

    def _run_invocation(
        self, isolation: Isolation | None, signal_function: int
    ) -> Generator[_Task, Value, None]:
        self._no_arguments = yield self._script(b"[]")
        # Without this, Python makes and drops a thread state for each callback.
        thread_state = pythonapi.PyGILState_Ensure()
        self._rejections.watch()
        yield self._in_scope(self._runtime.restore_prelude)
        self._step = yield self._script(self._runtime.prelude)
        self._relay.buffer = (yield self._call_step(signal_function)).memory()
        if isolation:
            isolation.apply()
        touched_before = _touched_bytes()
        self._serialise = self._command(b'["serialise"]')

        relay = self._relay
        is_ahead = relay.keeps_program
        *before, main = relay.next_program()
        self._cpu_limit, setup_count, only_parse, always_measure, loads_ahead = wire.PROGRAM.unpack_from(main)
        *setup, script = main[wire.PROGRAM.size :].split(b"\0", setup_count)
        relay.keeps_program, relay.host_listens = loads_ahead, True
        self._start_clock()
        for command in setup:
            yield self._command(command)
        script += _NEVER_RUN if only_parse else _SOURCE_NAME
        if is_ahead:
            yield self._in_scope(self._code_cache.restore)
        for definitions in before:
            yield self._script(definitions)
        loaded = yield self._script(script)

        # What loading touches, it will touch again, so that is no reason to retire.
        loading_bytes = _touched_bytes() - touched_before if loads_ahead else 0
        calls = deque(relay.wait_for_calls().split(b"\0"))
        while relay.host_listens:
            if loaded.is_exception:
                outcome, text = _thrown(wire.UNPARSABLE if loaded.is_parse_exception else wire.THREW, loaded)
            else:
                outcome, text = yield from self._call_entry_point(calls.popleft())
            relay.skip_rest_of_answer()
            cpu_seconds = self._cpu_used()
            self._report_rejections()
            # Before the heap is measured, which makes V8 forget what it has compiled.
            if loads_ahead and outcome == wire.RETURNED and self._code_cache.is_due:
                self._start_clock()
                yield self._in_scope(partial(self._code_cache.make, [*before, script]))

            # One huge string gets past V8's own limit. Looking costs 0.5 ms, so only where it could have.
            touched = _touched_bytes() - touched_before
            is_large = touched - loading_bytes > self._heap_limit
            heap_bytes = -1
            if touched > self._heap_limit or always_measure:
                yield self._go_to_main_thread
                heap_bytes = self._engine.live_heap_bytes()
                yield self._script(b"0")
                if heap_bytes > self._heap_limit:
                    outcome = wire.OVER_HEAP

            relay.host_listens = outcome == wire.RETURNED and bool(calls)
            relay.channel.send([wire.REPORT.pack(outcome, cpu_seconds, heap_bytes, is_large) + text])
            if relay.host_listens:
                self._start_clock()
        # If the host was woken on this core, it goes first.
        os.sched_yield()
        pythonapi.PyGILState_Release(thread_state)

    def _call_entry_point(self, command: bytes) -> Generator[_Task, Value, _Outcome]:
        progress = yield self._command(command)
        while not progress.is_exception and progress.integer == _PENDING:
            progress = yield self._command(b'["poll"]')
        if progress.is_exception:
            return _thrown(wire.THREW, progress)
        if progress.integer != _SETTLED:
            return wire.MISSING if progress.integer == _MISSING else wire.STUCK, b""
        result = yield self._serialise
        return _thrown(wire.UNSERIALISABLE, result) if result.is_exception else (wire.RETURNED, result.utf8())

    def _report_rejections(self) -> None:
        described, others = self._rejections.take()
        for reason, line, library in described:
            self._relay.call_host([reason, f'["_rejected",[{{"\\u0000blob":0}},{line},"{library}"]]'])
        if others:
            self._relay.call_host([f'["_rejected",[{others}]]'])

    def _script(self, source: bytes) -> _Task:
        return lambda: self._engine.post_script(source)

    def _go_to_main_thread(self) -> None:
        self._main_thread_turns.put(True)

    def _in_scope(self, work: Callable[[], None]) -> _Task:
        return lambda: self._engine.post_in_scope(work, self._no_arguments)

    def _command(self, command: bytes) -> _Task:
        return self._call_step(self._engine.string(command))

    def _call_step(self, this: int) -> _Task:
        return lambda: self._engine.post_call(self._step, this, self._no_arguments)

    def _pass_piece(self) -> None:
        try:
            self._relay.pass_piece()
        except BaseException as error:
            die(error)

    def _start_clock(self) -> None:
        """SIGPROF ends the process: nothing in V8 can outlast it, and waiting for the host is free."""
        self._cpu_started = thread_time()
        signal.setitimer(signal.ITIMER_PROF, self._cpu_limit)

    def _cpu_used(self) -> float:
        return thread_time() - self._cpu_started

    def _charge(self, seconds: float) -> None:
        self._cpu_started -= seconds
        left = self._cpu_limit - self._cpu_used()
        signal.setitimer(signal.ITIMER_PROF, max(left, 1e-6))
        # The kernel looks at the timer once a tick; a loop of host calls would keep setting it anew.
        while left <= 0:
            pass


def _thrown(outcome: int, exception: Value) -> _Outcome:
    return outcome, exception.utf8()[:_MAX_EXCEPTION_BYTES]


def _touched_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt * _PAGE_BYTES


def die(error: BaseException) -> None:
    """ctypes would swallow an exception in a callback. The host reads stderr to name the cause."""
    try:
        sys.stderr.write("out of memory\n" if isinstance(error, MemoryError) else f"{error!r}\n")
    finally:
        os._exit(1)
