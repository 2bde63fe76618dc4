"""Base64 as APIs really send it."""

import binascii
import string

_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_NOT_DIGITS = bytes(set(range(256)) - set(f"{string.ascii_letters}{string.digits}+/-_".encode()))


def lenient_base64(text: str) -> bytes:
    """Takes either alphabet, and skips padding, line breaks and any other character."""
    digits = text.encode("ascii", "ignore").translate(_URL_SAFE, _NOT_DIGITS)
    # One digit left over holds less than a byte.
    return binascii.a2b_base64((digits[:-1] if len(digits) % 4 == 1 else digits) + b"==")
