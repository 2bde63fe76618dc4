from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

Provider = Literal["openai", "anthropic"]
PUBLIC_URLS: dict[Provider, str] = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
}


def _checked_url(url: str) -> str:
    parts = urlsplit(url)
    if (
        parts.scheme not in ("http", "https")
        or not parts.hostname
        or parts.port == 0
        or not url.isprintable()
    ):
        raise ValueError("must be a URL such as http://localhost:11434/v1")
    if "@" in parts.netloc or parts.query:
        raise ValueError("must hold no password and no query; keep a key in a secret")
    return url.rstrip("/")


class ModelSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=100)
    provider: Provider = Field(description="`openai` is any server that offers OpenAI's chat completions.")
    model_id: str = Field(min_length=1, max_length=200, description="The provider's name for the model.")
    base_url: Annotated[str, StringConstraints(max_length=2000), AfterValidator(_checked_url)] | None = None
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
