"""What a call costs: at the seat's own prices, or as the provider reports it, or at list prices, or cautiously."""

from bot.config import Prices
from bot.seats.catalog import Endpoint
from bot.seats.exchange import Completion, Exchange
from bot.seats.request import Request, lowest_effort
from bot.seats.search import WEB, X, count_searches

MILLION = 1_000_000
# What an estimate assumes. benchmarks/README.md works through them.
BYTES_PER_TOKEN = 4
TYPICAL_OUTPUT_TOKENS = 2000  # An answer of some 600 words, and the reasoning before it.
SIMPLE_OUTPUT_TOKENS = 1000  # A short form, and reasoning at the lowest effort.
TYPICAL_SEARCHES = 3
TOKENS_PER_SEARCH = 5000  # The results that a search adds to the prompt.
TYPICAL_SEARCH_USD = 0.01
# For a hosted model that has no list price. This is over twice the price of any default model.
CAUTIOUS_PRICES = Prices(input=10, output=50, search=TYPICAL_SEARCH_USD)

_SEARCHES_THAT_LITELLM_OMITS = {"openrouter": WEB, "xai": X}


class Bill:
    """The cost and the tokens of one call, added up over its attempts. None means that nothing is known."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.usd: float | None = None
        self.is_estimate = False
        self.input_tokens: int | None = None
        self.output_tokens: int | None = None

    def add_reply(self, completion: Completion, exchange: Exchange) -> None:
        endpoint = self._request.endpoint
        if completion.input_tokens is not None:
            self.input_tokens = (self.input_tokens or 0) + completion.input_tokens
            self.output_tokens = (self.output_tokens or 0) + completion.output_tokens
        if not endpoint.model.prices and (reported := _reported_usd(exchange)) is not None:
            self._add(reported)
        elif not endpoint.model.prices and completion.cost_usd is not None:
            self._add(completion.cost_usd)
            place = _SEARCHES_THAT_LITELLM_OMITS.get(endpoint.provider)
            if place and (searches := count_searches(exchange.objects)[place]):
                self._add(searches * TYPICAL_SEARCH_USD, is_estimate=True)
        elif completion.input_tokens is None:
            self.add_estimate()
        elif prices := prices_of(endpoint):
            searches = count_searches(exchange.objects).total()
            tokens = (completion.input_tokens, completion.cached_tokens, completion.output_tokens)
            self._add(_usd(prices, *tokens, searches), is_estimate=prices is CAUTIOUS_PRICES)

    def add_estimate(self) -> None:
        """Count an attempt that the provider probably charged for, but whose usage never arrived."""
        request, prompt = self._request, self._request.prompt
        usd = estimate_usd(
            request.endpoint, prompt.text_bytes, search=request.search, is_simple=prompt.is_simple
        )
        if usd is not None:
            self._add(usd, is_estimate=usd > 0)

    def _add(self, usd: float, *, is_estimate: bool = False) -> None:
        self.usd = (self.usd or 0) + usd
        self.is_estimate |= is_estimate


def prices_of(endpoint: Endpoint) -> Prices | None:
    """The seat's own prices, or else the plain list prices. None for a server of one's own without `prices`."""
    if endpoint.model.prices or endpoint.is_own_server:
        return endpoint.model.prices
    facts = endpoint.facts
    if facts.input_cost_per_token is None or facts.output_cost_per_token is None:
        return CAUTIOUS_PRICES
    return Prices(
        input=facts.input_cost_per_token * MILLION,
        output=facts.output_cost_per_token * MILLION,
        search=facts.search_context_cost_per_query.get("search_context_size_medium") or TYPICAL_SEARCH_USD,
    )


def estimate_usd(endpoint: Endpoint, prompt_bytes: int, *, search: bool, is_simple: bool) -> float | None:
    if (prices := prices_of(endpoint)) is None:
        return None
    searches = TYPICAL_SEARCHES if search else 0
    input_tokens = prompt_bytes // BYTES_PER_TOKEN + searches * TOKENS_PER_SEARCH
    output_tokens = SIMPLE_OUTPUT_TOKENS if is_simple and lowest_effort(endpoint) else TYPICAL_OUTPUT_TOKENS
    return _usd(prices, input_tokens, 0, output_tokens, searches)


def _usd(prices: Prices, input_tokens: int, cached_tokens: int, output_tokens: int, searches: int) -> float:
    cached_price = prices.input if prices.cached_input is None else prices.cached_input
    for_input = (input_tokens - cached_tokens) * prices.input + cached_tokens * cached_price
    return (for_input + output_tokens * prices.output) / MILLION + searches * prices.search


def _reported_usd(exchange: Exchange) -> float | None:
    """The provider's own figure, which LiteLLM loses in streams and for models that are not in its map."""
    for each in reversed(exchange.objects):
        match each.get("usage"):
            case {"cost_in_usd_ticks": int(ticks)}:  # xAI.
                return ticks / 1e10
            case {"cost": {"total_cost": int(usd) | float(usd)}}:  # Perplexity.
                return usd
            case {
                "cost": int(fee) | float(fee),
                "cost_details": {"upstream_inference_cost": int(upstream) | float(upstream)},
            } as usage if usage.get("is_byok") or not fee:
                return fee + upstream  # OpenRouter, with your own key for the provider behind it.
            case {"cost": int(usd) | float(usd)}:  # OpenRouter.
                return usd
    return None
