from collections.abc import Callable
from threading import RLock
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class built_once(Generic[Value]):  # noqa: N801
    """A cached property that threads can share: since Python 3.12 functools' may build its value twice."""

    def __init__(self, build: Callable[[Any], Value]) -> None:
        self._build = build
        self._lock = RLock()

    def __get__(self, owner: object, _type: type | None = None) -> Value:
        built: dict[str, Value] = vars(owner)
        with self._lock:
            if self._build.__name__ not in built:
                built[self._build.__name__] = self._build(owner)
            return built[self._build.__name__]
