from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator

_YEARS = range(1970, 4000)


def _in_utc(moment: datetime) -> datetime:
    if moment.year not in _YEARS:
        raise ValueError(f"the year must be from {_YEARS[0]} to {_YEARS[-1]}")
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


Moment = Annotated[datetime, AfterValidator(_in_utc)]
"""A time that a user gives. Without an offset it is UTC."""
