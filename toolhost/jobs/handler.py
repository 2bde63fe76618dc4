"""What a higher layer writes to have work done in the background."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import Any, TypeVar

from toolhost.errors import UnavailableError

Result = TypeVar("Result")
RETRY_SECONDS = 2


class Interrupted(BaseException):
    """Leaves a job for another worker. DBOS would record an `Exception` as the job's end."""


@dataclass(frozen=True)
class Job:
    arguments: Any
    _stopping: Event
    _record: Callable[[str, Callable[[], Any]], Any]

    def step(self, name: str, work: Callable[[], Result]) -> Result:
        """Does `work` at least once and records its JSON result, which a resumed job gets instead.

        While the database is unavailable, it is tried again.
        """

        def persist() -> Result:
            while True:
                self.stop_if_asked()
                try:
                    return work()
                except UnavailableError:
                    self._stopping.wait(RETRY_SECONDS)

        result: Result = self._record(name, persist)
        return result

    def stop_if_asked(self) -> None:
        """A long step calls this now and then, so that a shutdown need not wait for it."""
        if self._stopping.is_set():
            raise Interrupted


@dataclass(frozen=True)
class Handler:
    name: str
    run: Callable[[Job], object]
    """Starts again from the top when its job is resumed, so it must take the same steps in the same order."""
    concurrency: int = 1
    """How many of its jobs one worker runs at a time."""
    cron: str | None = None
    """Also runs at these times (UTC), on one worker. The job's argument is the time, in ISO format."""
