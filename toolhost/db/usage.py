"""Costs are in billionths of a US dollar, so that sums are exact. Days are those of UTC, as YYYY-MM-DD."""

from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from toolhost.db.base import Base, Id


class UsageRow(Base):
    """The model requests of one day that share a model, a persona, a tool, a key and a user.

    A reference is "" where there was none. It is no foreign key, since usage outlives what it names.
    """

    __tablename__ = "model_usage"

    day: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    persona_ref: Mapped[str] = mapped_column(primary_key=True)
    tool_ref: Mapped[str] = mapped_column(primary_key=True)
    key_ref: Mapped[str] = mapped_column(primary_key=True)
    user_ref: Mapped[str] = mapped_column(primary_key=True)
    persona_name: Mapped[str]
    tool_name: Mapped[str]
    key_name: Mapped[str]
    user_name: Mapped[str]
    requests: Mapped[int]
    failed: Mapped[int]
    estimated: Mapped[int]
    unpriced: Mapped[int]
    input_tokens: Mapped[int]
    cached_tokens: Mapped[int]
    output_tokens: Mapped[int]
    cost: Mapped[int]


class SpendingRow(Base):
    """What counts against a budget on one day. It is kept whether or not there is one yet."""

    __tablename__ = "daily_spending"

    day: Mapped[str] = mapped_column(primary_key=True)
    scope: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    tokens: Mapped[int]
    cost: Mapped[int]


class BudgetHoldRow(Base):
    """What the answer to a request in flight may yet take of one budget."""

    __tablename__ = "budget_holds"

    request: Mapped[str] = mapped_column(primary_key=True)
    scope: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    tokens: Mapped[int]
    cost: Mapped[int]
    ends_at: Mapped[datetime]
    """The request's deadline, so that a node that dies holds nothing for long."""


class BudgetRow(Base):
    __tablename__ = "budgets"
    __table_args__ = (UniqueConstraint("scope", "subject"), {"sqlite_autoincrement": True})

    id: Mapped[Id]
    scope: Mapped[str]
    subject: Mapped[str]
    """A persona's or a key's id, or a user's reference. With "", the budget is for each one."""
    persona_id: Mapped[int | None] = mapped_column(ForeignKey("personas.id", ondelete="CASCADE"))
    tokens: Mapped[int | None]
    cost: Mapped[int | None]
