"""Starts a node's share of the durable jobs, without making its first request wait for them."""

import logging
from threading import Event, Thread

from toolhost.host import Toolhost
from toolhost.operations.housekeeping import Housekeeping

logger = logging.getLogger(__name__)

FIRST_RETRY_SECONDS = 1
LONGEST_RETRY_SECONDS = 30
START_WAIT_SECONDS = 10
"""How long a stop waits for a start. DBOS's has no limit: it waits for locks, and for a lost database."""


class Background:
    def __init__(self, host: Toolhost, *, catches_up: bool) -> None:
        """If it `catches_up`, it takes up the indexing that a crash or a restore left half done."""
        self.problem: str | None = "starting"
        """Why the jobs are not being worked, in words that anyone may read."""
        self._host = host
        self._catches_up = catches_up
        self._has_worker = False
        self._closed = Event()
        self._thread = Thread(target=self._start_until_it_works, name="toolhost-start", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join(START_WAIT_SECONDS)
        # A job's step may be a run.
        self._host.services.jobs.close(self._host.settings.limits.wall_seconds)

    def _start_until_it_works(self) -> None:
        pause = FIRST_RETRY_SECONDS
        while not self._closed.is_set():
            try:
                self._start_jobs()
            except Exception:
                self.problem = "could not start; see the log"
                logger.exception("Background jobs could not start; trying again in %d s", pause)
                self._closed.wait(pause)
                pause = min(2 * pause, LONGEST_RETRY_SECONDS)
            else:
                self.problem = None
                return

    def _start_jobs(self) -> None:
        host, services = self._host, self._host.services
        if not self._has_worker:
            upkeep = Housekeeping(host).handlers
            services.jobs.start(services.index.handler, *host.automations.handlers, *upkeep)
            self._has_worker = True
        if self._closed.is_set():
            services.jobs.close(host.settings.limits.wall_seconds)
        elif self._catches_up:
            services.index.refresh_all()
