from datetime import datetime

from sqlalchemy import Double, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from toolhost.db.base import Base, CreatedAt, Id
from toolhost.db.secrets import SecretRow


class ModelRow(Base):
    __tablename__ = "models"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    provider: Mapped[str]
    model_id: Mapped[str]
    base_url: Mapped[str | None]
    secret_id: Mapped[int | None] = mapped_column(ForeignKey("secrets.id", ondelete="RESTRICT"))
    context_window: Mapped[int]
    max_output_tokens: Mapped[int | None]
    input_price: Mapped[float | None] = mapped_column(Double)
    output_price: Mapped[float | None] = mapped_column(Double)
    cached_input_price: Mapped[float | None] = mapped_column(Double)
    chosen_at: Mapped[datetime | None]
    """The model chosen last is the default, else the oldest: so there is always exactly one."""
    created_at: Mapped[CreatedAt]

    secret: Mapped[SecretRow | None] = relationship(lazy="selectin")
