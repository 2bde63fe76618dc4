import time
from collections.abc import Callable

from toolhost.errors import ToolhostError
from toolhost.sandbox.failures import cause_of
from toolhost.sandbox.invocation import Answerer, Invocation, Outcome
from toolhost.sandbox.pool import Pool
from toolhost.sandbox.session import Session, WorkerWasGoneError

_MAX_NEW_WORKERS_LOST = 3


class Sandbox:
    """Runs invocations, each in a new isolate in a worker process. Threads can share it."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool

    def run(
        self, invocation: Invocation, answer: Answerer, is_stopped: Callable[[], bool] | None = None
    ) -> list[Outcome]:
        """Raises BusyError if no worker comes free. An invocation that has begun is never run again."""
        deadline = time.monotonic() + invocation.wall_seconds
        new_workers_lost = 0
        while True:
            worker = self.pool.acquire(
                invocation.heap_mb, invocation.owner, nested=invocation.nested, key=invocation.worker_key
            )
            worker.channel.is_stopped = is_stopped
            session = Session(worker, invocation, deadline, answer)
            try:
                return session.run()
            except WorkerWasGoneError:
                new_workers_lost += worker.runs == 1
                if new_workers_lost == _MAX_NEW_WORKERS_LOST:
                    death = worker.end()
                    reason = death.stderr.strip()[-300:] or cause_of(death)
                    raise ToolhostError(f"The sandbox's workers stop as they start ({reason}).") from None
            finally:
                if not session.worker_is_reusable:
                    worker.end()
                self.pool.release(worker if session.worker_is_reusable else None, invocation.owner)
