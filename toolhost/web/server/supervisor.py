"""`toolhost serve` itself: it starts the processes that answer requests, replaces them and stops them."""

import logging
import multiprocessing
import resource
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from threading import Event, Lock, Thread

from prometheus_client import Metric

from toolhost.errors import InvalidError, UnavailableError
from toolhost.operations.logs import start_logging
from toolhost.operations.metric_totals import counts_of, total_of
from toolhost.settings import Settings
from toolhost.web.server.endpoint import Endpoint, reserved_endpoint

logger = logging.getLogger(__name__)

OPEN_FILES = 16384
CLOSING_SECONDS = 10
LOOK_SECONDS = 0.1
"""Python handles a signal only once its main thread is awake, so that thread never sleeps for longer."""
RETRY_SECONDS = 5
METRICS_SECONDS = 5

OnReady = Callable[[str, str | None], None]


def serve(settings: Settings, address: str, port: int, on_ready: OnReady) -> None:
    """Returns after SIGINT or SIGTERM. `on_ready` gets the URL, and any link for the first admin."""
    if settings.processes > settings.max_workers:
        raise InvalidError(
            f"{settings.processes} processes cannot share TOOLHOST_MAX_WORKERS={settings.max_workers}."
        )
    _allow_many_open_files()
    with reserved_endpoint(address, port) as endpoint:
        start_logging(settings)
        _Supervisor(settings, endpoint).run(on_ready)


def stop_seconds(settings: Settings) -> float:
    return settings.limits.wall_seconds + CLOSING_SECONDS


@dataclass(frozen=True)
class Assignment:
    number: int
    settings: Settings
    endpoint: Endpoint


class _Child:
    def __init__(self, assignment: Assignment, total_metrics: Callable[[], list[Metric]]) -> None:
        self.assignment = assignment
        self.is_ready = Event()
        self.welcome_link: str | None = None
        self.latest_metrics: list[Metric] = []
        self.started_at = time.monotonic()
        context = multiprocessing.get_context("spawn")
        (self._orders, orders), (self._requests, requests) = context.Pipe(), context.Pipe()
        self.process = context.Process(target=_run_child, args=(assignment, orders, requests))
        with orders, requests:
            self.process.start()
        Thread(target=self._answer, args=(total_metrics,), daemon=True).start()

    def read_metrics(self) -> None:
        """If the process is stuck, its last figures stay."""
        with suppress(EOFError, OSError):
            while self._orders.poll():
                self.latest_metrics = self._orders.recv()
            self._orders.send(None)
            if self._orders.poll(METRICS_SECONDS):
                self.latest_metrics = self._orders.recv()

    def _answer(self, total_metrics: Callable[[], list[Metric]]) -> None:
        with self._requests as requests, suppress(EOFError, OSError):
            self.welcome_link = requests.recv()
            self.is_ready.set()
            while True:
                requests.recv()
                requests.send(total_metrics())


def _run_child(assignment: Assignment, orders: Connection, requests: Connection) -> None:
    # Ctrl-C reaches this process as the supervisor's SIGTERM.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    from toolhost.web.server.process import run

    run(assignment, orders, requests)


class _Supervisor:
    def __init__(self, settings: Settings, endpoint: Endpoint) -> None:
        self._settings = settings
        self._endpoint = endpoint
        self._children: list[_Child] = []
        self._signals: list[int] = []
        self._counts_of_the_dead: list[Metric] = []
        self._totalling = Lock()

    def run(self, on_ready: OnReady) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda number, _frame: self._signals.append(number))
        try:
            for number in range(self._settings.processes):
                self._children.append(_Child(self._assignment(number), self._total_metrics))
            if self._wait_until_ready():
                on_ready(self._endpoint.url, self._children[0].welcome_link)
            while not self._signals:
                self._replace_the_dead()
                time.sleep(LOOK_SECONDS)
            logger.info("Stopping once the runs in flight have ended. Ctrl-C stops at once.")
        finally:
            self._stop()

    def _assignment(self, number: int) -> Assignment:
        settings = self._settings
        # The workers are limited for the sake of the machine's memory, so the processes share them.
        share = len(range(number, settings.max_workers, settings.processes))
        url = settings.public_url if "public_url" in settings.model_fields_set else self._endpoint.url
        own = settings.model_copy(update={"max_workers": share, "public_url": url})
        return Assignment(number, own, self._endpoint)

    def _wait_until_ready(self) -> bool:
        for child in self._children:
            while not (self._signals or child.is_ready.wait(LOOK_SECONDS)):
                if not (child.process.is_alive() or self._signals):
                    raise UnavailableError("A process of the server could not start.")
        return not self._signals

    def _replace_the_dead(self) -> None:
        for number, child in enumerate(self._children):
            if child.process.is_alive():
                continue
            if not any(other.is_ready.is_set() for other in self._children):
                raise UnavailableError("No process of the server can start.")
            if child.is_ready.is_set() or time.monotonic() > child.started_at + RETRY_SECONDS:
                ended = {"pid": child.process.pid, "exit_code": child.process.exitcode}
                with self._totalling:
                    logger.error("A process of the server has ended, and is being replaced", extra=ended)
                    self._counts_of_the_dead = total_of(
                        [self._counts_of_the_dead, counts_of(child.latest_metrics)]
                    )
                    self._children[number] = _Child(child.assignment, self._total_metrics)

    def _total_metrics(self) -> list[Metric]:
        """What the dead had counted stays in, as Prometheus takes a count that falls for a restart."""
        with self._totalling:
            for child in self._children:
                if child.is_ready.is_set():
                    child.read_metrics()
            return total_of([self._counts_of_the_dead, *(child.latest_metrics for child in self._children)])

    def _stop(self) -> None:
        if self._endpoint.shared:
            self._endpoint.shared.close()
        processes = [child.process for child in self._children]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + stop_seconds(self._settings)
        for process in processes:
            while (
                process.is_alive() and time.monotonic() < deadline and signal.SIGINT not in self._signals[1:]
            ):
                process.join(LOOK_SECONDS)
            process.kill()
            process.join()


def _allow_many_open_files() -> None:
    """Each run in flight holds a client's socket, a worker's and often an outbound one."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
