"""The types that travel as strings of a given form."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple


class Format(NamedTuple):
    wanted: str
    """For the model, both in the schema and in an error."""
    accepts: Callable[[str], bool]


def _is_datetime(text: str) -> bool:
    # Python also reads week dates and 20260131, which JavaScript's Date does not.
    if not re.fullmatch(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?", text):
        return False
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return True


def _is_timestamp_range(text: str) -> bool:
    match = re.fullmatch(r"(-?[0-9]{1,15})\|(-?[0-9]{1,15})", text)
    return match is not None and int(match[1]) <= int(match[2])


def _is_color(text: str) -> bool:
    return re.fullmatch(r"#([0-9a-fA-F]{3}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})", text) is not None


def _is_lat_lng(text: str) -> bool:
    match = re.fullmatch(r"([+-]?[0-9]+(?:\.[0-9]+)?), ?([+-]?[0-9]+(?:\.[0-9]+)?)", text)
    return match is not None and abs(float(match[1])) <= 90 and abs(float(match[2])) <= 180


def _is_path(text: str) -> bool:
    return bool(text.strip())


FORMATS = {
    "datetime": Format("an ISO 8601 date and time, such as 2026-01-31T09:30:00Z", _is_datetime),
    "timestamp_range": Format(
        "start|end in milliseconds since 1970, such as 1700000000000|1700086400000", _is_timestamp_range
    ),
    "color": Format("a hex colour, such as #4CAF50", _is_color),
    "lat_lng": Format("latitude,longitude in degrees, such as 37.7749,-122.4194", _is_lat_lng),
    "image_path": Format("the URL or path of an image", _is_path),
    "video_path": Format("the URL or path of a video", _is_path),
    "audio_path": Format("the URL or path of an audio file", _is_path),
    "media_path": Format("the URL or path of an image or video", _is_path),
}
