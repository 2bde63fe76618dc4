"""Files in messages. An image is both shown to the model and attached, however it was sent."""

import base64
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from pydantic import Field, InstanceOf

from toolhost.context import Attachment
from toolhost.errors import InvalidError, LimitError
from toolhost.models.messages import Image, Message
from toolhost.text import clip
from toolhost.uploads.attachments import MAX_FILES
from toolhost.uploads.given import EncodedFile, check_count, checked_files
from toolhost.uploads.images import MODEL_PIXELS, image_within
from toolhost.uploads.new_file import NewFile

_IMAGE_TYPE = re.compile(r"image/[a-z0-9.+-]+")


class MessageWithFiles(Message):
    """A message on its way in. The files are stored apart from it."""

    files: list[InstanceOf[NewFile]] = Field(default=[], exclude=True, repr=False)


def files_of(message: Message | str) -> list[NewFile]:
    return message.files if isinstance(message, MessageWithFiles) else []


def with_images_both_ways(messages: Sequence[Message], max_bytes: int, owner: str) -> list[Message]:
    """Of the images that came as parts, the latest are attached, as far as there is room."""
    count = sum(len(files_of(message)) for message in messages)
    check_count(count)
    room, prepared = MAX_FILES - count, list[Message]()
    for message in map(_with_checked_images, reversed(messages)):
        attached = list(islice(_images_as_files(message, max_bytes), room))
        room -= len(attached)
        if files := files_of(message) + attached:
            shown = list(_files_as_images(files_of(message), owner)) if message.role == "user" else []
            content = [*filter(None, message.parts), *shown] if shown else message.content
            message = MessageWithFiles(role=message.role, content=content, files=files)
        prepared.append(message)
    return prepared[::-1]


def with_list_of_files(message: Message, attachments: Sequence[Attachment]) -> Message:
    """As the model reads it."""
    if not attachments:
        return message
    lines = "\n".join(json.dumps(dict(one), ensure_ascii=False) for one in attachments)
    note = f"\n\n[Attached files, which tools read by id:\n{lines}]"
    content = (
        (message.content + note).lstrip() if isinstance(message.content, str) else [*message.content, note]
    )
    return message.model_copy(update={"content": content})


def _with_checked_images(message: Message) -> Message:
    """Once stored, an image that cannot be sent would fail every later turn of its conversation."""
    if isinstance(message.content, str):
        return message
    content = [part if isinstance(part, str) else _checked(part) for part in message.content]
    return message.model_copy(update={"content": content})


def _checked(image: Image) -> Image:
    if not _IMAGE_TYPE.fullmatch(media_type := image.media_type.strip().lower()):
        shown = clip(image.media_type, 100)
        raise InvalidError(f"{shown!r} is not an image's type, such as image/png. Send other files as files.")
    data = EncodedFile(filename="an image", base64=image.base64).decoded()
    return Image(media_type=media_type, base64=base64.b64encode(data).decode())


def _images_as_files(message: Message, max_bytes: int) -> Iterator[NewFile]:
    images = (part for part in message.parts if isinstance(part, Image))
    for number, image in enumerate(images, 1):
        ending = image.media_type.partition("/")[2].partition("+")[0]
        # The provider judges an image that is broken, or too large to be a file.
        with suppress(InvalidError, LimitError):
            file = EncodedFile(filename=f"image-{number}.{ending}", base64=image.base64)
            yield from checked_files([file], max_bytes)


def _files_as_images(files: Sequence[NewFile], owner: str) -> Iterator[Image]:
    for file in files:
        # One that cannot be shown is a file like any other.
        with suppress(LimitError):
            if image := image_within(file.data, MODEL_PIXELS, owner=owner):
                yield Image(media_type=image.media_type, base64=base64.b64encode(image.data).decode())
