from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from toolhost.validation import BaseUrl

Provider = Literal["openai", "anthropic"]
PUBLIC_URLS: dict[Provider, str] = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
}


class ModelSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=100)
    provider: Provider = Field(description="`openai` is any server that offers OpenAI's chat completions.")
    model_id: str = Field(min_length=1, max_length=200, description="The provider's name for the model.")
    base_url: BaseUrl | None = None
    secret: str | None = Field(default=None, max_length=100, description="The secret that holds the API key.")
    context_window: int = Field(default=128_000, ge=256, le=100_000_000)
    max_output_tokens: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _leaves_room_for_a_prompt(self) -> Self:
        if (self.max_output_tokens or 0) >= self.context_window:
            raise ValueError("max_output_tokens must be less than context_window")
        return self

    @property
    def url(self) -> str:
        return self.base_url or PUBLIC_URLS[self.provider]

    @property
    def output_tokens(self) -> int:
        """The part of the window that is kept free for the answer."""
        return self.max_output_tokens or min(8192, self.context_window // 4)


class StoredModel(ModelSpec):
    is_default: bool
