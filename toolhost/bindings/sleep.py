from threading import Event

from pydantic import FiniteFloat

from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.errors import InvalidError, LimitError
from toolhost.stopping import on_stop

MAX_SLEEPS = 30
MAX_MS = 60_000


@host_function("sleep._for", Effect.READ)
def sleep(scope: RunScope, ms: FiniteFloat = 0) -> dict[str, int]:
    scope.spend_one("sleeps", MAX_SLEEPS, LimitError("Tool made too many sleep calls"))
    whole_ms = int(ms)
    if whole_ms < 1:
        raise InvalidError("Sleep duration must be positive")
    if whole_ms > MAX_MS:
        raise InvalidError("Sleep duration cannot exceed 60000ms (1 minute)")
    stopped = Event()
    on_stop(stopped.set)
    stopped.wait(min(whole_ms / 1000, scope.seconds_left()))
    return {"slept": whole_ms}
