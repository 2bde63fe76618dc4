"""Holds a rotated token on this node's disk, from the provider's answer until the database has it.

The database may be locked or away, and the process may end meanwhile. The next renewal then finds it here.
"""

import logging
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from toolhost.disk import PARTIAL, write_atomically
from toolhost.vault.cipher import Cipher

logger = logging.getLogger(__name__)

_WRITING_SECONDS = 3600
"""A file that is still unfinished after this long was left by a crash."""


class TokenSpool:
    """Each file is named by the serial of the token that it replaces."""

    def __init__(self, home: Path, cipher: Cipher) -> None:
        self._folder = home / "renewed-tokens"
        # `Cipher.encrypt` asks the database for its key.
        self._fernet = Fernet(urlsafe_b64encode(cipher.derive("renewed tokens")))

    def put(self, replaced: str, token: str) -> None:
        try:
            write_atomically(self._folder / replaced, self._fernet.encrypt(token.encode()))
        except OSError as error:
            logger.warning("A renewed token could not be written to %s: %s", self._folder, error.strerror)

    def get(self, replaced: str) -> bytes | None:
        with suppress(OSError, InvalidToken):
            return self._fernet.decrypt((self._folder / replaced).read_bytes())
        return None

    def remove(self, replaced: str) -> None:
        with suppress(OSError):
            (self._folder / replaced).unlink()

    def keep_only(self, read_serials: Callable[[], set[str]]) -> None:
        """The serials are read after the folder, so that they cover every renewal that is under way."""
        try:
            files = list(self._folder.iterdir())
        except OSError:
            return
        serials = read_serials() if files else set()
        for file in files:
            with suppress(OSError):
                is_recent = time.time() - file.stat().st_mtime < _WRITING_SECONDS
                if file.name not in serials and not (file.suffix == PARTIAL and is_recent):
                    file.unlink()
