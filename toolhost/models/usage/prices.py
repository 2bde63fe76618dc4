"""What a request costs. The list is the one packed in genai-prices, and nothing is fetched."""

from toolhost.models.messages import Tokens
from toolhost.models.providers import PROVIDERS
from toolhost.models.spec import ModelSpec

_MILLION = 1_000_000
_BILLION = 1_000_000_000


def cost_of(model: ModelSpec, tokens: Tokens) -> float | None:
    """In US dollars: by the admin's price, else as the provider states it, else by the list."""
    if model.input_price is None or model.output_price is None:
        return _listed_cost(model, tokens) if tokens.cost is None else tokens.cost
    cached_price = model.input_price if model.cached_input_price is None else model.cached_input_price
    fresh = (tokens.input - tokens.cache_read) * model.input_price
    return (fresh + tokens.cache_read * cached_price + tokens.output * model.output_price) / _MILLION


def has_price(model: ModelSpec) -> bool:
    return cost_of(model, Tokens()) is not None


def to_billionths(dollars: float) -> int:
    return round(dollars * _BILLION)


def to_dollars(billionths: int) -> float:
    return billionths / _BILLION


def _listed_cost(model: ModelSpec, tokens: Tokens) -> float | None:
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    try:
        # Never by a model's name alone: the same weights are free on an admin's own machine.
        if price_list := PROVIDERS[model.served_by].price_list:
            return float(calc_price(usage, model.model_id, provider_id=price_list).total_price)
        return float(calc_price(usage, model.model_id, provider_api_url=model.url).total_price)
    except (LookupError, ValueError):
        return None
