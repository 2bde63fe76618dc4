from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, Json


class RunTallyRow(Base):
    """The runs of one tool that began in one period."""

    __tablename__ = "run_tallies"

    seconds: Mapped[int] = mapped_column(primary_key=True)
    """The length of the period."""
    start: Mapped[int] = mapped_column(primary_key=True)
    """Unix time."""
    tool_id: Mapped[int] = mapped_column(primary_key=True)
    """0 for all tools together."""
    tally: Mapped[Json]


class RunTallyMarkRow(Base):
    """One row: how far the tallies have got."""

    __tablename__ = "run_tally_mark"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    through: Mapped[str]
    """Runs with ids up to this are counted."""
