"""A summary of any number of runs, in a few kilobytes at most. Summaries add up."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, Field

STEPS_PER_DOUBLING = 4
"""So a percentile is within 10% of the true one."""
SHORTEST_MS = 0.05


class Figures(BaseModel):
    runs: int
    errors: int
    returned_errors: int
    p50_ms: float | None = Field(description="Of wall time, to within 10%. Null with no runs.")
    p95_ms: float | None


class RunKind(NamedTuple):
    source: str
    """Empty for deleted runs that were tallied before sources were."""
    outcome: str
    is_hook: bool


@dataclass
class Tally:
    latencies: defaultdict[RunKind, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    """How many runs of each kind took each step on a logarithmic scale."""

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        return cls(defaultdict(Counter, {RunKind(*kind): Counter(dict(steps)) for *kind, steps in stored}))

    def as_json(self) -> list[Any]:
        return [[*kind, list(steps.items())] for kind, steps in self.latencies.items()]

    @property
    def runs(self) -> int:
        return sum(steps.total() for steps in self.latencies.values())

    def count(self, kind: RunKind, wall_ms: float, runs: int = 1) -> None:
        self.latencies[kind][round(STEPS_PER_DOUBLING * math.log2(max(wall_ms, SHORTEST_MS)))] += runs

    def add(self, other: "Tally") -> None:
        for kind, steps in other.latencies.items():
            self.latencies[kind].update(steps)

    def only(self, is_wanted: Callable[[RunKind], bool]) -> "Tally":
        """Shares its counts with this one."""
        wanted = {kind: steps for kind, steps in self.latencies.items() if is_wanted(kind)}
        return Tally(defaultdict(Counter, wanted))

    def figures(self) -> Figures:
        outcomes, latencies = Counter[str](), Counter[int]()
        for kind, steps in self.latencies.items():
            outcomes[kind.outcome] += steps.total()
            latencies.update(steps)
        return Figures(
            runs=outcomes.total(),
            errors=outcomes["error"],
            returned_errors=outcomes["returned_error"],
            p50_ms=_percentile(latencies, 50),
            p95_ms=_percentile(latencies, 95),
        )


def _percentile(latencies: Counter[int], percent: int) -> float | None:
    left = math.ceil(latencies.total() * percent / 100)
    for step in sorted(latencies):
        left -= latencies[step]
        if left <= 0:
            return round(math.pow(2, step / STEPS_PER_DOUBLING), 3)
    return None
