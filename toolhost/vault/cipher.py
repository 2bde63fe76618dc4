"""Encryption at rest. Data keys in the database encrypt values; the secret key encrypts the data keys.

A ciphertext is the data key's id, a nonce, and the AES-256-GCM of the value.
"""

import hmac
import os
from contextlib import nullcontext, suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.encrypted import DataKeyRow
from toolhost.errors import ConflictError, SecretError
from toolhost.settings import Settings
from toolhost.vault.keys import SecretKey, SecretKeys

KEY_ID_BYTES = 4
_NONCE_BYTES = 12
_FIRST_KEY = 1
_DAMAGED = "An encrypted value is damaged, or comes from another database."


class Cipher:
    """Inside a transaction, pass its `session`, so that no second connection is needed."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self.secret_keys = SecretKeys(settings)
        self._database = database
        # A data key never changes and is never deleted, so this cannot go stale.
        self._data_keys: dict[int, bytes] = {}
        if not self._newest_id(None):
            first = _new_data_key(_FIRST_KEY, self.secret_keys.newest())
            with suppress(ConflictError), database.write() as session:  # Another process may come first.
                session.add(first)

    def encrypt(self, value: bytes, session: Session | None = None) -> bytes:
        key_id = self._newest_id(session)
        return key_id.to_bytes(KEY_ID_BYTES) + _seal(self._subkey(key_id, "encrypt", session), value)

    def decrypt(self, ciphertext: bytes, session: Session | None = None) -> bytes:
        key_id = int.from_bytes(ciphertext[:KEY_ID_BYTES])
        return _open(self._subkey(key_id, "encrypt", session), ciphertext[KEY_ID_BYTES:])

    def derive(self, purpose: str) -> bytes:
        """32 bytes for signing. They are the same on every node, and stay the same after a rotation."""
        return self._subkey(_FIRST_KEY, f"derive {purpose}", None)

    def verify(self) -> None:
        """Raises unless this process has the secret key that the database was encrypted with."""
        with self._database.read() as session:
            for row in session.scalars(select(DataKeyRow)):
                self._unwrap(row)

    def fingerprint(self) -> str:
        """Names the secret key that the database needs: `SecretKeys.find` takes it."""
        with self._database.read() as session:
            return session.get_one(DataKeyRow, _FIRST_KEY).fingerprint

    def renew_keys(self) -> bytes:
        """Puts all data keys under the newest secret key and adds one. Returns how its ciphertexts begin."""
        self.verify()
        secret_key = self.secret_keys.renew()
        with self._database.write() as session:
            rows = session.scalars(select(DataKeyRow).with_for_update()).all()
            for row in rows:
                row.wrapped = _seal(secret_key.wrapping_key, self._unwrap(row))
                row.fingerprint = secret_key.fingerprint
            key_id = max(row.id for row in rows) + 1
            session.add(_new_data_key(key_id, secret_key))
        return key_id.to_bytes(KEY_ID_BYTES)

    def _newest_id(self, session: Session | None) -> int:
        with nullcontext(session) if session else self._database.read() as reader:
            return reader.scalar(select(func.max(DataKeyRow.id))) or 0

    def _subkey(self, key_id: int, purpose: str, session: Session | None) -> bytes:
        if key_id not in self._data_keys:
            with nullcontext(session) if session else self._database.read() as reader:
                if (row := reader.get(DataKeyRow, key_id)) is None:
                    raise SecretError(_DAMAGED)
                self._data_keys[key_id] = self._unwrap(row)
        return hmac.digest(self._data_keys[key_id], purpose.encode(), "sha256")

    def _unwrap(self, row: DataKeyRow) -> bytes:
        return _open(self.secret_keys.find(row.fingerprint).wrapping_key, row.wrapped)


def _new_data_key(key_id: int, secret_key: SecretKey) -> DataKeyRow:
    wrapped = _seal(secret_key.wrapping_key, AESGCM.generate_key(256))
    return DataKeyRow(id=key_id, wrapped=wrapped, fingerprint=secret_key.fingerprint)


def _seal(key: bytes, value: bytes) -> bytes:
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, value, None)


def _open(key: bytes, sealed: bytes) -> bytes:
    try:
        return AESGCM(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
    except (InvalidTag, ValueError):
        raise SecretError(_DAMAGED) from None
