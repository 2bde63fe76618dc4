"""Re-encrypts everything under new keys while nodes keep serving. It can be stopped and run again."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Column, func, select, tuple_, update

from toolhost.db.database import Database
from toolhost.db.encrypted import encrypted_columns
from toolhost.db.schema import all_tables
from toolhost.vault.cipher import KEY_ID_BYTES, Cipher

BATCH_ROWS = 200


def rotate_key(database: Database, cipher: Cipher) -> Iterator[int]:
    """Yields the number of values in each batch, once it is committed."""
    prefix = cipher.renew_keys()
    for column in encrypted_columns(all_tables()):
        yield from _reencrypt(database, cipher, column, prefix)


def _reencrypt(database: Database, cipher: Cipher, column: Column[bytes], prefix: bytes) -> Iterator[int]:
    table = column.table
    key = tuple_(*table.primary_key)
    outdated = select(column, *table.primary_key).where(func.substr(column, 1, KEY_ID_BYTES) != prefix)
    outdated = outdated.order_by(*table.primary_key).limit(BATCH_ROWS)
    # Otherwise `updated_at` would say that someone edited the row.
    untouched: dict[Column[Any], Any] = {other: other for other in table.c if other.onupdate is not None}
    batch = outdated
    while True:
        with database.write() as session:
            rows = session.execute(batch.with_for_update()).all()
            for old, *row_key in rows:
                new = cipher.encrypt(cipher.decrypt(old, session), session)
                session.execute(update(table).where(key == tuple(row_key)).values({**untouched, column: new}))
        if not rows:
            return
        yield len(rows)
        batch = outdated.where(key > tuple(rows[-1])[1:])
