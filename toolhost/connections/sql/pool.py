"""Each open connection lives in a process of its own, which runs `worker/`.

A driver reads a whole row or error before anything can measure it, and may wait for ever on a silent server.
A process bounds both, and takes none of the PG* variables that lead to toolhost's own database.
"""

import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from multiprocessing import Pipe
from threading import Condition, Thread

from toolhost.connections.sql.messages import Address, Query, Result
from toolhost.errors import BusyError, ToolhostError

IDLE_SECONDS = 300.0
GRACE_SECONDS = 2
"""For a database to stop a query by itself, before the process is ended."""
_KEPT_VARIABLES = ("HOME", "TMPDIR", "TZ", "PYTHON", "LD_LIBRARY_PATH", "SSL_CERT_", "KRB5")


class Worker:
    def __init__(self, key: Hashable, address: Address) -> None:
        self.key, self.address = key, address
        self.idle_since = 0.0
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno())],
                env={name: value for name, value in os.environ.items() if name.startswith(_KEPT_VARIABLES)},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._pipe.send((address, GRACE_SECONDS))

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, query: Query) -> Result:
        try:
            result = self._ask(query, query.seconds + GRACE_SECONDS)
        except TimeoutError:
            raise query.lost(f"it did not answer within {query.seconds:.3g} s") from None
        except (EOFError, OSError):
            raise query.lost("its process ended") from None
        if isinstance(result, ToolhostError):
            raise result
        assert isinstance(result, Result)
        return result

    def roll_back(self, seconds: float) -> bool:
        """Ends a rehearsal. False if the database says that some of its changes stay."""
        # A connection that is lost commits nothing either.
        with suppress(EOFError, OSError):
            return self._ask(None, seconds + GRACE_SECONDS) is not False
        return True

    def close(self) -> None:
        """An idle one says goodbye to its server first."""
        self._pipe.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        self._kill()

    def _ask(self, query: Query | None, seconds: float) -> object:
        try:
            self._pipe.send(query)
            if not self._pipe.poll(seconds):
                raise TimeoutError
            return self._pipe.recv()
        except BaseException:
            # Or the next run would be given this one's answer.
            self._kill()
            raise

    def _kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._pipe.close()


def too_busy(size: int, seconds: float) -> BusyError:
    return BusyError(f"The connection runs {size} queries at once, and none ended in {seconds:.3g} s.")


class Pool:
    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._taken: Counter[Hashable] = Counter()
        self._changed = Condition()
        self._is_swept = self._is_closed = False

    def take(self, key: Hashable, address: Address, size: int, seconds: float) -> Worker:
        """At most `size` are out for one key."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._taken[key] < size, seconds):
                raise too_busy(size, seconds)
            for dead in [worker for worker in self._idle if not worker.is_alive]:
                self._idle.remove(dead)
                dead.close()
            for worker in reversed(self._idle):
                if (worker.key, worker.address) == (key, address):
                    self._idle.remove(worker)
                    break
            else:
                try:
                    worker = Worker(key, address)
                except OSError as error:
                    raise BusyError(f"No process could be started for the database: {error}") from None
            self._taken[key] += 1
            return worker

    def give_back(self, worker: Worker) -> None:
        with self._changed:
            self._taken[worker.key] -= 1
            self._changed.notify_all()
            if worker.is_alive and not self._is_closed:
                worker.idle_since = time.monotonic()
                self._idle.append(worker)
                if not self._is_swept:
                    self._is_swept = True
                    Thread(target=self._sweep, name="toolhost-sql", daemon=True).start()
                return
        worker.close()

    def close(self) -> None:
        with self._changed:
            idle, self._idle, self._is_closed = self._idle, [], True
            self._changed.notify_all()
        for worker in idle:
            worker.close()

    def _sweep(self) -> None:
        """Closes those that have been idle for long, oldest first, until none is left."""
        while True:
            with self._changed:
                if not self._idle:
                    self._is_swept = False
                    return
                if (left := self._idle[0].idle_since + IDLE_SECONDS - time.monotonic()) > 0:
                    self._changed.wait(left)
                    continue
                worker = self._idle.pop(0)
            worker.close()
