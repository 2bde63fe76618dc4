"""Ends the loops that cannot be recognised, such as one with another program's ordinary account."""

from toolhost.accounts.rate_limits import RateLimits
from toolhost.automations.events import ForumEvent
from toolhost.errors import LimitError, RateLimitedError

MAX_PER_USER_AND_HOUR = 60


def check_pace(rate_limits: RateLimits, listener: str, event: ForumEvent) -> None:
    try:
        rate_limits.hit(f"{listener}:{event.user_id}", MAX_PER_USER_AND_HOUR, 3600)
    except RateLimitedError:
        raise LimitError(
            f"{event.username} has set off {listener} more than {MAX_PER_USER_AND_HOUR} times in an hour."
        ) from None
