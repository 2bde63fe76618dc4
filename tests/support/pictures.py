"""Image files for tests."""

import base64
import struct
import zlib
from io import BytesIO

from PIL import Image


def picture(kind="PNG", size=(40, 30), mode="RGB", colour="red", **options):
    file = BytesIO()
    Image.new(mode, size, colour).save(file, kind, **options)
    return file.getvalue()


def opened(data):
    return Image.open(BytesIO(base64.b64decode(data) if isinstance(data, str) else data))


def png_claiming(width, height):
    """A few bytes whose header promises an image of this size."""
    small = picture()
    header = b"IHDR" + struct.pack(">II", width, height) + small[24:29]
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


def as_base64(data):
    return base64.b64encode(data).decode()
