from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, Json


class SyncRow(Base):
    """How one item stood at its last push or pull. It is named as in a project's folder, which has no ids."""

    __tablename__ = "project_syncs"

    key: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str | None]
    """Null if it was gone."""
    pushed_from: Mapped[Json]
    """The checkouts and git commits that pushed it just so."""
    earlier: Mapped[Json]
    """The digests before that, newest first."""
