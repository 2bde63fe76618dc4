from collections.abc import Sequence

from sqlalchemy import RowMapping, select
from sqlalchemy.orm import Session

from toolhost.db.base import now, table_of
from toolhost.db.database import Database
from toolhost.db.models import ModelRow
from toolhost.db.personas import PersonaRow
from toolhost.db.secrets import SecretRow, find_secret
from toolhost.errors import ConflictError, ModelError, NotFoundError
from toolhost.models.providers import require_installed
from toolhost.models.spec import ModelSpec, StoredModel
from toolhost.models.usage.prices import has_price
from toolhost.text import storable

_models, _secrets = table_of(ModelRow), table_of(SecretRow)
_DEFAULT_FIRST = (_models.c.chosen_at.desc().nulls_last(), _models.c.id)
_ALL = select(_models, _secrets.c.name.label("secret")).outerjoin(_secrets).order_by(*_DEFAULT_FIRST)


class ModelStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, spec: ModelSpec, *, replace: bool = False) -> StoredModel:
        """The first model is the default."""
        require_installed(spec.served_by)
        with self._database.write() as session:
            row = session.scalar(select(ModelRow).where(ModelRow.name == spec.name))
            if row and not replace:
                raise ConflictError(f"A model named '{spec.name}' already exists.")
            secret = _secret_row(session, spec.secret) if spec.secret else None
            row = row or ModelRow()
            for field in ModelSpec.model_fields.keys() - {"secret"}:
                setattr(row, field, getattr(spec, field))
            row.secret = secret
            session.add(row)
        return self.get(spec.name)

    def get(self, name: str | None = None) -> StoredModel:
        """With no name, the default."""
        if model := self.find(name):
            return model
        if name is not None:
            raise _unknown(name)
        raise ModelError(
            "No model is set up. Add one on the panel's Models page, or with "
            "`toolhost model add NAME --provider openai --model ID --secret SECRET`."
        )

    def find(self, name: str | None = None) -> StoredModel | None:
        return next((model for model in self.list() if name in (None, model.name)), None)

    def list(self) -> list[StoredModel]:
        """The default comes first."""
        with self._database.connect() as connection:
            rows = connection.execute(_ALL).mappings()
            return [_stored(row, is_default=position == 0) for position, row in enumerate(rows)]

    def without_a_price(self) -> Sequence[str]:
        return [model.name for model in self.list() if not has_price(model)]

    def set_default(self, name: str) -> None:
        with self._database.write() as session:
            model_row(session, name).chosen_at = now()

    def remove(self, name: str) -> None:
        with self._database.write() as session:
            row = model_row(session, name)
            users = select(PersonaRow.name).where(PersonaRow.model_id == row.id).order_by(PersonaRow.name)
            if names := ", ".join(session.scalars(users)):
                raise ConflictError(f"The model '{name}' is used by these personas: {names}.")
            session.delete(row)


def model_row(session: Session, name: str) -> ModelRow:
    if row := session.scalar(select(ModelRow).where(ModelRow.name == name)):
        return row
    raise _unknown(name)


def _unknown(name: str) -> NotFoundError:
    return NotFoundError(
        f"No model is named '{storable(name)}'. See the Models page, or `toolhost model list`."
    )


def _secret_row(session: Session, name: str) -> SecretRow:
    if row := find_secret(session, name):
        return row
    # The name is left out, as someone may have given the key itself.
    raise NotFoundError(
        "No secret has that name. Store the key on the Secrets page or with `toolhost secret set NAME`, "
        "and give its name."
    )


def _stored(row: RowMapping, *, is_default: bool) -> StoredModel:
    fields = {field: row[field] for field in ModelSpec.model_fields}
    # Unchecked, so that a row which a newer rule would refuse can still be listed and corrected.
    return StoredModel.model_construct(**fields, is_default=is_default)
