"""Answers each Query with a Result or an error. None asks for a rehearsal to be rolled back."""

import re
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Protocol

from toolhost.connections.sql.messages import Address, Query, Result, too_large
from toolhost.connections.sql.worker.rights import TooManyRightsError
from toolhost.connections.sql.worker.statement import Statement, statement_of
from toolhost.errors import ConnectionFailedError, ToolhostError

BASE_MEMORY_BYTES = 200_000_000
MEMORY_PER_RESULT_BYTE = 20
MAX_MESSAGE_LENGTH = 2000
_RESET_SECONDS = 30


class Driver(Protocol):
    def run(self, statement: Statement, query: Query) -> Result:
        """In a transaction. Only a write that succeeds is committed."""

    def reset(self) -> bool:
        """Rolls back, and drops all that the session holds. False if some changes could not be undone."""

    def close(self) -> None: ...


def serve(pipe: Connection) -> None:
    address, grace_seconds = pipe.recv()
    driver: Driver = import_module(f"{__package__}.{address.backend}").Driver(address)
    with closing(driver):
        while True:
            query: Query | None = pipe.recv()
            if query is None:
                with _ended_after(_RESET_SECONDS):
                    pipe.send(driver.reset())
                continue
            with _ended_after(query.seconds + 2 * grace_seconds):
                _limit_memory(BASE_MEMORY_BYTES + MEMORY_PER_RESULT_BYTE * query.max_bytes)
                pipe.send(_answer(driver, address, query))
            if query.mode != "rehearse":
                with _ended_after(_RESET_SECONDS):
                    driver.reset()


def _answer(driver: Driver, address: Address, query: Query) -> Result | ToolhostError:
    try:
        return driver.run(statement_of(query, address.backend), query)
    except TooManyRightsError as error:
        return error.explained(address)
    except ConnectionFailedError as error:
        return ConnectionFailedError(_without(address.credentials, str(error)))
    except ToolhostError as error:
        return type(error)(str(error)[:MAX_MESSAGE_LENGTH])
    except (MemoryError, RecursionError):
        # The driver may be halfway through a row.
        driver.close()
        return too_large()


def _without(credentials: tuple[str, ...], message: str) -> str:
    """Only for a failure to connect. Elsewhere, a script could test its guesses by what is hidden."""
    for credential in sorted(credentials, key=len, reverse=True):
        message = re.sub(rf"(?<![^\W_]){re.escape(credential)}(?![^\W_])", "…", message)
    return " ".join(message.split())


@contextmanager
def _ended_after(seconds: float) -> Iterator[None]:
    """The kernel sees to it, even if the host has died."""
    signal.setitimer(signal.ITIMER_REAL, seconds)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)


def _limit_memory(most: int) -> None:
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (most, resource.getrlimit(resource.RLIMIT_DATA)[1]))


if __name__ == "__main__":
    # A core file would hold the password.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A driver's cursor complains as it is collected, if its connection was lost.
    sys.unraisablehook = lambda _complaint: None
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
