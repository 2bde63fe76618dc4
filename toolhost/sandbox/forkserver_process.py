"""The process that workers fork from: a new interpreter with V8 loaded, and no keys, settings or database."""

import errno
import gc
import os
import signal
import socket
import sys
from collections.abc import Callable

from toolhost.sandbox import wire
from toolhost.sandbox.isolation import Isolation
from toolhost.sandbox.runtime_cache import RuntimeCache
from toolhost.sandbox.v8 import keep_shared_state, load_library
from toolhost.sandbox.worker import Worker, die

_RSS_UNIT = 1024 if sys.platform == "linux" else 1


def main(library_folder: str, modules_folder: str, heap_mb: int, jitless: bool, precompile: bool) -> None:
    # A host may have ignored or blocked it, and that would be inherited.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    control = wire.Channel(socket.socket(fileno=sys.stdin.fileno()))
    library = load_library(library_folder, heap_mb, jitless)
    keep_shared_state(library)
    isolation = Isolation(heap_mb)
    runtime = RuntimeCache(library)
    if precompile:
        runtime.compile_modules(modules_folder)
    # The host sends it with its first request, which may come much later.
    (runtime.prelude,) = control.receive_bytes()
    if precompile:
        runtime.compile_prelude()
    control.send([b"ready"])

    def work(connection: socket.socket) -> None:
        isolation.bind_to_parent()
        Worker(connection, library, runtime, heap_mb).serve(isolation)

    # A collection would write to every object, and so copy the pages that workers share.
    gc.freeze()
    stderr_of: dict[int, int] = {}
    try:
        _answer_requests(control, work, stderr_of)
    finally:
        # The host has closed its socket, or died.
        for pid in stderr_of:
            os.kill(pid, signal.SIGKILL)
        for pid in stderr_of:
            os.waitpid(pid, 0)
    os._exit(0)


def _answer_requests(
    control: wire.Channel, work: Callable[[socket.socket], None], stderr_of: dict[int, int]
) -> None:
    while True:
        request, sockets, _flags, _address = socket.recv_fds(control.connection, wire.REQUEST.size, 1)
        if not request:
            return
        (pid,) = wire.REQUEST.unpack(request)
        if pid:
            control.send(_reap(pid, stderr_of.pop(pid)))
            continue
        try:
            pid, stderr = _fork(sockets, work)
            stderr_of[pid] = stderr
        except OSError as error:
            # Were this process to end, all runs in flight would end with it.
            pid = -(error.errno or errno.EAGAIN)
        for connection in sockets:
            os.close(connection)
        control.send([wire.REQUEST.pack(pid)])


def _fork(sockets: list[int], work: Callable[[socket.socket], None]) -> tuple[int, int]:
    """The worker's pid and its stderr. A socket is missing only when no pipe can be opened either."""
    stderr_out, stderr_in = os.pipe()
    try:
        if (pid := os.fork()) == 0:
            _become_worker(sockets[0], stderr_in, work)
    except OSError:
        os.close(stderr_out)
        raise
    finally:
        os.close(stderr_in)
    return pid, stderr_out


def _become_worker(connection: int, stderr: int, work: Callable[[socket.socket], None]) -> None:
    try:
        # A full pipe must not stall the worker.
        os.set_blocking(stderr, False)
        os.dup2(connection, 0)
        os.dup2(stderr, 1)
        os.dup2(stderr, 2)
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        work(socket.socket(fileno=0))
    except BaseException as error:
        die(error)


def _reap(pid: int, stderr: int) -> list[bytes]:
    """A worker is reaped only here, so its pid cannot have passed to another process."""
    os.kill(pid, signal.SIGKILL)
    _pid, status, usage = os.wait4(pid, 0)
    last_words = os.read(stderr, 8192)
    os.close(stderr)
    return [wire.DEATH.pack(status, usage.ru_maxrss * _RSS_UNIT), last_words]
