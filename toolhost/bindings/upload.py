"""`upload`: files that a tool makes or a user attached."""

import base64
import re
from dataclasses import dataclass, field
from functools import partial

from pydantic import FiniteFloat

from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.errors import DeadlineError, LimitError, ToolhostError
from toolhost.forum.short_url import sha1_of
from toolhost.limits import MB
from toolhost.uploads import Image, NewFile, Upload
from toolhost.uploads.images import DEFAULT_MAX_PIXELS, image_within

MAX_UPLOADS = 100
MAX_TEXTS = 100
# The script and its other values need the rest of the heap.
HEAP_SHARE = 0.8
WATCHED_BYTES = MB
_WIDE = re.compile("[^\0-\xff]")


@dataclass
class SimulatedUploads:
    """What this run would have uploaded, for its own later reads."""

    files: list[tuple[Upload, bytes]] = field(default_factory=list)

    def find(self, reference: int | str) -> tuple[Upload, bytes] | None:
        sha1 = sha1_of(reference) if isinstance(reference, str) else None
        for upload, data in self.files:
            if upload.id == reference or sha1_of(upload.short_url) == sha1:
                return upload, data
        return None


def _readable(scope: RunScope, reference: int | str) -> NewFile | None:
    """The attachment or upload behind an id or a short URL, if this run may read it."""
    # An id that passed through a model or a string parameter arrives as text.
    if isinstance(reference, str) and reference.isdecimal() and len(reference) < 20:
        reference = int(reference)
    if simulated := scope.state(SimulatedUploads).find(reference):
        return NewFile(simulated[0].short_url, simulated[1])
    services = scope.services
    if isinstance(reference, int) and (
        file := scope.turn.file(reference)
        or services.attachments.find(reference, scope.caller, scope.context)
    ):
        return NewFile(file.attachment.filename, file.read())
    data = services.uploads.read(reference, scope.context, scope.seconds_left())
    if data is None:
        return None
    if isinstance(reference, str):
        return NewFile(reference, data)
    return next((NewFile(record.filename, data) for record in services.uploads.named_by(reference)), None)


def readable_image(
    scope: RunScope, reference: int | str, max_pixels: int = DEFAULT_MAX_PIXELS
) -> Image | None:
    if (file := _readable(scope, reference)) is None:
        return None
    image = image_within(file.data, max_pixels, owner=scope.tool.tool_name, seconds=scope.seconds_left())
    if image is None:
        scope.log("warn", f"The upload {reference} is not an image. upload.getBytes reads any file.")
    return image


def _simulate_create(scope: RunScope, filename: str, content: str | bytes) -> Upload | dict[str, str]:
    return _create(scope, filename, content, simulated=True)


@host_function("upload.create", Effect.WRITE, simulation=_simulate_create)
def create(scope: RunScope, filename: str = "", content: str | bytes = "") -> Upload | dict[str, str]:
    return _create(scope, filename, content, simulated=False)


@host_function("upload.getUrl", Effect.READ)
def get_url(scope: RunScope, short_url: object) -> str | None:
    if not isinstance(short_url, str):
        return None
    if simulated := scope.state(SimulatedUploads).find(short_url):
        return simulated[0].url
    return scope.services.uploads.url(short_url, scope.context, scope.seconds_left())


@host_function("upload.getBase64", Effect.READ)
def get_base64(scope: RunScope, upload: int | str = "", max_pixels: FiniteFloat = 0) -> str | None:
    image = readable_image(scope, upload, int(max_pixels) if max_pixels >= 1 else DEFAULT_MAX_PIXELS)
    if image is None:
        return None
    encoded = base64.b64encode(image.data).decode()
    _check_fit(scope, len(encoded), "The image", "base64", "Pass a smaller maxPixels.")
    return encoded


@host_function("upload.getBytes", Effect.READ)
def get_bytes(scope: RunScope, upload: int | str = "") -> bytes | None:
    if (file := _readable(scope, upload)) is None:
        return None
    _check_fit(scope, len(file.data), file.filename, "bytes")
    return file.data


@host_function("upload.getText", Effect.READ, computes=True)
def get_text(scope: RunScope, upload: int | str = "") -> str | None:
    from toolhost.documents.formats import read_any_text

    scope.spend_one("texts", MAX_TEXTS, LimitError(f"A run may call upload.getText {MAX_TEXTS} times."))
    if (file := _readable(scope, upload)) is None:
        return None
    text = read_any_text(file.filename, file.data, scope.seconds_left())
    # V8 takes a byte for each character only while all are Latin-1.
    is_narrow = text.isascii() or not _WIDE.search(text)
    _check_fit(scope, len(text) * (1 if is_narrow else 2), file.filename, "text")
    return text


def _check_fit(
    scope: RunScope, size: int, what: str, form: str, advice: str = "Raise the tool's heap."
) -> None:
    if size > scope.limits.heap_mb * MB * HEAP_SHARE:
        raise LimitError(
            f"{what} takes {size / MB:.1f} MB as {form}, too much for a heap of "
            f"{scope.limits.heap_mb} MB. {advice}"
        )


def _create(
    scope: RunScope, filename: str, content: str | bytes, *, simulated: bool
) -> Upload | dict[str, str]:
    """As in Discourse, a file that cannot be stored is an answer, not a throw."""
    scope.spend_one("uploads", MAX_UPLOADS, LimitError(f"A run may upload at most {MAX_UPLOADS} files."))
    uploads = scope.services.uploads
    try:
        file = _masked(scope, NewFile.checked(filename, content, scope.limits.upload_bytes))
        if not simulated:
            # The forum would take a visitor's file as the bot's.
            keep_here = scope.context.is_visitor and "forum_admin" not in scope.tool.grants
            upload = uploads.create(file, scope.context, scope.seconds_left(), keep_here=keep_here)
            scope.at_end[upload.short_url] = partial(
                _warn_of_secret, scope, upload, file.data[:WATCHED_BYTES]
            )
            return upload
    except DeadlineError:
        raise
    except ToolhostError as error:
        return {"error": str(error)}
    upload = uploads.preview(file)
    scope.state(SimulatedUploads).files.append((upload, file.data))
    return upload


def _masked(scope: RunScope, file: NewFile) -> NewFile:
    """Anyone with the link can read an upload, so a text file is masked like any other output."""
    try:
        data = scope.masker.mask_text(file.data.decode()).encode()
    except UnicodeDecodeError:
        data = file.data
    return NewFile(scope.masker.mask_text(file.filename), data)


def _warn_of_secret(scope: RunScope, upload: Upload, start: bytes) -> None:
    """The file's address follows from its content, so it cannot be masked afterwards."""
    if scope.masker.found_in(start):
        scope.log(
            "warn",
            f"{upload.short_url} holds a secret or a token that anyone with the link can read. Replace that "
            "credential. Only text is masked, and only of values known by then: call secrets.mask first.",
        )
