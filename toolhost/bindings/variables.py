"""`vars`: the site's plain values."""

from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope


class _Read(dict[str, str]):
    """A run sees one value of each, even if an admin changes it meanwhile."""


@host_function("vars.get", Effect.READ)
def get(scope: RunScope, name: str) -> str:
    read = scope.state(_Read)
    if name not in read:
        read[name] = scope.services.variables.value_of(name)
    return read[name]
