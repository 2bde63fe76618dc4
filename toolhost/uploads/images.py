"""Turns a stored file into an image that any model accepts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from io import BytesIO
from threading import BoundedSemaphore
from typing import TYPE_CHECKING, Literal

from toolhost.errors import LimitError

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

DEFAULT_MAX_PIXELS = 10_000_000
# Above a phone camera's 50 megapixels. A few kilobytes can claim billions.
MAX_SOURCE_PIXELS = 64_000_000

# Pillow reads many more, some of them by running other programs.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP")
# The largest image takes 256 MB when decoded.
_decoding = BoundedSemaphore(2)


@dataclass(frozen=True)
class Image:
    data: bytes
    media_type: Literal["image/png", "image/jpeg"]


def image_within(data: bytes, max_pixels: int = DEFAULT_MAX_PIXELS) -> Image | None:
    """None if `data` is no image. A PNG or JPEG that is small enough keeps its exact bytes."""
    from PIL import Image as Pillow

    too_large = LimitError(f"The image has more than {MAX_SOURCE_PIXELS:,} pixels, so it is not opened.")
    try:
        with Pillow.open(BytesIO(data), formats=_FORMATS) as picture:
            if picture.width * picture.height > MAX_SOURCE_PIXELS:
                raise too_large
            return _fitted(picture, data, max_pixels)
    except (Pillow.DecompressionBombError, Pillow.DecompressionBombWarning):
        raise too_large from None
    # Pillow's ways of saying that a file is broken.
    except (OSError, SyntaxError, ValueError):
        return None


def _fitted(picture: Picture, data: bytes, max_pixels: int) -> Image:
    # Many phones write MPO: a JPEG with further pictures after it.
    is_jpeg = picture.format in ("JPEG", "MPO")
    if picture.width * picture.height > max_pixels or not (is_jpeg or picture.format == "PNG"):
        encoded = BytesIO()
        with _decoding:
            _shrunk(picture, max_pixels).save(encoded, "JPEG" if is_jpeg else "PNG", quality=85)
        data = encoded.getvalue()
    return Image(data, "image/jpeg" if is_jpeg else "image/png")


def _shrunk(picture: Picture, max_pixels: int) -> Picture:
    from PIL import ImageOps

    scale = min(1, math.sqrt(max_pixels / (picture.width * picture.height)))
    width, height = (min(max(1, int(side * scale)), max_pixels) for side in picture.size)
    picture.draft(None, (width, height))
    if picture.mode == "I;16":
        # Converting would clip 16 bits to 8 and leave a white image.
        picture = picture.point(lambda value: value / 256)
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    colours = picture if picture.mode == mode else picture.convert(mode)
    # Saving drops the tag by which a camera says which way is up.
    return ImageOps.exif_transpose(colours.resize((width, height), reducing_gap=3))
