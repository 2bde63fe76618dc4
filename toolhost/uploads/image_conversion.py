"""Shrinks an image and encodes it again. It is also a program, so it imports nothing of toolhost."""

import math
import os
import signal
import sys
from io import BytesIO

from PIL import Image, ImageOps

# Pillow reads many more, some of them by running other programs.
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP")
BROKEN = (OSError, SyntaxError, ValueError)
"""Pillow's ways of saying that a file is broken."""


def converted(data: bytes, max_pixels: int, kind: str) -> bytes:
    """Empty if the image is broken."""
    encoded = BytesIO()
    try:
        with Image.open(BytesIO(data), formats=FORMATS) as picture:
            _shrunk(picture, max_pixels).save(encoded, kind, quality=85)
    except BROKEN:
        return b""
    return encoded.getvalue()


def _shrunk(picture: Image.Image, max_pixels: int) -> Image.Image:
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


if __name__ == "__main__":
    max_pixels, kind, seconds = sys.argv[1:]
    # In case the host dies first.
    signal.alarm(int(seconds))
    # Runs get the CPU before images do.
    os.nice(5)
    sys.stdout.buffer.write(converted(sys.stdin.buffer.read(), int(max_pixels), kind))
