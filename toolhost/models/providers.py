"""The providers that a model may name. `clients.py` has the code for each, which loads on first use."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal
from urllib.parse import urlsplit

from toolhost.errors import InvalidError

Provider = Literal[
    "openai",
    "anthropic",
    "gemini",
    "azure",
    "openrouter",
    "ollama",
    "deepseek",
    "mistral",
    "openai-compatible",
    "openai-responses",
]


@dataclass(frozen=True)
class ProviderFacts:
    label: str
    url: str | None = None
    """None where every customer has a server of their own."""
    price_list: str | None = None
    """The provider's id in genai-prices."""
    needs_key: bool = True
    extra_module: str | None = None
    """What the extra of the provider's name installs."""


PROVIDERS: dict[Provider, ProviderFacts] = {
    "openai": ProviderFacts("OpenAI", "https://api.openai.com/v1", "openai"),
    "anthropic": ProviderFacts("Anthropic", "https://api.anthropic.com", "anthropic"),
    "gemini": ProviderFacts("Gemini", "https://generativelanguage.googleapis.com", "google"),
    "azure": ProviderFacts("Azure OpenAI", None, "azure"),
    "openrouter": ProviderFacts("OpenRouter", "https://openrouter.ai/api/v1", "openrouter"),
    "ollama": ProviderFacts("Ollama", "http://localhost:11434/v1", needs_key=False),
    "deepseek": ProviderFacts("DeepSeek", "https://api.deepseek.com", "deepseek"),
    "mistral": ProviderFacts("Mistral", "https://api.mistral.ai", "mistral", extra_module="mistralai"),
    "openai-compatible": ProviderFacts("Any server with OpenAI's chat completions", needs_key=False),
    "openai-responses": ProviderFacts("Any server with OpenAI's Responses API", needs_key=False),
}
_KNOWN_HOSTS: dict[str, Provider] = {"openrouter.ai": "openrouter", "api.deepseek.com": "deepseek"}


def provider_at(provider: Provider, url: str) -> Provider:
    """Whose rules apply. `openai` with another base URL is a server that offers chat completions."""
    if provider not in ("openai", "openai-compatible"):
        return provider
    host = urlsplit(url).hostname or ""
    if provider == "openai" and f".{host}".endswith(".api.openai.com"):
        return "openai"
    return _KNOWN_HOSTS.get(host, "openai-compatible")


def require_installed(provider: Provider) -> None:
    if (module := PROVIDERS[provider].extra_module) and find_spec(module) is None:
        raise InvalidError(
            f"This provider needs an extra: install toolhost with `pip install '.[{provider}]'`."
        )
