from typing import Annotated

from sqlalchemy import Column, LargeBinary, MetaData
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt

Ciphertext = Annotated[bytes, mapped_column(LargeBinary, info={"encrypted": True})]
"""A column that holds what `Cipher.encrypt` returns. Key rotation finds it by this mark."""


def encrypted_columns(tables: MetaData) -> list[Column[bytes]]:
    return [column for table in tables.sorted_tables for column in table.c if column.info.get("encrypted")]


class DataKeyRow(Base):
    """Encrypts values, and is itself encrypted with the secret key. The highest id is the one in use."""

    __tablename__ = "data_keys"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    wrapped: Mapped[bytes]
    fingerprint: Mapped[str]
    """Of the secret key that opens it."""
    created_at: Mapped[CreatedAt]
