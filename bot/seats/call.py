"""One call to a model: its attempts, until there is an answer, a lasting failure or no time left."""

import asyncio
import random
import re
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.config import ModelConfig
from bot.seats.catalog import Endpoint, Json
from bot.seats.exchange import Exchange, Network
from bot.seats.failures import AttemptError, attempt_error, not_an_answer
from bot.seats.notices import NoAnswer, SearchNeverEnded, TimedOut
from bot.seats.pricing import Bill, estimate_usd
from bot.seats.reply import answer_in, claude_blocks, fault_in, is_paused
from bot.seats.request import (
    ABOUT_EFFORT,
    RequestOptions,
    arguments_for,
    can_stream,
    limit_tokens,
    options_for,
)
from bot.seats.search import with_lasting_links
from bot.table.model_call import Answer, Cause, Failure, Prompt
from bot.telemetry import log

if TYPE_CHECKING:
    from bot.seats.litellm_adapter import Completion

MIN_ANSWER_TOKENS = 1024
FREE_TIER_ANSWER_TOKENS = 4096  # Half of Groq's free 8,000 tokens a minute, so that another call fits too.
BALANCE_SHARE = 0.9  # Other seats spend from the same balance meanwhile.

_NEEDS_STREAM = re.compile(r"only supports? stream|stream(ing)? is required|for non-streaming", re.I)
_ABOUT_LIMIT = re.compile(r"max.?(completion.|output.|new.)?tokens", re.I)
_ABOUT_SCHEMA = re.compile(r"schema|response.format|grammar|requested parameters", re.I)
_NO_MORE_PICTURES = re.compile(r"too many images|support image", re.I)
_PICTURE_LIMIT = re.compile(r"(?:up to|at most|max(?:imum)?)\D{1,20}(\d+)", re.I)
_AFFORDABLE = re.compile(r"can only afford (\d+)")  # OpenRouter.
_OVER_A_MINUTE = re.compile(r"Limit (\d+), Requested (\d+)")  # Groq counts the length limit as requested.

RETRY_WAITS_S = (0.5, 1.0)  # Before the second attempt, and before the third.
BUSY_WAITS_S = (10.0, 50.0)  # Together they outlast a limit that is counted by the minute.
MAX_ATTEMPTS = len(RETRY_WAITS_S) + 1
MAX_FALLBACKS = 4
MAX_PAUSES = 3


def fallback_for(options: RequestOptions, error: AttemptError) -> RequestOptions | None:
    """Options to try at once, or None if the error points to none.

    A fallback undoes only what the bot itself added to the request, or leaves out pictures, which the answer says.
    """
    words, is_rejected = error.words, error.failure.cause is Cause.BAD_REQUEST
    if not options.stream and _NEEDS_STREAM.search(words):
        return replace(options, stream=True)
    if options.max_tokens and (allowed := _allowed_tokens(options.max_tokens, words)) is not None:
        return (
            replace(options, max_tokens=allowed)
            if MIN_ANSWER_TOKENS <= allowed < options.max_tokens
            else None
        )
    if (
        options.max_tokens
        and (is_rejected or error.failure.cause is Cause.TOO_LONG)
        and _ABOUT_LIMIT.search(words)
    ):
        return replace(options, max_tokens=None)
    if options.effort and is_rejected and (ABOUT_EFFORT.search(words) or not options.response_format):
        return replace(options, effort=None)
    if options.cache_mark and is_rejected and "cach" in words.lower():
        return replace(options, cache_mark=None)
    if options.pictures and ((is_rejected and "image" in words.lower()) or _NO_MORE_PICTURES.search(words)):
        taken = int(limit[1]) if (limit := _PICTURE_LIMIT.search(words)) else 0
        return replace(options, pictures=options.pictures[:taken] if taken < len(options.pictures) else ())
    # Given a schema, LM Studio files a reasoning model's whole reply as reasoning.
    is_empty = isinstance(error.failure.detail, NoAnswer)
    if options.response_format and (is_rejected or is_empty or _ABOUT_SCHEMA.search(words)):
        return replace(options, response_format=None)
    return None


def refuses_streams(error: AttemptError) -> bool:
    """OpenAI streams some models only to organisations that it has verified."""
    return not error.temporary and "stream" in error.words.lower()


def _allowed_tokens(max_tokens: int, words: str) -> int | None:
    """The length limit that the account's balance or rate limit would allow, if the error says."""
    if affordable := _AFFORDABLE.search(words):
        return int(int(affordable[1]) * BALANCE_SHARE)
    if over := _OVER_A_MINUTE.search(words):
        return min(max_tokens - (int(over[2]) - int(over[1])), FREE_TIER_ANSWER_TOKENS)
    return None


class Call:
    """The state of one call. A rejected request is changed and sent again at once; a fault is waited out."""

    def __init__(
        self,
        model: ModelConfig,
        endpoint: Endpoint,
        prompt: Prompt,
        network: Network,
        *,
        search: bool,
    ) -> None:
        self._model = model
        self._endpoint = endpoint
        self._prompt = prompt
        self._network = network
        self._options = options_for(model, endpoint, prompt, search=search)
        prompt_bytes = len(str(prompt).encode(errors="replace"))
        usd = estimate_usd(model, endpoint, prompt_bytes, search=search, is_simple=prompt.is_simple)
        self._bill = Bill(model, endpoint, usd)
        self._paused: list[Exchange] = []
        self._in_flight: Exchange | None = None
        self._fallbacks_left = MAX_FALLBACKS
        self._streams_after_loss = False

    async def run(self, timeout_s: float) -> Answer | Failure:
        started = time.monotonic()
        try:
            async with asyncio.timeout(timeout_s):
                outcome = await self._retry_until(started + timeout_s)
        except TimeoutError:
            if self._in_flight and self._in_flight.sent:
                self._bill.add_estimate()
            outcome = Failure(cause=Cause.TIMEOUT, detail=TimedOut(seconds=timeout_s))
        if isinstance(outcome, Failure):
            return outcome.model_copy(
                update={"cost_usd": self._bill.usd, "cost_is_estimate": self._bill.is_estimate}
            )
        totals = {
            "seconds": time.monotonic() - started,
            "cost_usd": self._bill.usd,
            "cost_is_estimate": self._bill.is_estimate,
            "input_tokens": self._bill.input_tokens,
            "output_tokens": self._bill.output_tokens,
            "pictures_left_out": len(self._prompt.images) - len(self._options.pictures),
        }
        # This stands outside the deadline, so that a slow redirect cannot cost a finished answer.
        citations = await with_lasting_links(outcome.citations, self._endpoint, self._network)
        return outcome.model_copy(update={**totals, "citations": citations})

    async def _retry_until(self, deadline: float) -> Answer | Failure:
        attempt = 1
        while not isinstance(outcome := await self._attempt(), Answer):
            if outcome.lost:
                self._bill.add_estimate()
            if self._fall_back(outcome):
                continue
            if not outcome.temporary or attempt == MAX_ATTEMPTS:
                return outcome.failure
            seconds_left = deadline - time.monotonic()
            if (wait_s := retry_wait_s(outcome, attempt, seconds_left)) >= seconds_left:
                return outcome.failure
            if outcome.lost and not self._options.stream and can_stream(self._endpoint):
                # A proxy may have closed the connection for being silent, and a stream is never silent.
                self._options, self._streams_after_loss = replace(self._options, stream=True), True
            await asyncio.sleep(wait_s)
            attempt += 1
        return outcome

    def _fall_back(self, error: AttemptError) -> bool:
        """Change the request in the way that the error points to, if there is one."""
        if self._streams_after_loss and self._options.stream and refuses_streams(error):
            self._options = replace(self._options, stream=False)
            return True
        options = fallback_for(self._options, error) if self._fallbacks_left else None
        if options is None:
            return False
        changed = [name for name, value in vars(options).items() if value != getattr(self._options, name)]
        log.info("model fallback", model=self._model.model, changed=changed)
        self._options = options
        self._fallbacks_left -= 1
        return True

    async def _attempt(self) -> Answer | AttemptError:
        """Send the request, and continue it for as long as Claude pauses its search."""
        while isinstance(outcome := await self._send(), Exchange):
            if len(self._paused) == MAX_PAUSES:
                return attempt_error(Cause.CUT_OFF, SearchNeverEnded())
            self._paused.append(outcome)
            content = (*self._options.paused_content, *claude_blocks(outcome))
            self._options = replace(self._options, paused_content=content)
        return outcome

    async def _send(self) -> Answer | AttemptError | Exchange:
        """Send one request. If its reply is a pause, return the exchange that holds it."""
        from bot.seats.litellm_adapter import complete  # LiteLLM is too slow to import at the start.

        arguments = arguments_for(self._model, self._endpoint, self._prompt, self._options)
        exchange = self._in_flight = Exchange(self._network)
        try:
            outcome = self._read(await complete(arguments, exchange), exchange, arguments)
        except Exception as error:  # LiteLLM raises many kinds, and so does a reply of an unexpected shape.
            fault = fault_in(exchange, error, self._endpoint, arguments, search=self._options.search)
            outcome = fault or not_an_answer()
        self._in_flight = None
        return outcome

    def _read(
        self, completion: "Completion", exchange: Exchange, arguments: Json
    ) -> Answer | AttemptError | Exchange:
        search = self._options.search
        if fault := fault_in(exchange, None, self._endpoint, arguments, search=search):
            if completion.input_tokens and not fault.lost:
                self._bill.add_reply(completion, exchange)
            return fault
        self._bill.add_reply(completion, exchange)
        if is_paused(exchange) and claude_blocks(exchange):
            return exchange
        exchanges, limit = [*self._paused, exchange], limit_tokens(self._endpoint, arguments)
        return answer_in(
            completion, exchanges, self._options.paused_content, search=search, limit_tokens=limit
        )


def retry_wait_s(error: AttemptError, attempt: int, seconds_left: float) -> float:
    """How long to wait after this attempt. A wait of our own choosing leaves most of the time for the answer."""
    if error.wait_s is not None:
        return error.wait_s
    usual_s = (BUSY_WAITS_S if error.busy else RETRY_WAITS_S)[attempt - 1]
    # The jitter keeps calls that failed together from coming back together.
    return min(usual_s * random.uniform(1, 1.25), seconds_left / 3)
