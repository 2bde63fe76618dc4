"""The one module that calls DBOS, and only through its public interface."""

import logging
import math
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from threading import Event, Lock
from typing import Any

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID
from sqlalchemy import delete, literal_column, select

from toolhost.db.database import Database
from toolhost.db.jobs import APPLICATION_NAME, JOBS_FILE_SUFFIX, JobRequestRow
from toolhost.db.pool import ClosablePool
from toolhost.errors import ConflictError, UnavailableError
from toolhost.jobs.handler import Handler, Job
from toolhost.jobs.heartbeats import BEAT_SECONDS, Heartbeats
from toolhost.jobs.repeater import Repeater

POLL_SECONDS = 0.25
QUIET_POLL_SECONDS = 4
"""Each look of DBOS's at a queue costs milliseconds, so it looks often only at one that is in use."""
STOP_WAIT_SECONDS = 20
BATCH = 500
# By default DBOS hashes the code, and an upgrade strands the jobs that are queued.
APPLICATION_VERSION = "1"
ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]

_ANY_REQUEST = select(JobRequestRow.id).limit(literal_column("1")).offset(literal_column("0"))

# Given no handler, DBOS prints to the console by itself.
logging.getLogger("dbos").addHandler(logging.NullHandler())

# DBOS keeps its state in globals.
_only_worker = Lock()


class JobWorker:
    def __init__(self, database: Database, handlers: Iterable[Handler]) -> None:
        self._database = database
        self._handlers = {handler.name: handler for handler in handlers}
        self._heartbeats = Heartbeats(database)
        # Two processes with one id would each restart the other's running jobs.
        self._id = uuid.uuid4().hex
        self._is_closing = False
        self._stopping = Event()
        self._silent: set[str] = set()
        self._used_at = dict.fromkeys(self._handlers, time.monotonic())
        self._stop_wait_seconds: float = STOP_WAIT_SECONDS
        self._running = 0
        self._counting = Lock()

        if not _only_worker.acquire(blocking=False):
            raise ConflictError("This process already works the job queues of another Toolhost.")
        with ExitStack() as started:
            started.callback(_only_worker.release)
            self._heartbeats.beat(self._id)
            started.callback(self._leave)
            self._beats = Repeater(lambda: self._heartbeats.beat(self._id), BEAT_SECONDS)
            started.callback(self._beats.close)
            started.callback(self._stop_jobs)
            self._launch()
            # At exit Python waits for the threads that run jobs, before `atexit` can stop them.
            threading._register_atexit(self._stopping.set)  # type: ignore[attr-defined]  # noqa: SLF001
            self._requests = started.enter_context(closing(Repeater(self._pass_on_requests, POLL_SECONDS)))
            started.enter_context(closing(Repeater(self._take_over_from_the_dead, BEAT_SECONDS)))
            self._started = started.pop_all()

    @property
    def can_write(self) -> bool:
        """Whether the database took the latest heartbeat."""
        return not self._beats.is_failing

    def wake(self) -> None:
        """A job has been asked for in this process. One from another is noticed within `POLL_SECONDS`."""
        self._requests.wake()

    def close(self, wait_seconds: float | None) -> None:
        self._stop_wait_seconds = wait_seconds or STOP_WAIT_SECONDS
        self._is_closing = True
        self._started.close()

    def counts(self) -> dict[tuple[str, str], int]:
        waiting = DBOS.list_queued_workflows(load_input=False, load_output=False)
        found: Counter[object] = Counter((job.queue_name, job.status) for job in waiting)
        states = {"ENQUEUED": "queued", "PENDING": "running"}
        return {(name, states[status]): found[name, status] for name in self._handlers for status in states}

    def prune(self, before: datetime) -> int:
        count = 0
        while ended := DBOS.list_workflows(
            status=ENDED,
            completed_before=before.isoformat(),
            limit=BATCH,
            load_input=False,
            load_output=False,
        ):
            DBOS.delete_workflows([job.workflow_id for job in ended])
            count += len(ended)
        return count

    def _launch(self) -> None:
        DBOS(config=self._config())

        @DBOS.workflow(name="job")
        def job(name: str, arguments: object) -> None:
            self._run(name, arguments)

        @DBOS.workflow(name="scheduled_job")
        def scheduled_job(time: Any, name: Any) -> None:
            self._run(name, time.isoformat() if isinstance(time, datetime) else time)

        self._workflow = job
        DBOS.listen_queues(list(self._handlers))
        DBOS.launch()
        self._queues = {
            name: DBOS.register_queue(
                name, worker_concurrency=handler.concurrency, polling_interval_sec=QUIET_POLL_SECONDS
            )
            for name, handler in self._handlers.items()
        }
        DBOS.apply_schedules(
            [
                {
                    "schedule_name": name,
                    "workflow_fn": scheduled_job,
                    "schedule": handler.cron,
                    "context": name,
                    "queue_name": name,
                }
                for name, handler in self._handlers.items()
                if handler.cron
            ]
        )

    def _config(self) -> DBOSConfig:
        url = self._database.url
        if self._database.is_sqlite:
            url = url.set(database=f"{url.database}{JOBS_FILE_SUFFIX}")
        return {
            "name": APPLICATION_NAME,
            "system_database_url": url.render_as_string(hide_password=False),
            "sys_db_pool_size": 5,
            "db_engine_kwargs": {"poolclass": ClosablePool},
            "application_version": APPLICATION_VERSION,
            "executor_id": self._id,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "WARNING",
            "use_listen_notify": False,
            "scheduler_polling_interval_sec": QUIET_POLL_SECONDS,
        }

    def _run(self, name: str, arguments: object) -> None:
        with self._counting:
            self._running += 1
        try:
            job = Job(arguments, self._stopping, lambda step, work: DBOS.run_step({"name": step}, work))
            job.stop_if_asked()
            self._handlers[name].run(job)
        finally:
            with self._counting:
                self._running -= 1
                self._used_at[name] = time.monotonic()

    def _pass_on_requests(self) -> None:
        if self._database.first_row(_ANY_REQUEST, {}):
            self._enqueue_requests()
        for name, used_at in self._used_at.items():
            if time.monotonic() - used_at < QUIET_POLL_SECONDS:
                DBOS.wake_queue(name)

    def _enqueue_requests(self) -> None:
        """DBOS takes an id only once, so a crash or a second worker between the two writes does no harm."""
        ours = select(JobRequestRow).where(JobRequestRow.name.in_(self._handlers))
        with self._database.read() as session:
            requests = session.scalars(ours.order_by(JobRequestRow.id).limit(BATCH)).all()
        for request in requests:
            if self._is_closing:
                return
            with SetWorkflowID(f"{request.name}:{request.key}"):
                self._queues[request.name].enqueue(self._workflow, request.name, request.arguments)
            self._used_at[request.name] = time.monotonic()
            DBOS.wake_queue(request.name)
            with self._database.write(durable=False) as session:
                session.execute(delete(JobRequestRow).where(JobRequestRow.id == request.id))

    def _take_over_from_the_dead(self) -> None:
        running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        owners = {job.executor_id for job in running if job.executor_id} - {self._id}
        silent = owners and owners - self._heartbeats.alive()
        # When the database has been away, every heartbeat is old. So a worker gets one more turn to beat.
        dead, self._silent = silent & self._silent, silent
        if dead:
            DBOS.recover_workflows(sorted(dead))
            self._used_at = dict.fromkeys(self._handlers, time.monotonic())

    def _stop_jobs(self) -> None:
        """DBOS does the waiting, as it takes no more jobs meanwhile. Its shortest wait is a second."""
        # No sooner, or DBOS would fill the place of each job that stops with a queued one.
        self._stopping.set()
        wait = math.ceil(self._stop_wait_seconds) if self._running else 0
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=wait)

    def _leave(self) -> None:
        # Without the database, the others notice a few seconds later.
        with suppress(UnavailableError):
            self._heartbeats.leave(self._id)
