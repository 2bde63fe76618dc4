"""Which embedding model is in use, and the open models of this process."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple, Protocol

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.documents import EmbeddingModelRow
from toolhost.db.secrets import SecretRow
from toolhost.documents.values import EmbeddingModel
from toolhost.errors import ModelError, SecretError
from toolhost.settings import Settings
from toolhost.vault.vault import Vault

if TYPE_CHECKING:
    from toolhost.documents.vectors import Vectors

# The first use of a local model includes its download.
PATIENT_SECONDS = 900
CURRENT_MODEL_ID = select(func.max(EmbeddingModelRow.id))
_MODEL_BY_ID = (
    select(EmbeddingModelRow.name, EmbeddingModelRow.base_url, SecretRow.name, EmbeddingModelRow.dimensions)
    .outerjoin(SecretRow)
    .where(EmbeddingModelRow.id == bindparam("id"))
)


class TriedModel(NamedTuple):
    model: EmbeddingModel
    dimensions: int


class Embedder(Protocol):
    def embed(self, texts: Sequence[str], seconds: float) -> list[Vectors]:
        """A unit vector for each text, or ModelError."""

    def is_at_hand(self) -> bool:
        """False if its first use would download it."""

    def close(self) -> None: ...


class Embedders:
    def __init__(self, settings: Settings, database: Database, vault: Vault) -> None:
        self._settings, self._database, self._vault = settings, database, vault
        self._open: dict[tuple[EmbeddingModel, str | None], Embedder] = {}
        self._lock = Lock()

    def current(self) -> EmbeddingModel:
        with self._database.read() as session:
            return _model(session, session.execute(CURRENT_MODEL_ID).scalar_one())[0]

    def try_out(self, model: EmbeddingModel) -> TriedModel:
        """Before it is chosen, so that a typing error cannot take search down."""
        if model.base_url is None and (folder := Path(model.name).expanduser()).is_dir():
            model = model.model_copy(update={"name": str(folder.absolute())})
        return TriedModel(model, len(self._embedder(model).embed(["toolhost"], PATIENT_SECONDS)[0]))

    def choose(self, tried: TriedModel) -> None:
        model, dimensions = tried
        with self._database.write() as session:
            row = session.get_one(EmbeddingModelRow, session.scalar(CURRENT_MODEL_ID))
            # With only a new key, the vectors stay good.
            if (row.name, row.base_url, row.dimensions) != (model.name, model.base_url, dimensions):
                row = EmbeddingModelRow(name=model.name, base_url=model.base_url, dimensions=dimensions)
                session.add(row)
            row.secret_id = session.scalar(select(SecretRow.id).where(SecretRow.name == model.secret))

    def embed(self, model_id: int, texts: Sequence[str], seconds: float) -> list[Vectors]:
        with self._database.read() as session:
            model, dimensions = _model(session, model_id)
        embeddings = self._embedder(model).embed(texts, seconds)
        if (length := len(embeddings[0])) != dimensions:
            raise ModelError(
                f"The embedding model {model.name} now gives vectors of {length} numbers, not "
                f"{dimensions}. To re-index, choose it again on the Models page or with "
                "`toolhost docs embeddings`."
            )
        return embeddings

    def current_id(self) -> int:
        with self._database.connect() as connection:
            return connection.execute(CURRENT_MODEL_ID).scalar_one()

    def is_at_hand(self, model_id: int) -> bool:
        with self._database.read() as session:
            model, _ = _model(session, model_id)
        return self._embedder(model).is_at_hand()

    def close(self) -> None:
        for embedder in self._open.values():
            embedder.close()

    def _embedder(self, model: EmbeddingModel) -> Embedder:
        key = self._key_of(model)
        with self._lock:
            if (model, key) not in self._open:
                self._open[model, key] = self._connect(model, key)
            return self._open[model, key]

    def _key_of(self, model: EmbeddingModel) -> str | None:
        if not (model.secret and model.base_url):
            return None
        try:
            return self._vault.value_for(model.secret, model.base_url, "the embedding model")
        except SecretError as error:
            raise ModelError(str(error)) from None

    def _connect(self, model: EmbeddingModel, key: str | None) -> Embedder:
        if model.base_url:
            from toolhost.documents.endpoint import Endpoint

            return Endpoint(self._settings, self._database, model, key)
        from toolhost.documents.local_model import LocalModel

        return LocalModel(model.name)


def _model(session: Session, model_id: int) -> tuple[EmbeddingModel, int]:
    """The model, and the length of its vectors."""
    found = session.execute(_MODEL_BY_ID, {"id": model_id}).first()
    if found is None:
        raise ModelError("The embedding model has just been replaced.")
    name, base_url, secret, dimensions = found
    return EmbeddingModel(name=name, base_url=base_url, secret=secret), dimensions
