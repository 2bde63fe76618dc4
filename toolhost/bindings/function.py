"""How a Python function becomes something that a script can call."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from toolhost.bindings.scope import RunScope
from toolhost.errors import InvalidError
from toolhost.validation import describe


class Effect(Enum):
    LOCAL = auto()
    """Computes, or changes only the run. Charged to the script's CPU time; a replay does it again."""
    READ = auto()
    """Asks the world, HTTP included. The reply is recorded, and a replay answers from the recording."""
    WRITE = auto()
    """As READ, but refused in prompt hooks and simulated on the test bench."""


@dataclass(frozen=True)
class ReplayedCall:
    """A replay's call, and the recorded one that it was matched with. The arguments are masked."""

    args: Sequence[object]
    recorded_args: Sequence[object]
    has_other_args: bool
    reply: Callable[[], Any]
    """Gives the recorded result, or raises the recorded error."""


class UnanswerableError(Exception):
    """The recording does not tell what this call would give. The message says why."""


@dataclass(frozen=True)
class HostFunction:
    name: str
    effect: Effect
    body: Callable[..., object]
    simulation: Callable[..., object] | None
    computes: bool = False
    """The host's CPU time for it is charged to the script."""
    in_replay: Callable[[RunScope, ReplayedCall], object] | None = None
    """Answers in a replay, where the recorded reply would be a wrong one for another input."""

    def call(self, scope: RunScope, args: Sequence[object], *, simulated: bool = False) -> object:
        body = self.simulation if simulated and self.simulation else self.body
        return body(scope, *self._checked(args))

    def _checked(self, args: Sequence[object]) -> list[object]:
        """As in JavaScript, extra arguments are ignored; null and undefined select a default."""
        checked = []
        for position, (parameter, adapter) in enumerate(self._parameters):
            value = args[position] if position < len(args) else None
            if value is None and parameter.default is not parameter.empty:
                checked.append(parameter.default)
                continue
            try:
                checked.append(adapter.validate_python(value))
            except ValidationError as error:
                raise InvalidError(f"{self.name}: {parameter.name}: {describe(error)}") from None
        return checked

    @cached_property
    def _parameters(self) -> list[tuple[inspect.Parameter, TypeAdapter[Any]]]:
        hints = get_type_hints(self.body, include_extras=True)
        _scope, *parameters = inspect.signature(self.body).parameters.values()
        return [(parameter, TypeAdapter(hints[parameter.name])) for parameter in parameters]


def host_function(
    name: str, effect: Effect, *, simulation: Callable[..., object] | None = None, computes: bool = False
) -> Callable[[Callable[..., object]], HostFunction]:
    """Offers `body(scope, ...)` to scripts as `name`. Its annotations check the arguments.

    It returns JSON values, `bytes` (a Uint8Array) or pydantic models, and raises a ToolhostError to throw.
    A WRITE needs a `simulation` with the same parameters, which gives a likely answer and changes nothing.
    One that `computes` much has its CPU time charged to the script, as a LOCAL one has.
    """
    if effect is Effect.WRITE and simulation is None:
        raise TypeError(f"{name} writes, so it needs a simulation")
    return lambda body: HostFunction(name, effect, body, simulation, computes or effect is Effect.LOCAL)
