"""On whose account models are asked. A turn or a run has a meter, nested in that of what called it."""

from __future__ import annotations

from threading import Lock
from typing import NamedTuple

from toolhost.accounts.caller import Caller
from toolhost.context import Context
from toolhost.models.messages import TokenUse


class Record(NamedTuple):
    id: int | None
    """None for one that is not stored, such as a draft."""
    name: str


class Meter:
    def __init__(self, caller: Caller | None = None, context: Context | None = None) -> None:
        self.caller = caller
        self.context = context
        self.personas: tuple[Record, ...] = ()
        """The outermost first. A request counts against the budget of each."""
        self.tool: Record | None = None
        self.usage = TokenUse()
        """Of every request under this meter, nested ones included."""
        self._outer: Meter | None = None
        self._lock = Lock()

    def nested(
        self, *, persona: tuple[int | None, str] | None = None, tool: tuple[int | None, str] | None = None
    ) -> Meter:
        inner = Meter(self.caller, self.context)
        inner.personas = (*self.personas, Record(*persona)) if persona else self.personas
        inner.tool = Record(*tool) if tool else self.tool
        inner._outer = self
        return inner

    def add(self, use: TokenUse) -> None:
        with self._lock:
            self.usage += use
        if self._outer:
            self._outer.add(use)
