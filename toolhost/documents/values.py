from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from toolhost.db.documents import BuildState
from toolhost.validation import BaseUrl

DEFAULT_HITS = 10
MAX_HITS = 200


class Document(BaseModel):
    filename: str
    size: int = Field(description="Of the file as it was added, in bytes.")
    created_at: datetime
    state: BuildState
    indexed: int = Field(description="How many fragments have their vectors.")
    total: int = Field(description="How many fragments it has; 0 until indexing begins.")
    error: str | None
    searchable: bool = Field(description="True also while older fragments stand in for it.")
    warning: str | None = Field(default=None, description="In the answer to adding it: what was not read.")


class Hit(BaseModel):
    fragment: str
    metadata: str | None
    filename: str
    score: float = Field(description="Orders the hits of one search, and means nothing beyond it.")


class EmbeddingModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = Field(
        min_length=1,
        max_length=1000,
        description="A model on Hugging Face, a folder that holds one, or the endpoint's name for its model.",
    )
    base_url: BaseUrl | None = Field(default=None, description="An OpenAI-compatible endpoint.")
    secret: str | None = Field(default=None, description="The secret that holds the endpoint's API key.")

    @model_validator(mode="after")
    def _has_a_use_for_its_secret(self) -> Self:
        if self.secret and not self.base_url:
            raise ValueError("a secret needs a base URL, as a local model takes no key")
        return self
