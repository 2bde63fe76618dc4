"""Who pays for a request that is made where no `Meter` can be passed, as by a Python tool's own code."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from toolhost.models.usage.meter import Meter

current_payer: ContextVar["Meter | None"] = ContextVar("current_payer", default=None)


@contextmanager
def paid_by(meter: "Meter") -> Iterator[None]:
    token = current_payer.set(meter)
    try:
        yield
    finally:
        current_payer.reset(token)
