"""How time is cut up: into the bars of a chart, and into the periods whose tallies are stored.

Times are Unix times.
"""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

MINUTE, HOUR, DAY = 60, 3600, 86_400

Window = Literal["day", "week", "month"]
WINDOWS: dict[Window, tuple[int, int]] = {"day": (HOUR, 24), "week": (6 * HOUR, 28), "month": (DAY, 30)}
"""The length of a bar, and how many there are."""
MAX_BARS = 31
_BAR_LENGTHS = (MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY)

STORED_FOR = {DAY: 31 * DAY, 6 * HOUR: 31 * DAY, HOUR: 31 * DAY, MINUTE: DAY}
"""By a period's length, longest first: how long after its start its tally is read."""


class Piece(NamedTuple):
    start: float
    end: float
    is_stored: bool


def bars_of(window: Window, moment: float) -> range:
    """The start of each. The last one holds `moment`."""
    length, count = WINDOWS[window]
    end = floor(moment, length) + length
    return range(end - count * length, end, length)


def window_since(time: float, moment: float) -> Window:
    """The shortest that reaches back to `time`, or else the longest."""
    return next((window for window in WINDOWS if bars_of(window, moment).start <= time), "month")


def bars_between(since: float, until: float) -> range:
    span = max(until - since, 1)
    whole_days = math.ceil(span / MAX_BARS / DAY) * DAY
    length = next((each for each in _BAR_LENGTHS if each * MAX_BARS >= span), whole_days)
    return range(floor(since, length), math.ceil(since + span), length)


def pieces_of(start: float, end: float, moment: float) -> Iterator[Piece]:
    """Covers the time with the fewest stored periods, and with what is left over between them."""
    while start < end:
        # For each length, the first stored period from here on.
        firsts = {length: -floor(-max(start, moment - kept), length) for length, kept in STORED_FOR.items()}
        fitting = {length: first for length, first in firsts.items() if first + length <= end}
        length = next((length for length, first in fitting.items() if first == start), None)
        piece_end = start + length if length else min(fitting.values(), default=end)
        yield Piece(start, piece_end, is_stored=length is not None)
        start = piece_end


def floor(time: float, length: int) -> int:
    return int(time // length) * length
