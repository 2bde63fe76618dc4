"""`tools.NAME(params)`. There is a host function for each name, so a trace and a replay tell tools apart."""

from functools import lru_cache
from typing import Any

from toolhost.bindings.function import Effect, HostFunction
from toolhost.bindings.scope import NestedReply, RunScope


@lru_cache(maxsize=2000)
def function_for(tool_name: str) -> HostFunction:
    def call(scope: RunScope, params: Any = None) -> NestedReply:
        # This run's secrets are bound to this tool alone, and the other's record would not mask them.
        return scope.other_tools.call(scope, tool_name, scope.masker.mask(params))

    # On the test bench the other tool runs too, and its own writes are simulated.
    return HostFunction(f"tools.{tool_name}", Effect.WRITE, call, simulation=call)
