"""Discourse's short URLs: upload://<the file's SHA-1 in base 62>.<extension>."""

import re
import string

SCHEME = "upload://"
ROUTE = "/uploads/"
EXTENSION = r"[A-Za-z0-9]{1,16}"

_DIGITS = string.digits + string.ascii_lowercase + string.ascii_uppercase
_SHORT_URL = re.compile(rf"(?:{SCHEME})?(?P<name>(?P<digits>[0-9a-zA-Z]{{1,27}})(?:\.{EXTENSION})?)")


def short_url_of(sha1: str, extension: str) -> str:
    number, digits = int(sha1, 16), ""
    while number:
        number, digit = divmod(number, len(_DIGITS))
        digits = _DIGITS[digit] + digits
    return f"{SCHEME}{digits}.{extension}" if extension else f"{SCHEME}{digits}"


def sha1_of(short_url: str) -> str | None:
    """None if it is malformed. The scheme and the extension may be left out."""
    match = _SHORT_URL.fullmatch(short_url)
    if match is None:
        return None
    number = 0
    for digit in match["digits"]:
        number = number * len(_DIGITS) + _DIGITS.index(digit)
    return f"{number:040x}"


def served_path(short_url: str) -> str | None:
    """Where this server offers the file, if it has it."""
    match = _SHORT_URL.fullmatch(short_url)
    return match and ROUTE + match["name"]
