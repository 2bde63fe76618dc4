"""JSON values that a tool keeps between runs, encrypted at rest."""

import hmac
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, delete, or_, select, true
from sqlalchemy.orm import Session

from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.paging import PAGE_SIZE, Page, integer_cursor
from toolhost.db.storage import StorageEntryRow, StorageSpaceRow
from toolhost.db.upsert import upsert_into
from toolhost.errors import InvalidError, LimitError
from toolhost.limits import MB
from toolhost.text import storable
from toolhost.vault.cipher import Cipher
from toolhost.vault.masking import Masker

MAX_VALUE_BYTES = 1 * MB
MAX_BYTES = 20 * MB
MAX_KEYS = 10_000
MAX_EXACT_NUMBER = 2**53 - 1


@dataclass(frozen=True)
class Entry:
    value: object
    expires_at: datetime | None = None
    masked: tuple[str, ...] = ()
    """Secrets and tokens in the key or the value, which the run that reads them must mask as well."""

    @cached_property
    def content(self) -> bytes:
        try:
            content = _json({"value": self.value, "masked": self.masked})
        except (TypeError, ValueError):
            raise InvalidError("storage keeps JSON values. Turn bytes into base64 first.") from None
        if len(content) > MAX_VALUE_BYTES:
            raise LimitError(
                f"The value has {len(content):,} bytes; storage takes {MAX_VALUE_BYTES:,} a key."
            )
        return content

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= now()

    def plus(self, amount: float) -> "Entry":
        if isinstance(self.value, bool) or not isinstance(self.value, int | float):
            raise InvalidError("storage.increment: the key holds something other than a number.")
        if not abs(self.value + amount) <= MAX_EXACT_NUMBER:
            raise InvalidError("storage.increment: the sum is too large to be exact in JavaScript.")
        return replace(self, value=self.value + amount)


class StoredKey(BaseModel):
    id: str
    key: str = Field(description="With any secret in it masked.")
    size: int = Field(description="Of the key and its value, in bytes.")
    expires_at: datetime | None


class KeyPage(Page[StoredKey]):
    key_count: int = Field(description="On all pages.")
    byte_count: int


class Storage:
    def __init__(self, database: Database, cipher: Cipher) -> None:
        self._database = database
        self._cipher = cipher

    def of(self, tool_id: int | None, tool_name: str) -> "Space":
        """A tool that is not stored has a space under its name, apart from any stored tool's."""
        name = f"unstored:{tool_name}" if tool_id is None else f"tool:{tool_id}"
        return Space(self._database, self._cipher, name, tool_id)

    def drop_expired(self) -> None:
        """A write drops its own space's expired values. This is for tools that no longer write."""
        query = select(StorageEntryRow.space).distinct().where(StorageEntryRow.expires_at <= now())
        with self._database.read() as session:
            names = session.scalars(query).all()
        for name in names:
            with self._database.write(durable=False) as session:
                if space := session.get(StorageSpaceRow, name, with_for_update=True):
                    _remove(session, space, StorageEntryRow.expires_at <= now())


class Space:
    """One tool's keys."""

    def __init__(self, database: Database, cipher: Cipher, name: str, tool_id: int | None) -> None:
        self._database = database
        self._cipher = cipher
        self._name = name
        self._tool_id = tool_id
        self._hash_key = cipher.derive(f"storage {name}")

    def get(self, key: str) -> Entry | None:
        with self._database.read() as session:
            return self._read(session, key)

    def keys(self) -> dict[str, tuple[str, ...]]:
        """Each key, with what is to be masked in it."""
        with self._database.read() as session:
            sealed = session.scalars(select(StorageEntryRow.key).where(self._live())).all()
        opened = (json.loads(self._cipher.decrypt(key)) for key in sealed)
        return {key: tuple(masked) for key, masked in opened}

    def set(self, key: str, entry: Entry) -> None:
        with self._locked() as (session, space):
            self._put(session, space, key, entry)

    def increment(self, key: str, amount: float, start: Entry) -> Entry:
        """`start` stands in where the key has no value yet."""
        with self._locked() as (session, space):
            entry = (self._read(session, key) or start).plus(amount)
            self._put(session, space, key, entry)
        return entry

    def mark(self, key: str, value: object, masked: tuple[str, ...]) -> None:
        """Nothing happens if another run has changed the value since."""
        with self._locked() as (session, space):
            if (entry := self._read(session, key)) and entry.value == value:
                self._put(session, space, key, replace(entry, masked=masked))

    def delete(self, key: str) -> bool:
        return self.delete_by_id(self.id_of(key))

    def id_of(self, key: str) -> str:
        return hmac.digest(self._hash_key, _json(key), "sha256").hex()

    def list(self, *, prefix: str = "", after: str | None = None, limit: int = PAGE_SIZE) -> KeyPage:
        """For admins. Keys are encrypted, so all are read to sort them, and `after` is a position."""
        with self._database.read() as session:
            keys = self._listed(session, prefix)
        start = 0 if after is None else integer_cursor(after)
        return KeyPage(
            items=[*keys[start : start + limit]],
            next=str(start + limit) if start + limit < len(keys) else None,
            key_count=len(keys),
            byte_count=sum(key.size for key in keys),
        )

    def delete_by_id(self, key_id: str) -> bool:
        with self._locked() as (session, space):
            return _remove(session, space, StorageEntryRow.key_hash == storable(key_id)) > 0

    def clear(self, prefix: str = "") -> int:
        """Deletes and counts the keys that `list` gives for this prefix."""
        with self._locked() as (session, space):
            if not prefix:
                return _remove(session, space, true())
            ids = [key.id for key in self._listed(session, prefix)]
            return _remove(session, space, StorageEntryRow.key_hash.in_(ids))

    @contextmanager
    def _locked(self) -> Iterator[tuple[Session, StorageSpaceRow]]:
        create = (
            upsert_into(self._database, StorageSpaceRow)
            .values(name=self._name, tool_id=self._tool_id)
            .on_conflict_do_nothing()
        )
        with self._database.write(durable=False) as session:
            session.execute(create)
            space = session.get_one(StorageSpaceRow, self._name, with_for_update=True)
            _remove(session, space, StorageEntryRow.expires_at <= now())
            yield session, space

    def _put(self, session: Session, space: StorageSpaceRow, key: str, entry: Entry) -> None:
        _remove(session, space, self._is(key))
        named = _json([key, entry.masked])
        size = len(named) + len(entry.content)
        space.key_count += 1
        space.byte_count += size
        if space.key_count > MAX_KEYS or space.byte_count > MAX_BYTES:
            raise LimitError(
                f"This tool's storage is full ({MAX_KEYS:,} keys or {MAX_BYTES // MB} MB). "
                "Delete some keys, or give them a ttl."
            )
        session.add(
            StorageEntryRow(
                space=self._name,
                key_hash=self.id_of(key),
                size=size,
                expires_at=entry.expires_at,
                key=self._cipher.encrypt(named, session),
                content=self._cipher.encrypt(entry.content, session),
            )
        )

    def _read(self, session: Session, key: str) -> Entry | None:
        row = session.scalar(select(StorageEntryRow).where(self._live(), self._is(key)))
        if row is None:
            return None
        content = json.loads(self._cipher.decrypt(row.content, session))
        return Entry(content["value"], row.expires_at, tuple(content["masked"]))

    def _live(self) -> ColumnElement[bool]:
        expires_at = StorageEntryRow.expires_at
        return (StorageEntryRow.space == self._name) & or_(expires_at.is_(None), expires_at > now())

    def _is(self, key: str) -> ColumnElement[bool]:
        return StorageEntryRow.key_hash == self.id_of(key)

    def _listed(self, session: Session, prefix: str) -> Sequence[StoredKey]:
        """A prefix is matched against the masked key, so that it cannot be used to guess a secret."""
        row, found = StorageEntryRow, []
        query = select(row.key_hash, row.key, row.size, row.expires_at).where(self._live())
        for key_id, sealed, size, expires_at in session.execute(query).all():
            key = _masked(*json.loads(self._cipher.decrypt(sealed, session)))
            if key.startswith(prefix):
                found.append(StoredKey(id=key_id, key=key, size=size, expires_at=expires_at))
        return sorted(found, key=lambda stored: (stored.key, stored.id))


def _remove(session: Session, space: StorageSpaceRow, which: ColumnElement[bool]) -> int:
    removal = delete(StorageEntryRow).where(StorageEntryRow.space == space.name, which)
    sizes = session.scalars(removal.returning(StorageEntryRow.size)).all()
    space.key_count -= len(sizes)
    space.byte_count -= sum(sizes)
    return len(sizes)


def _masked(key: str, secrets: Iterable[str]) -> str:
    masker = Masker()
    for secret in secrets:
        masker.add(secret)
    return masker.mask_text(key)


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
