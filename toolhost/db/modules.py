from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, CreatedAt, Id, Json, now


class ModuleStateRow(Base):
    """One row. Locking it orders the changes to modules, and the saves of scripts that import them."""

    __tablename__ = "module_state"

    id: Mapped[Id]
    token: Mapped[str]
    """New with each change to a library or a package, so one query tells if a program is current."""


class LibraryRow(Base):
    __tablename__ = "libraries"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    # Copied from the current version, so that a list loads no scripts.
    description: Mapped[str]
    imports: Mapped[Json]
    version: Mapped[int]
    created_at: Mapped[CreatedAt]
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)


class LibraryVersionRow(Base):
    """Never changed once written."""

    __tablename__ = "library_versions"
    __table_args__ = (UniqueConstraint("library_id", "number"),)

    id: Mapped[Id]
    library_id: Mapped[int] = mapped_column(ForeignKey("libraries.id", ondelete="CASCADE"))
    number: Mapped[int]
    spec: Mapped[Json]
    compiled: Mapped[Json]
    author: Mapped[str]
    git_commit: Mapped[str | None]
    created_at: Mapped[CreatedAt]


class PackageRow(Base):
    """The parts of a `toolhost.modules.packages.bundle.Bundle`. A site has one version of each package."""

    __tablename__ = "packages"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    about: Mapped[Json]
    digest: Mapped[str]
    lock: Mapped[Json]
    code: Mapped[bytes]
    typings: Mapped[bytes]
    notices: Mapped[str]
