from collections.abc import Mapping


def seconds_to_wait(headers: Mapping[str, str], unstated: float) -> float:
    """What a response's Retry-After asks for, if it gives a number."""
    asked = headers.get("retry-after", "")
    return float(asked) if asked.isdecimal() else unstated
