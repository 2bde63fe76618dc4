"""One of the server's processes. It opens the site and answers requests until it gets SIGTERM."""

import asyncio
import gc
import logging
import os
import signal
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from threading import Lock, Thread

import uvloop
from prometheus_client import Metric

from toolhost.errors import ToolhostError
from toolhost.host import Toolhost
from toolhost.operations.logs import start_logging
from toolhost.operations.node import Node
from toolhost.web.app import create_app
from toolhost.web.panel import first_admin_path
from toolhost.web.server.allocator import return_large_blocks
from toolhost.web.server.supervisor import Assignment, stop_seconds
from toolhost.web.server.wsgi import WsgiServer

logger = logging.getLogger(__name__)

SPARE_THREADS = 128
"""For requests that hold no sandbox worker, so that they are answered while all workers are busy."""
ANSWER_GRACE_SECONDS = 5


def run(assignment: Assignment, orders: Connection, requests: Connection) -> None:
    """The supervisor asks this process for its metrics over `orders`, and is asked over `requests`."""
    settings = assignment.settings
    redactor = start_logging(settings)
    return_large_blocks()
    try:
        with ExitStack() as opened:
            host = opened.enter_context(Toolhost(**dict(settings)))
            host.services.vault.listeners.append(redactor.add)
            host.pool.fork_servers.start(settings.limits.heap_mb)
            supervisor = _Supervisor(requests)
            node = Node(host, supervisor.total_metrics, catches_up=assignment.number == 0)
            opened.callback(node.close)
            Thread(target=_obey, args=(orders, node), name="toolhost-orders", daemon=True).start()
            uvloop.run(_serve(assignment, node, supervisor))
    except ToolhostError as error:
        logger.error("The server failed. %s", error)
        os._exit(1)
    except Exception:
        logger.exception("The server failed")
        os._exit(1)
    # A normal exit would wait for DBOS's threads, which try a lost database for ever.
    os._exit(0)


async def _serve(assignment: Assignment, node: Node, supervisor: "_Supervisor") -> None:
    host, settings = node.host, node.host.settings
    server = WsgiServer(create_app(host, node), settings.max_workers + SPARE_THREADS, settings.client_seconds)
    # What is loaded by now stays for good, and a full collection that looks it over stalls every request.
    gc.freeze()
    welcome_path = first_admin_path(host)
    loop, is_told_to_stop = asyncio.get_running_loop(), asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, is_told_to_stop.set)
    # A Python tool may fork, and a signal for its child is not for us.
    os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))

    await server.start(assignment.endpoint.listen(settings.client_seconds), stop_seconds(settings))
    node.background.start()
    supervisor.report_ready(welcome_path and settings.public_url + welcome_path)
    await is_told_to_stop.wait()

    # A model may take minutes, and what it has said is kept.
    loop.call_later(ANSWER_GRACE_SECONDS, loop.run_in_executor, None, lambda: host.personas.stop_all())
    # Jobs stop at once, since one that began while the requests finish might outlast the time for stopping.
    await asyncio.gather(server.stop(), asyncio.to_thread(node.background.close))


class _Supervisor:
    def __init__(self, requests: Connection) -> None:
        self._requests = requests
        self._lock = Lock()

    def report_ready(self, welcome_link: str | None) -> None:
        self._requests.send(welcome_link)

    def total_metrics(self) -> list[Metric]:
        with self._lock:
            self._requests.send(None)
            totals: list[Metric] = self._requests.recv()
        return totals


def _obey(orders: Connection, node: Node) -> None:
    with suppress(EOFError, OSError):
        while True:
            orders.recv()
            orders.send(node.own_metrics())
    # The supervisor was killed outright, so nothing else would stop this process.
    os._exit(1)
