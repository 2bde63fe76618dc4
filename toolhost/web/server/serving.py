"""The production server: Granian's supervisor, and one child process that holds the app."""

import logging
import multiprocessing
import os
import resource
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from wsgiref.types import WSGIApplication

from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings
from granian.log import LogLevels
from granian.server.mp import MPServer

from toolhost.errors import UnavailableError
from toolhost.host import Toolhost
from toolhost.operations.logs import start_logging
from toolhost.settings import Settings
from toolhost.web.server.allocator import return_large_blocks
from toolhost.web.server.stop_signals import on_stop_signal

logger = logging.getLogger(__name__)

SPARE_THREADS = 128
"""For requests that hold no sandbox worker, so that they are answered while all workers are busy."""
MAX_CONNECTIONS = 4096
OPEN_FILES = 16384
ANSWER_GRACE_SECONDS = 5
CLOSING_SECONDS = 10

OnReady = Callable[[Toolhost, str], None]

_opened_in_child = ExitStack()


def serve(settings: Settings, address: str, port: int, on_ready: OnReady) -> None:
    """Returns after SIGINT or SIGTERM. `on_ready` is called in the child, with the URL being served."""
    _allow_many_open_files()
    with reserved_endpoint(address, port) as endpoint:
        _supervise(settings, *endpoint, on_ready)


def _supervise(settings: Settings, address: str, port: int, on_ready: OnReady) -> None:
    supervisor = _Supervisor(
        "toolhost",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(header_read_timeout=int(settings.client_seconds * 1000)),
        websockets=False,
        blocking_threads=settings.max_workers + SPARE_THREADS,
        backpressure=MAX_CONNECTIONS,
        workers_kill_timeout=int(settings.limits.wall_seconds) + CLOSING_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig={"handlers": {}, "loggers": {}},
    )
    start_logging(settings)
    on_stop_signal(supervisor.stop)
    supervisor.serve(_serve_in_child, partial(_load_app, address, port, on_ready), wrap_loader=False)


class _Supervisor(MPServer):
    def signal_handler_interrupt(self, *_signal: object) -> None:
        """Granian installs this as the handler, but the work is left to `stop`."""

    def stop(self, number: int) -> None:
        if not self.interrupt_signal:
            logger.info("Stopping once the runs in flight have ended. Ctrl-C stops at once.")
        elif number == signal.SIGINT:
            for child in self.wrks:
                child.kill()  # type: ignore[no-untyped-call]
        super().signal_handler_interrupt()  # type: ignore[no-untyped-call]


def _serve_in_child(*arguments: Any) -> None:
    """Granian has no hook after the last request."""
    # Ctrl-C reaches us as the supervisor's SIGTERM.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    threading.Thread(target=_exit_with_supervisor, daemon=True).start()
    try:
        with _opened_in_child:
            MPServer._spawn_wsgi_worker(*arguments)
    except Exception:
        logger.exception("The server failed")
        os._exit(1)
    # A normal exit would wait for DBOS's threads, which try a lost database for ever.
    os._exit(0)


def _load_app(address: str, port: int, on_ready: OnReady) -> WSGIApplication:
    from toolhost.operations.node import Node
    from toolhost.web.app import create_app
    from toolhost.web.server.slow_clients import SlowClientGuard, drop_stalled_connections

    return_large_blocks()
    settings, url = Settings.load(), _url(address, port)
    redactor = start_logging(settings)
    host = Toolhost(public_url=None if "public_url" in settings.model_fields_set else url)
    _opened_in_child.enter_context(host)
    host.services.vault.listeners.append(redactor.add)
    host.pool.fork_servers.start(settings.limits.heap_mb)
    node = _opened_in_child.enter_context(closing(Node(host)))

    def begin_once_listening() -> None:
        while not _configure_listener(port, lambda it: drop_stalled_connections(it, settings.client_seconds)):
            time.sleep(0.01)
        node.background.start()
        on_ready(host, url)

    def begin_to_stop(number: int) -> None:
        if callable(granians_handler := signal.getsignal(number)):
            granians_handler(number, None)
        # A model may take minutes, and what it has said is kept.
        timer = threading.Timer(ANSWER_GRACE_SECONDS, lambda: host.personas.stop_all())
        timer.daemon = True
        timer.start()
        # At once, since a job that began while the requests finish might outlast the time for stopping.
        node.background.close()

    on_stop_signal(begin_to_stop)
    app = SlowClientGuard(create_app(host, node), settings.client_seconds)
    threading.Thread(target=begin_once_listening, daemon=True).start()
    return app


def _configure_listener(port: int, configure: Callable[[socket.socket], None]) -> bool:
    """Granian opens its socket out of Python's sight, so it is looked for among the process's files."""
    for file in list(Path("/dev/fd").iterdir()):
        with suppress(OSError):
            found = socket.socket(fileno=int(file.name))
            try:
                if found.family != socket.AF_UNIX and found.getsockname()[1] == port and _listens(found):
                    configure(found)
                    return True
            finally:
                found.detach()
    return False


def _listens(candidate: socket.socket) -> bool:
    # Elsewhere the child inherits a socket that listens already.
    return sys.platform != "linux" or bool(candidate.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN))


def _exit_with_supervisor() -> None:
    """Killed outright, the supervisor cannot stop its child."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os._exit(1)


@contextmanager
def reserved_endpoint(address: str, port: int) -> Iterator[tuple[str, int]]:
    """On Linux, Granian would share a port with another server, and each would get half the requests."""
    try:
        family, *_, endpoint = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)[0]
        with socket.create_server(endpoint[:2], family=family) as probe:
            bound = probe.getsockname()
    except OSError as error:
        raise UnavailableError(f"Cannot listen on {address}:{port}: {error.strerror}.") from None
    with socket.socket(family) as claim:
        if sys.platform == "linux":
            # Granian can bind beside this, while the probe of a server that starts meanwhile cannot.
            claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
            with suppress(OSError):  # Another program's closed connections may linger on the port.
                claim.bind(bound)
        yield bound[0], bound[1]


def _url(address: str, port: int) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def _allow_many_open_files() -> None:
    """Each run in flight holds a client's socket, a worker's and often an outbound one."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
