"""A summary of any number of runs, in a few hundred bytes. Summaries add up."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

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


@dataclass
class Tally:
    outcomes: Counter[str] = field(default_factory=Counter)
    latencies: Counter[int] = field(default_factory=Counter)
    """By step on a logarithmic scale."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(Counter(stored["outcomes"]), Counter(dict(stored["latencies"])))

    def as_json(self) -> dict[str, Any]:
        return {"outcomes": self.outcomes, "latencies": list(self.latencies.items())}

    def count(self, outcome: str, wall_ms: float) -> None:
        self.outcomes[outcome] += 1
        self.latencies[round(STEPS_PER_DOUBLING * math.log2(max(wall_ms, SHORTEST_MS)))] += 1

    def add(self, other: "Tally") -> None:
        self.outcomes.update(other.outcomes)
        self.latencies.update(other.latencies)

    def figures(self) -> Figures:
        return Figures(
            runs=self.outcomes.total(),
            errors=self.outcomes["error"],
            returned_errors=self.outcomes["returned_error"],
            p50_ms=self._percentile(50),
            p95_ms=self._percentile(95),
        )

    def _percentile(self, percent: int) -> float | None:
        left = math.ceil(self.latencies.total() * percent / 100)
        for step in sorted(self.latencies):
            left -= self.latencies[step]
            if left <= 0:
                return round(math.pow(2, step / STEPS_PER_DOUBLING), 3)
        return None
