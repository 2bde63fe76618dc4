"""Turns a stored file into an image that any model accepts."""

import math
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from threading import Lock, Semaphore
from typing import Literal
from weakref import WeakValueDictionary

from toolhost.errors import LimitError

DEFAULT_MAX_PIXELS = 10_000_000
# Providers shrink larger images anyway, or refuse them.
MODEL_PIXELS = 1_500_000
# Above a phone camera's 50 megapixels. A few kilobytes can claim billions.
MAX_SOURCE_PIXELS = 64_000_000
SMALL_PIXELS = 500_000
"""Up to this size, converting an image is quicker than starting a process."""
# The largest image takes 256 MB when decoded.
PROCESSES = 4
PROCESSES_PER_OWNER = 2

_PROGRAM = Path(__file__).with_name("image_conversion.py")
_slots = Semaphore(PROCESSES)
_slots_of: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()
_lock = Lock()


@dataclass(frozen=True)
class Image:
    data: bytes
    media_type: Literal["image/png", "image/jpeg"]


def image_within(
    data: bytes, max_pixels: int = DEFAULT_MAX_PIXELS, *, owner: str = "", seconds: float = 60
) -> Image | None:
    """None if `data` is no image. A PNG or JPEG that is small enough keeps its exact bytes.

    The large images of one `owner` wait for each other, and leave room for those of others.
    """
    from PIL import Image as Pillow

    from toolhost.uploads.image_conversion import BROKEN, FORMATS, converted

    too_large = LimitError(f"The image has more than {MAX_SOURCE_PIXELS:,} pixels, so it is not opened.")
    try:
        with Pillow.open(BytesIO(data), formats=FORMATS) as picture:
            pixels, source_kind = picture.width * picture.height, picture.format
    except (Pillow.DecompressionBombError, Pillow.DecompressionBombWarning):
        raise too_large from None
    except BROKEN:
        return None
    if pixels > MAX_SOURCE_PIXELS:
        raise too_large
    # Many phones write MPO: a JPEG with further pictures after it.
    kind = "JPEG" if source_kind in ("JPEG", "MPO") else "PNG"
    if pixels > max_pixels or source_kind not in ("JPEG", "MPO", "PNG"):
        if pixels <= SMALL_PIXELS:
            data = converted(data, max_pixels, kind)
        else:
            data = _converted_apart(data, max_pixels, kind, owner, time.monotonic() + seconds)
    return Image(data, "image/jpeg" if kind == "JPEG" else "image/png") if data else None


def _converted_apart(data: bytes, max_pixels: int, kind: str, owner: str, deadline: float) -> bytes:
    """A process gives all its memory back, and can be stopped at the deadline."""
    try:
        with _slot(owner, deadline):
            seconds = max(deadline - time.monotonic(), 0)
            command = [
                sys.executable,
                "-P",
                str(_PROGRAM),
                str(max_pixels),
                kind,
                str(math.ceil(seconds) + 1),
            ]
            return subprocess.run(
                command, input=data, capture_output=True, timeout=seconds, check=True
            ).stdout
    except (TimeoutError, subprocess.TimeoutExpired):
        raise LimitError("The image could not be converted in time.") from None
    except subprocess.CalledProcessError:
        raise LimitError("The image is broken, or needs too much memory to convert.") from None


@contextmanager
def _slot(owner: str, deadline: float) -> Iterator[None]:
    with _lock:
        own_slots = _slots_of.setdefault(owner, Semaphore(PROCESSES_PER_OWNER))
    with ExitStack() as held:
        for slots in (own_slots, _slots):
            if not slots.acquire(timeout=max(deadline - time.monotonic(), 0)):
                raise TimeoutError
            held.callback(slots.release)
        yield
