import re
from pathlib import Path
from typing import Annotated, Literal, Self

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from toolhost.errors import UnavailableError
from toolhost.limits import Limits
from toolhost.validation import BaseUrl, invalid_input


def _split_on_commas(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _with_a_plain_path(url: str) -> str:
    """Its path becomes the prefix of every route and cookie."""
    if not re.fullmatch(r"https?://[^/]+(/[\w.~-]+)*", url, re.ASCII):
        raise ValueError("must have a plain path, as https://example.com/toolhost has")
    return url


def _origins(given: tuple[str, ...]) -> tuple[str, ...]:
    if not all(re.fullmatch(r"\*|https?://[\w.-]+(:[0-9]{1,5})?/?", one) for one in given):
        raise ValueError("must be origins such as https://app.example.com, or *")
    return given


CommaSeparated = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_on_commas)]
Days = Annotated[int, Field(ge=1, le=36_500)]

BUNDLED = Path(__file__).with_name("bundled")
"""What the build hook packs: sandbox/, static/, templates/, migrations/ and the tokenizer's vocabularies."""


class Settings(BaseSettings):
    """Each field is read from TOOLHOST_<NAME>, and each limit from TOOLHOST_LIMITS_<NAME>."""

    model_config = SettingsConfigDict(
        env_prefix="TOOLHOST_", env_nested_delimiter="_", env_nested_max_split=1, env_ignore_empty=True
    )

    home: Path = Field(default_factory=lambda: user_data_path("toolhost"))
    database_url: SecretStr | None = None
    secret_key: SecretStr | None = None
    uploads_url: str | None = None
    public_url: Annotated[BaseUrl, AfterValidator(_with_a_plain_path)] = "http://127.0.0.1:8000"

    private_hosts: CommaSeparated = ()
    ca_bundle: Path | None = None
    proxy: SecretStr | None = None

    limits: Limits = Limits()
    max_workers: PositiveInt = 256
    busy_seconds: PositiveFloat = 5
    worker_idle_seconds: PositiveFloat = 30

    processes: PositiveInt = 1
    trusted_proxies: NonNegativeInt = 0
    mcp_origins: Annotated[CommaSeparated, AfterValidator(_origins)] = ()
    mcp_rate_limit: Annotated[int, Field(ge=1, le=10_000_000)] = 300
    client_seconds: Annotated[float, Field(ge=1, le=60)] = 30
    metrics_key: Annotated[SecretStr, Field(min_length=16)] | None = None
    retention_days: Days = 30
    conversation_retention_days: Days | None = None
    upload_retention_days: Days | None = None
    log_format: Annotated[Literal["text", "json"], BeforeValidator(_lower_case)] = "text"
    log_level: Annotated[Literal["info", "warning", "error"], BeforeValidator(_lower_case)] = "info"

    @classmethod
    def load(cls, **overrides: object) -> Self:
        with invalid_input("Settings (TOOLHOST_*)"):
            settings = cls(**{name: value for name, value in overrides.items() if value is not None})  # type: ignore[arg-type]
        settings.home = settings.home.expanduser().absolute()
        return settings

    def make_home(self) -> None:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UnavailableError(f"The data folder cannot be made: {error}") from None
