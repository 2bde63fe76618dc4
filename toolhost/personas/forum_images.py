"""Shows a persona the images in posts and chat messages."""

import re
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from toolhost.context import Context
from toolhost.errors import LimitError
from toolhost.models.messages import Image, Message
from toolhost.personas.spec import Persona
from toolhost.services import Services
from toolhost.uploads.images import image_within

MAX_IMAGES = 5
"""Each costs one request of the sixty a minute that a site allows."""
SECONDS = 60
_IMAGE = re.compile(r"upload://[0-9A-Za-z]{1,30}\.(?:png|jpe?g|gif|webp)\b", re.IGNORECASE)


def with_images(
    services: Services,
    persona: Persona,
    messages: Sequence[Message],
    context: Context,
    seconds: float = SECONDS,
) -> list[Message]:
    """The newest images follow the last message that has each. `context` names the asker and the place."""
    if not persona.vision_enabled:
        return list(messages)
    last_in: dict[str, int] = {}
    for position, message in reversed(list(enumerate(messages))):
        for short_url in _IMAGE.findall(message.text) if message.role == "user" else ():
            last_in.setdefault(short_url, position)
    newest = list(islice(last_in, MAX_IMAGES))
    files = services.uploads.read_for_reply(newest, context, seconds)
    added: dict[int, list[str | Image]] = {}
    for short_url in newest:
        image = _image(files[short_url], persona, seconds) if short_url in files else None
        # Told nothing, a model would describe the image from its name.
        parts: list[str | Image] = (
            [f"\n{short_url}:", image] if image else [f"\n({short_url} cannot be shown to you.)"]
        )
        added.setdefault(last_in[short_url], []).extend(parts)
    return [
        Message(role="user", content=[message.text, *added[position]]) if position in added else message
        for position, message in enumerate(messages)
    ]


def _image(data: bytes, persona: Persona, seconds: float) -> Image | None:
    with suppress(LimitError):
        if image := image_within(data, persona.vision_max_pixels, owner=persona.name, seconds=seconds):
            return Image(media_type=image.media_type, base64=b64encode(image.data).decode())
    return None
