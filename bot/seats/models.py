"""The interface through which the rest of the bot calls models, and learns what they can take."""

import asyncio
import importlib
from collections.abc import Iterable, Mapping
from contextlib import suppress

from bot.config import ModelConfig, Prices
from bot.core.domain.model_call import Answer, Failure, Prompt
from bot.seats import ollama
from bot.seats.call import Call
from bot.seats.catalog import OLLAMA, endpoint_of, providers
from bot.seats.checks import check_prompt, check_setup
from bot.seats.exchange import Network
from bot.seats.pricing import estimate_usd, prices_of
from bot.seats.regions import Regions
from bot.seats.request import answer_tokens, sees_pictures
from bot.seats.search import search_arguments
from bot.seats.warmup import warmup_call

SAFE_BYTES_PER_TOKEN = 2.5  # English has about 4; code, tables and other alphabets have fewer.


class Models:
    """Calls any model through one pool of connections. A call never raises: it returns a `Failure`."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._loading = asyncio.Lock()
        self._starting = asyncio.Lock()
        self._network: Network | None = None
        self._regions = Regions()

    def check(self, model: ModelConfig, *, search: bool = False) -> Failure | None:
        """Why a call could not work, as far as can be told without making one."""
        return check_setup(model, self._environ, search=search)

    async def ask(
        self, model: ModelConfig, prompt: Prompt, *, timeout_s: float, search: bool = False
    ) -> Answer | Failure:
        """Call a model. `timeout_s` covers all of its attempts."""
        endpoint = endpoint_of(model, self._environ)
        if failure := self.check(model, search=search) or check_prompt(
            model, endpoint, prompt, search=search
        ):
            return failure
        network = await self._load()  # Before the clock starts: a slow import is not the model's fault.
        located = await self._regions.locate(endpoint, network)
        if isinstance(located, Failure):
            return located
        # Preparing a call is all CPU. Hundreds in one turn of the event loop would stall it, so they take turns.
        async with self._starting:
            await asyncio.sleep(0)
        return await Call(model, located, prompt, network, search=search).run(timeout_s)

    async def warm_up(self, models: Iterable[ModelConfig]) -> None:
        """Load LiteLLM and these models' code paths, with no traffic and no cost."""
        await self._load()
        from bot.seats.litellm_adapter import complete

        for model in models:
            endpoint = endpoint_of(model, self._environ)
            if endpoint.provider not in providers():
                continue  # LiteLLM may sign in to this provider's cloud before it sends anything.
            for search in (False, True) if search_arguments(model, endpoint) else (False,):
                with suppress(Exception):  # A real call will meet the same fault, and explain it.
                    await complete(*warmup_call(model, endpoint, search=search))
                await asyncio.sleep(0)

    def sees_pictures(self, model: ModelConfig) -> bool:
        """Whether a prompt's images are sent to this model. Its config overrides the model map."""
        return sees_pictures(model, endpoint_of(model, self._environ))

    def prices(self, model: ModelConfig) -> Prices | None:
        return prices_of(model, endpoint_of(model, self._environ))

    def estimate_usd(self, model: ModelConfig, prompt_bytes: int, *, search: bool = False) -> float | None:
        """A rough cost of one call with a typical answer, for reserving budget. None if it has no price."""
        return estimate_usd(model, endpoint_of(model, self._environ), prompt_bytes, search=search)

    def input_tokens(self, model: ModelConfig) -> int | None:
        """How long a prompt may be, with room left for the answer. None if that is not known."""
        if model.max_input_tokens:
            return model.max_input_tokens
        endpoint = endpoint_of(model, self._environ)
        window = ollama.window(model) if endpoint.provider == OLLAMA else endpoint.facts.input_tokens
        return window - answer_tokens(window) if window else None

    def input_bytes(self, model: ModelConfig) -> int | None:
        tokens = self.input_tokens(model)
        return tokens and int(tokens * SAFE_BYTES_PER_TOKEN)

    async def aclose(self) -> None:
        if network := self._network:
            self._network = None
            await network.aclose()

    async def _load(self) -> Network:
        async with self._loading:
            if self._network is None:
                adapter = await asyncio.to_thread(importlib.import_module, "bot.seats.litellm_adapter")
                self._network = Network(self._environ, adapter.TLS)
            return self._network
