"""Measuring contenders in turns, so that a change in the machine's speed falls on all alike."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

Measure = Callable[[], float]
"""Does the work once, and returns the milliseconds that it took."""

WARM_UP_ROUNDS = 5
GAP_SECONDS = 0.005
"""Between two arrivals, so that each finds the machine at rest."""


@dataclass(frozen=True)
class Timing:
    p50: float
    p99: float


def timed(work: Callable[[], object]) -> Measure:
    def measure() -> float:
        started = time.perf_counter()
        work()
        return (time.perf_counter() - started) * 1000

    return measure


def in_turns(
    title: str,
    contenders: Mapping[str, Measure],
    rounds: int,
    runs_a_turn: int = 1,
    gap_seconds: float = GAP_SECONDS,
) -> dict[str, Timing]:
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(WARM_UP_ROUNDS + rounds):
        for name, measure in contenders.items():
            for _ in range(runs_a_turn):
                time.sleep(gap_seconds)
                samples[name].append(measure())
    timings = {name: _timing(values[WARM_UP_ROUNDS * runs_a_turn :]) for name, values in samples.items()}
    print(f"\n{title:<62}{'p50 ms':>10}{'p99 ms':>10}")
    for name, timing in timings.items():
        print(f"  {name:<60}{timing.p50:>10.3f}{timing.p99:>10.3f}")
    return timings


def warm_and_cold(title: str, contenders: Mapping[str, Measure]) -> Iterator[list[float]]:
    """The p50 of each, twice. With one run a turn, the others have always just emptied the CPU's caches."""
    for runs_a_turn in (20, 1):
        timings = in_turns(f"{title}, {runs_a_turn} a turn", contenders, 600 // runs_a_turn, runs_a_turn)
        yield [timing.p50 for timing in timings.values()]


def _timing(samples: list[float]) -> Timing:
    return Timing(statistics.median(samples), statistics.quantiles(samples, n=100, method="inclusive")[98])


def at_least(claim: str, value: float, target: float) -> None:
    _verdict(claim, value, f"at least {target:g}", value >= target)


def at_most(claim: str, value: float, target: float) -> None:
    _verdict(claim, value, f"at most {target:g}", value <= target)


def _verdict(claim: str, value: float, target: str, is_met: bool) -> None:
    print(f"  {'met   ' if is_met else 'MISSED'} {claim}: {value:.2f} (target: {target})", flush=True)
