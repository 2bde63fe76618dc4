"""Time in a replay: overlapping calls and timers end in their recorded order, with no waiting."""

import math
from typing import NamedTuple


class Span(NamedTuple):
    """When a call began and ended, in ms since the recorded run began."""

    start: float = 0
    end: float = 0
    """Infinite for a call that the run did not wait for."""


class Timeline:
    def __init__(self) -> None:
        self._now = 0.0
        self._latest = Span()
        self._under_way: dict[int, Span] = {}

    def answered(self, span: Span) -> None:
        """The call counts as blocking, unless `started` follows."""
        self._pass_blocking_call()
        self._now, self._latest = max(self._now, span.start), span

    def started(self, call_id: int) -> None:
        self._under_way[call_id], self._latest = self._latest, Span()

    def wait(self, ms: float | None) -> tuple[int | None, float]:
        """The started call that ends next, or None if none does within `ms`; and the time that passed."""
        self._pass_blocking_call()
        call_id = min(self._under_way, key=lambda each: self._under_way[each].end, default=None)
        passed = math.inf if call_id is None else max(0, self._under_way[call_id].end - self._now)
        if ms is not None and ms < passed:
            call_id, passed = None, max(0, ms)
        elif call_id is not None:
            del self._under_way[call_id]
        passed = passed if math.isfinite(passed) else 0
        self._now += passed
        return call_id, passed

    def is_under_way(self, span: Span) -> bool:
        return any(span is other for other in self._under_way.values())

    def _pass_blocking_call(self) -> None:
        if math.isfinite(self._latest.end):
            self._now = max(self._now, self._latest.end)
