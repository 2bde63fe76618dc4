"""Takes the credentials that the host added out of whatever a server sends back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock

from toolhost.egress.messages import Response
from toolhost.errors import HttpError
from toolhost.vault.forms import MIN_SECRET_LENGTH
from toolhost.vault.masking import MASK, Masker


class Echoes:
    """One serves a whole run, since a server may keep a credential and give it to a later request."""

    def __init__(self) -> None:
        self._masker = Masker()
        self._values: frozenset[str] = frozenset()
        self._lock = Lock()

    def watch_for(self, *values: str) -> None:
        for value in values:
            self._masker.add(value)
        with self._lock:
            self._values |= {value for value in values if len(value) >= MIN_SECRET_LENGTH}

    def removed_from(self, response: Response) -> Response:
        if not self._values:
            return response
        mask, body = self._masker.mask, self._masker.mask(response.body)
        lines = [(name, mask(value)) for name, value in response.header_lines]
        for value in self._values:
            # Names are in lower case by now, and the masker reads bytes as UTF-8.
            lines = [line for line in lines if value.lower() not in line[0]]
            for encoding in ("utf-16-le", "utf-16-be"):
                body = body.replace(value.encode(encoding), MASK.encode(encoding))
        return replace(response, reason=mask(response.reason), header_lines=lines, body=body)

    @contextmanager
    def removed_from_errors(self) -> Iterator[None]:
        """The message about a malformed response quotes it, perhaps in lower case."""
        try:
            yield
        except HttpError as error:
            message = self._masker.mask(str(error))
            for value in self._values:
                message = message.replace(value.lower(), MASK)
            raise HttpError(message) from None
