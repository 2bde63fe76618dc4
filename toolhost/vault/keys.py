"""The keys that are kept outside the database: in TOOLHOST_SECRET_KEY, or else in a file in the home."""

import hmac
import os
import re
import secrets
from dataclasses import dataclass, field
from tempfile import NamedTemporaryFile

from toolhost.disk import sync_folder
from toolhost.errors import SecretError
from toolhost.settings import Settings

KEY_FILE = "secret.key"
MIN_KEY_LENGTH = 16


@dataclass(frozen=True)
class SecretKey:
    text: str = field(repr=False)

    @property
    def fingerprint(self) -> str:
        return self._derive(b"toolhost fingerprint").hex()[:16]

    @property
    def wrapping_key(self) -> bytes:
        return self._derive(b"toolhost wrapping key")

    def _derive(self, purpose: bytes) -> bytes:
        return hmac.digest(purpose, os.fsencode(self.text), "sha256")


class SecretKeys:
    """Several keys, newest first, let nodes change over one at a time."""

    def __init__(self, settings: Settings) -> None:
        self._configured = settings.secret_key
        self._file = settings.home / KEY_FILE
        self.in_file = self._configured is None
        self.source = str(self._file) if self.in_file else "TOOLHOST_SECRET_KEY"

    def read(self) -> list[SecretKey]:
        """Not cached: a rotation in another process adds to the file."""
        text = self._configured.get_secret_value() if self._configured else self._file_text()
        keys = [SecretKey(part.strip()) for part in re.split("[,\n]", text) if part.strip()]
        if any(len(key.text) < MIN_KEY_LENGTH for key in keys) or not (keys or self.in_file):
            raise SecretError(
                f"A key in {self.source} is shorter than {MIN_KEY_LENGTH} characters (commas separate keys). "
                "Make one with `openssl rand -hex 32`."
            )
        return keys

    def find(self, fingerprint: str) -> SecretKey:
        keys = self.read()
        for key in keys:
            if key.fingerprint == fingerprint:
                return key
        problem = (
            f"The key in {self.source} is the wrong one" if keys else f"There is no key in {self.source}"
        )
        raise SecretError(
            f"{problem}: this data was encrypted with the secret key whose fingerprint is {fingerprint}. "
            f"Set TOOLHOST_SECRET_KEY to that key, or unset it and put back the key file {self._file}."
        )

    def newest(self) -> SecretKey:
        """Makes the key file if there is no key."""
        return (self.read() or self._prepend(unless_any=True))[0]

    def renew(self) -> SecretKey:
        """The key to rotate to. The file keeps its old keys, as older backups need them."""
        return (self._prepend(unless_any=False) if self.in_file else self.read())[0]

    def _file_text(self) -> str:
        try:
            return self._file.read_text("utf-8-sig", errors="replace")
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise SecretError(f"The key file {self._file} cannot be read: {error.strerror}.") from None

    def _prepend(self, *, unless_any: bool) -> list[SecretKey]:
        from filelock import FileLock

        try:
            with FileLock(f"{self._file}.lock"):
                keys = self.read()
                if not (keys and unless_any):
                    keys.insert(0, SecretKey(secrets.token_hex(32)))
                    self._write(keys)
                return keys
        except OSError as error:
            raise SecretError(f"The key file {self._file} cannot be written: {error.strerror}.") from None

    def _write(self, keys: list[SecretKey]) -> None:
        """All or nothing, and on disk before the database comes to depend on it. The mode is 0600."""
        with NamedTemporaryFile("w", encoding="utf-8", dir=self._file.parent, delete=False) as draft:
            draft.writelines(f"{key.text}\n" for key in keys)
            draft.flush()
            os.fsync(draft.fileno())
        os.replace(draft.name, self._file)  # noqa: PTH105
        sync_folder(self._file.parent)
