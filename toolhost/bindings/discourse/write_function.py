from collections.abc import Callable
from functools import wraps

from toolhost.bindings.discourse.access import Access
from toolhost.bindings.function import Effect, HostFunction, host_function
from toolhost.bindings.scope import RunScope

Body = Callable[..., object]


def forum_write(name: str, *, masked: bool = True) -> Callable[[Body], HostFunction]:
    """Offers `body(access, ...)` as a write that is its own simulation, so both check the same things.

    The body must change nothing when `access.simulated` is set. Unless nobody will read them on the forum,
    its arguments are masked like any other output.
    """

    def offer(body: Body) -> HostFunction:
        def run(simulated: bool) -> Body:
            @wraps(body)
            def call(scope: RunScope, *args: object) -> object:
                access = Access(scope, simulated=simulated)
                if access.asker.is_visitor:
                    access.require_admin("writing for someone who has not signed in through the forum")
                return body(access, *(scope.masker.mask(args) if masked else args))

            return call

        return host_function(name, Effect.WRITE, simulation=run(simulated=True))(run(simulated=False))

    return offer
