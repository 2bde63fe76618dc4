"""Holds a rotated token on this node's disk, from the provider's answer until the database has it.

The database may be locked or away, and the process may end meanwhile. The next renewal then finds it here.
"""

import logging
from base64 import urlsafe_b64encode
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from toolhost.disk import write_atomically
from toolhost.vault.cipher import Cipher

logger = logging.getLogger(__name__)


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
