from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from toolhost.models.providers import PROVIDERS, Provider, provider_at
from toolhost.validation import BaseUrl

Price = Annotated[
    float | None,
    Field(
        ge=0, le=10_000, description="US dollars for a million tokens. Left out: the provider's list price."
    ),
]


class ModelSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=100)
    provider: Provider = Field(description="`openai` with another `base_url` is `openai-compatible`.")
    model_id: str = Field(min_length=1, max_length=200, description="The provider's name for the model.")
    base_url: BaseUrl | None = None
    secret: str | None = Field(default=None, max_length=100, description="The secret that holds the API key.")
    context_window: int = Field(default=128_000, ge=256, le=100_000_000)
    max_output_tokens: int | None = Field(default=None, ge=1)
    input_price: Price = None
    output_price: Price = None
    cached_input_price: Price = None

    @model_validator(mode="after")
    def _has_a_whole_price(self) -> Self:
        given = [
            price is not None for price in (self.input_price, self.output_price, self.cached_input_price)
        ]
        if any(given) and not all(given[:2]):
            raise ValueError("a price needs both input_price and output_price")
        return self

    @model_validator(mode="after")
    def _leaves_room_for_a_prompt(self) -> Self:
        if (self.max_output_tokens or 0) >= self.context_window:
            raise ValueError("max_output_tokens must be less than context_window")
        return self

    @model_validator(mode="after")
    def _has_a_server(self) -> Self:
        if not self.url:
            raise ValueError(f"the provider {self.provider} needs a base_url")
        return self

    @property
    def url(self) -> str:
        return self.base_url or PROVIDERS[self.provider].url or ""

    @property
    def served_by(self) -> Provider:
        return provider_at(self.provider, self.url)

    @property
    def output_tokens(self) -> int:
        """The part of the window that is kept free for the answer."""
        return self.max_output_tokens or min(8192, self.context_window // 4)


class StoredModel(ModelSpec):
    is_default: bool
