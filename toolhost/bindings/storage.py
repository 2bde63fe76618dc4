"""`storage`: values that a tool keeps between runs."""

from collections.abc import Iterable
from datetime import timedelta
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, StringConstraints

from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.db.base import now
from toolhost.storage.service import Entry, Space

MAX_TTL_SECONDS = 100 * 365 * 86_400

# A number is taken as its digits, since keys are often ids.
Key = Annotated[str, StringConstraints(min_length=1, max_length=512), Field(coerce_numbers_to_str=True)]
Amount = Annotated[FiniteFloat, AfterValidator(lambda number: int(number) if number.is_integer() else number)]


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    ttl: Annotated[float, Field(gt=0, le=MAX_TTL_SECONDS)] | None = None


NO_OPTIONS = Options()


class SimulatedWrites(dict[str, Entry | None]):
    """What this run would have written, for its own later reads. None is a deleted key."""


def _simulate_set(scope: RunScope, key: str, value: object, options: Options) -> None:
    entry = _entry(scope, key, value, options)
    # Refuses what a real write would.
    _ = entry.content
    scope.state(SimulatedWrites)[key] = entry


def _simulate_delete(scope: RunScope, key: str) -> bool:
    existed = _read(scope, key) is not None
    scope.state(SimulatedWrites)[key] = None
    return existed


def _simulate_increment(scope: RunScope, key: str, amount: float, options: Options) -> object:
    entry = (_read(scope, key) or _entry(scope, key, 0, options)).plus(amount)
    scope.state(SimulatedWrites)[key] = entry
    return entry.value


@host_function("storage.get", Effect.READ)
def get(scope: RunScope, key: Key) -> object:
    entry = _read(scope, key)
    if entry is None:
        return None
    _mask(scope, entry.masked)
    return entry.value


@host_function("storage.list", Effect.READ, computes=True)
def list_keys(scope: RunScope, prefix: Annotated[str, Field(coerce_numbers_to_str=True)] = "") -> list[str]:
    masked_in = _space(scope).keys()
    for key, entry in scope.state(SimulatedWrites).items():
        masked_in.pop(key, None)
        if entry and not entry.expired:
            masked_in[key] = entry.masked
    keys = sorted(key for key in masked_in if key.startswith(prefix))
    _mask(scope, {secret for key in keys for secret in masked_in[key]})
    return keys


@host_function("storage.set", Effect.WRITE, simulation=_simulate_set)
def set_value(scope: RunScope, key: Key, value: object, options: Options = NO_OPTIONS) -> None:
    known = scope.masker.known_count
    _space(scope).set(key, _entry(scope, key, value, options))
    scope.at_end["storage", key] = partial(_mark_late_secrets, scope, key, known)


@host_function("storage.delete", Effect.WRITE, simulation=_simulate_delete)
def delete(scope: RunScope, key: Key) -> bool:
    scope.at_end.pop(("storage", key), None)
    return _space(scope).delete(key)


@host_function("storage.increment", Effect.WRITE, simulation=_simulate_increment)
def increment(scope: RunScope, key: Key, amount: Amount = 1, options: Options = NO_OPTIONS) -> object:
    return _space(scope).increment(key, amount, _entry(scope, key, 0, options)).value


def _space(scope: RunScope) -> Space:
    return scope.services.storage.of(scope.tool.id, scope.tool.tool_name)


def _read(scope: RunScope, key: str) -> Entry | None:
    simulated = scope.state(SimulatedWrites)
    entry = simulated[key] if key in simulated else _space(scope).get(key)
    return None if entry is None or entry.expired else entry


def _entry(scope: RunScope, key: str, value: object, options: Options) -> Entry:
    expires_at = None if options.ttl is None else now() + timedelta(seconds=options.ttl)
    return Entry(value, expires_at, tuple(scope.masker.found_in([key, value])))


def _mark_late_secrets(scope: RunScope, key: str, known_at_write: int) -> None:
    """A script may cache a token first, and only then send it in a header or mask it.

    The value is read again, since a run can write far more than fits in memory.
    """
    if scope.masker.known_count > known_at_write and (entry := _space(scope).get(key)):
        late = [secret for secret in scope.masker.found_in([key, entry.value]) if secret not in entry.masked]
        if late:
            _space(scope).mark(key, entry.value, (*entry.masked, *late))


def _mask(scope: RunScope, secrets: Iterable[str]) -> None:
    for secret in secrets:
        scope.masker.add(secret)
