"""Calls to models: checked first, paced, retried within a deadline, and always ending in a value."""

import asyncio
import difflib
import importlib
import random
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bot.config import ModelConfig
from bot.core.domain.model_call import Answer, Cause, Failure, Prompt
from bot.core.notices import model_calls
from bot.seats.attempt import fault_in, judge
from bot.seats.catalog import OLLAMA, Endpoint, endpoint_of, first_set, provider_names, providers
from bot.seats.exchange import Exchange, Network
from bot.seats.failures import AttemptError, unreadable
from bot.seats.request import ANSWER_TOKENS, arguments_for, ollama_window, sees_pictures, streamed
from bot.seats.search import always_searches, search_arguments
from bot.seats.warmup import warmup_call
from bot.settings import is_url

MAX_ATTEMPTS = 3
FIRST_RETRY_S = 0.5
MAX_STARTING = 3  # Calls that LiteLLM may be preparing at once. More would only stall the event loop.
MAX_START_S = 0.25  # A start that is waiting for something, such as a cloud token, gives up its place.
SAFE_BYTES_PER_TOKEN = 2.5  # English has about 4; code, tables and other alphabets have fewer.
MAX_CHARS_PER_TOKEN = 4


class Models:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._starting = asyncio.Semaphore(MAX_STARTING)
        self._loading = asyncio.Lock()
        self._network: Network | None = None

    def check(self, model: ModelConfig, *, search: bool = False) -> Failure | None:
        """Why a call could not work, as far as can be told without making one."""
        route = endpoint_of(model, self._environ)
        if route.provider not in provider_names() or not route.name:
            close = difflib.get_close_matches(route.provider, provider_names(), n=1)
            example = f"{close[0] if close else 'openai'}/{route.name or 'NAME'}"
            detail = model_calls.UnknownProvider(model=model.model, example=example)
            return Failure(cause=Cause.UNKNOWN_MODEL, detail=detail)
        key_variable = route.key_variable or ""
        if route.needs_key and not route.key:
            return Failure(cause=Cause.BAD_KEY, detail=model_calls.KeyNotSet(variable=key_variable))
        if route.key and not (route.key.isascii() and route.key.isprintable()):
            return Failure(cause=Cause.BAD_KEY, detail=model_calls.KeyMalformed(variable=key_variable))
        if route.base and not is_url(route.base, "http", "https"):
            variable = first_set(providers()[route.provider].bases, self._environ) or "api_base"
            return Failure(cause=Cause.UNREACHABLE, detail=model_calls.AddressMalformed(variable=variable))
        if search and search_arguments(model, route) is None:
            return Failure(cause=Cause.NO_SEARCH, detail=model_calls.CannotSearch(model=model.model))
        return None

    async def ask(
        self, model: ModelConfig, prompt: Prompt, *, timeout_s: float, search: bool = False
    ) -> Answer | Failure:
        if failure := self.check(model, search=search) or self._check_prompt(model, prompt, search):
            return failure
        network = await self._load()  # Before the clock starts: a slow import is not the model's fault.
        started = time.monotonic()
        try:
            async with asyncio.timeout(timeout_s):
                outcome = await self._persist(network, model, prompt, started + timeout_s, search)
        except TimeoutError:
            return Failure(cause=Cause.TIMEOUT, detail=model_calls.TimedOut(seconds=timeout_s))
        if isinstance(outcome, Failure):
            return outcome
        return outcome.model_copy(update={"seconds": time.monotonic() - started})

    async def warm_up(self, models: Iterable[ModelConfig]) -> None:
        """Load LiteLLM and these models' code paths, with no traffic and no cost."""
        await self._load()
        from bot.seats.gateway import complete

        for model in models:
            route = endpoint_of(model, self._environ)
            if route.provider not in providers():
                continue  # It may sign in to a cloud before it sends anything.
            for search in (False, True) if search_arguments(model, route) else (False,):
                with suppress(Exception):  # A real call will meet the same fault, and explain it.
                    await complete(*warmup_call(model, route, search=search))
                await asyncio.sleep(0)

    def sees_pictures(self, model: ModelConfig) -> bool:
        """Whether a prompt's images are sent to this model: as its config says, or else as the model map does."""
        return sees_pictures(model, endpoint_of(model, self._environ))

    def input_tokens(self, model: ModelConfig) -> int | None:
        """How long a prompt may be, with room left for the answer. None if that is not known."""
        if model.max_input_tokens:
            return model.max_input_tokens
        route = endpoint_of(model, self._environ)
        window = ollama_window(model) if route.provider == OLLAMA else route.facts.input_tokens
        return window - min(window // 4, ANSWER_TOKENS) if window else None

    def input_bytes(self, model: ModelConfig) -> int | None:
        tokens = self.input_tokens(model)
        return tokens and int(tokens * SAFE_BYTES_PER_TOKEN)

    async def aclose(self) -> None:
        if network := self._network:
            self._network = None
            await network.aclose()

    def _check_prompt(self, model: ModelConfig, prompt: Prompt, search: bool) -> Failure | None:
        if always_searches(model) and not search:
            return Failure(cause=Cause.BAD_REQUEST, detail=model_calls.AlwaysSearches(model=model.model))
        is_ollama = endpoint_of(model, self._environ).provider == OLLAMA
        if is_ollama and len(str(prompt)) > ollama_window(model) * MAX_CHARS_PER_TOKEN:
            return Failure(cause=Cause.TOO_LONG, detail=model_calls.OllamaWouldCut())
        return None

    async def _load(self) -> Network:
        async with self._loading:
            if self._network is None:
                gateway = await asyncio.to_thread(importlib.import_module, "bot.seats.gateway")
                self._network = Network(self._environ, gateway.TLS)
            return self._network

    async def _persist(
        self, network: Network, model: ModelConfig, prompt: Prompt, deadline: float, search: bool
    ) -> Answer | Failure:
        route = endpoint_of(model, self._environ)
        arguments = arguments_for(model, route, prompt, search=search)
        for attempt in range(1, MAX_ATTEMPTS + 1):
            outcome = await self._attempt(network, route, arguments, search)
            if isinstance(outcome, Answer):
                return outcome
            if outcome.needs_stream and not arguments.get("stream"):
                arguments = streamed(arguments)
                continue
            if outcome.may_be_the_schema and prompt.schema and "response_format" in arguments:
                return await self._persist(network, model, replace(prompt, schema=None), deadline, search)
            # The jitter keeps calls that failed together from coming back together.
            backoff_s = FIRST_RETRY_S * 2 ** (attempt - 1) * random.uniform(0.75, 1.25)
            wait_s = backoff_s if outcome.wait_s is None else outcome.wait_s
            if not outcome.passing or attempt == MAX_ATTEMPTS or time.monotonic() + wait_s >= deadline:
                break
            await asyncio.sleep(wait_s)
        assert isinstance(outcome, AttemptError)
        return outcome.failure

    async def _attempt(
        self, network: Network, route: Endpoint, arguments: dict[str, Any], search: bool
    ) -> Answer | AttemptError:
        from bot.seats.gateway import complete

        await self._starting.acquire()
        slot = _StartSlot(self._starting)
        exchange = Exchange(network, on_send=slot.leave)
        try:
            completion = await complete(arguments, exchange)
            fault = fault_in(exchange, None, route, arguments, search=search)
            return fault or judge(completion, exchange, search=search)
        except Exception as error:  # LiteLLM raises every kind there is.
            return fault_in(exchange, error, route, arguments, search=search) or unreadable()
        finally:
            slot.leave()


class _StartSlot:
    """A place among the calls that are starting, held until the request is sent."""

    def __init__(self, places: asyncio.Semaphore) -> None:
        self._places = places
        self._timer: asyncio.TimerHandle | None = asyncio.get_running_loop().call_later(
            MAX_START_S, self.leave
        )

    def leave(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._places.release()
