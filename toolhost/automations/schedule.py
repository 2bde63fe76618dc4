"""Cron schedules."""

from datetime import UTC, datetime
from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field

from toolhost.db.base import now


def next_time(cron: str, time_zone: str, after: datetime) -> datetime:
    times = (time.astimezone(UTC) for time in CronSim(cron, after.astimezone(ZoneInfo(time_zone))))
    # In the hour that the clocks repeat, the first may be one that has passed.
    return next(time for time in times if time > after)


def in_words(cron: str) -> str:
    return CronSim(cron, now()).explain()


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime"})


def _checked_cron(text: str) -> str:
    cron = " ".join(text.split())
    if len(cron.split()) != 5:
        raise ValueError("needs five fields (minute, hour, day, month, weekday), such as 0 9 * * 1-5")
    try:
        next_time(cron, "UTC", now())
    except CronSimError as error:
        raise ValueError(str(error).lower()) from None
    except StopIteration:
        raise ValueError("that time never comes") from None
    return cron


def _checked_zone(name: str) -> str:
    for zone in time_zones():
        if zone.lower() == name.strip().lower():
            return zone
    raise ValueError("must be the name of a time zone, such as Europe/Berlin")


Cron = Annotated[str, Field(max_length=200), AfterValidator(_checked_cron)]
TimeZone = Annotated[str, Field(max_length=100), AfterValidator(_checked_zone)]
