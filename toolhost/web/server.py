"""The production server: Granian's supervisor, and one child process that holds the app."""

import multiprocessing
import os
import resource
import socket
import threading
from collections.abc import Callable
from functools import partial

from flask import Flask
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from toolhost.errors import UnavailableError
from toolhost.host import Toolhost
from toolhost.settings import Settings

SPARE_THREADS = 128
"""For requests that hold no sandbox worker, so that they are answered while all workers are busy."""
MAX_CONNECTIONS = 4096
OPEN_FILES = 16384


def serve(settings: Settings, address: str, port: int, on_ready: Callable[[Toolhost, str], None]) -> None:
    """Returns after SIGINT or SIGTERM. `on_ready` is called in the child, with the URL being served."""
    address, port = _free_endpoint(address, port)
    _allow_many_open_files()
    server = Granian(
        "toolhost",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        websockets=False,
        blocking_threads=settings.max_workers + SPARE_THREADS,
        backpressure=MAX_CONNECTIONS,
        workers_kill_timeout=int(settings.limits.wall_seconds) + 5,
        log_level=LogLevels.error,
    )
    server.serve(target_loader=partial(_load_app, _url(address, port), on_ready), wrap_loader=False)


def _load_app(url: str, on_ready: Callable[[Toolhost, str], None]) -> Flask:
    from toolhost.operations.background import Background
    from toolhost.web.app import create_app

    threading.Thread(target=_exit_with_supervisor, daemon=True).start()
    host = Toolhost(public_url=None if "public_url" in Settings.load().model_fields_set else url)
    host.pool.server(host.settings.limits.heap_mb)
    app = create_app(host)
    background = Background(host)
    background.start()
    threading.Thread(target=_close_at_exit, args=(background.close, host.close)).start()
    on_ready(host, url)
    return app


def _exit_with_supervisor() -> None:
    """Killed outright, the supervisor cannot stop its child."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os._exit(1)


def _close_at_exit(*closers: Callable[[], None]) -> None:
    threading.main_thread().join()
    for close in closers:
        close()


def _free_endpoint(address: str, port: int) -> tuple[str, int]:
    """Granian would share a port with another server, and each would get half the requests."""
    try:
        family, *_, endpoint = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)[0]
        with socket.create_server(endpoint[:2], family=family) as probe:
            bound = probe.getsockname()
    except OSError as error:
        raise UnavailableError(f"Cannot listen on {address}:{port}: {error.strerror}.") from None
    return bound[0], bound[1]


def _url(address: str, port: int) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def _allow_many_open_files() -> None:
    """Each run in flight holds a client's socket, a worker's and often an outbound one."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
