"""One call to a model: its attempts, until there is an answer, a lasting failure or no time left."""

import asyncio
import json
import random
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile
from typing import TYPE_CHECKING

from bot.config import ModelConfig
from bot.seats import failures, notices
from bot.seats.catalog import Endpoint, Json
from bot.seats.exchange import Exchange, Network, text_of_parts
from bot.seats.failures import AttemptError, attempt_error, not_an_answer
from bot.seats.notices import NoAnswer, SearchNeverEnded, TimedOut
from bot.seats.pricing import Bill, estimate_usd
from bot.seats.reasoning import clean_text, strip_reasoning
from bot.seats.request import (
    ABOUT_EFFORT,
    RequestOptions,
    arguments_for,
    can_stream,
    limit_tokens,
    options_for,
)
from bot.seats.search import citations_in, places_searched, with_lasting_links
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


# What one reply amounts to: an answer, or a reason why it is none.


if TYPE_CHECKING:
    from bot.seats.litellm_adapter import Completion

MAX_NARRATION_CHARS = 300  # A longer passage before a search is a part of the answer, and is kept.

MAX_ANSWER_CHARS = 200_000
MAX_NAME_CHARS = 100
MIN_SECRET_CHARS = 6

_ENDING_KEYS = ("finish_reason", "stop_reason", "finishReason", "stopReason", "done_reason", "blockReason")
_STREAM_ENDS = {"response.completed", "response.incomplete", "message_stop"}
_DONE_EVENT = re.compile(rb"\ndata: ?\[DONE\]")
# LiteLLM reports all of these finish reasons as "stop".
_BAD_ENDING = re.compile(
    r"error(?!_toxic)|fail|abort|cancel|interrupt|timeout|insufficient|malformed|too_many|unexpected|missing",
    re.IGNORECASE,
)


def answer_text(exchange: Exchange, paused_content: Sequence[Json]) -> str | None:
    """The text of an answer from the provider's own reply, or None if LiteLLM's is right.

    LiteLLM joins every text block with nothing between, so "I'll search for that." runs into the verdict.
    """
    blocks = [*paused_content, *claude_blocks(exchange)]
    if any(map(_is_tool_block, blocks)):
        return _without_narration(_passages_between_tools(blocks))
    if messages := _response_messages(exchange):
        passages = [text_of_parts(each["content"]) for each in messages if each.get("phase") != "commentary"]
        searched = any(kind.endswith(("_call", "search_results")) for kind in exchange.texts("type"))
        return _without_narration(passages) if searched else "\n\n".join(passages)
    return None


def claude_blocks(exchange: Exchange) -> list[Json]:
    """The content blocks of a Messages API reply. Those of a stream are put together from its events."""
    blocks: dict[int, Json] = {}
    tool_inputs: dict[int, str] = {}
    for document in exchange.documents:
        match document:
            case {"type": "message", "content": list(content)}:
                return content
            case {"type": "content_block_start", "index": index, "content_block": block}:
                blocks[index] = dict(block)
            case {"type": "content_block_delta", "index": index, "delta": {"partial_json": piece}}:
                tool_inputs[index] = tool_inputs.get(index, "") + piece
            case {"type": "content_block_delta", "index": index, "delta": {"citation": citation}}:
                blocks[index]["citations"] = [*(blocks[index].get("citations") or ()), citation]
            case {"type": "content_block_delta", "index": index, "delta": dict(delta)}:
                for key in delta.keys() & {"text", "thinking", "signature"}:
                    blocks[index][key] = blocks[index].get(key, "") + delta[key]
            case {"type": "content_block_stop", "index": index} if tool_inputs.get(index):
                with suppress(ValueError):  # The length limit can fall in the middle of a query.
                    blocks[index]["input"] = json.loads(tool_inputs[index])
    return list(blocks.values())


def _response_messages(exchange: Exchange) -> list[Json]:
    """The messages of a Responses API reply. A stream's last event holds the whole response."""
    match exchange.documents:
        case [*_, {"output": list(items)} | {"response": {"output": list(items)}}]:
            return [item for item in items if item.get("type") == "message"]
    return []


def _is_tool_block(block: Json) -> bool:
    return str(block.get("type")).endswith(("tool_use", "tool_result"))


def _passages_between_tools(blocks: Sequence[Json]) -> list[str]:
    """Claude splits one passage into many blocks, one for each cited claim."""
    passages: list[list[Json]] = [[]]
    for block in blocks:
        if _is_tool_block(block):
            passages.append([])
        else:
            passages[-1].append(block)
    return [text_of_parts(passage) for passage in passages]


def _without_narration(passages: Sequence[str]) -> str:
    """Leave out the short remarks that come before the answer starts."""
    earlier = dropwhile(lambda passage: len(passage) <= MAX_NARRATION_CHARS, passages[:-1])
    return "\n\n".join(passage for passage in (*earlier, *passages[-1:]) if passage.strip())


def fault_in(
    exchange: Exchange, error: Exception | None, endpoint: Endpoint, arguments: Json, *, search: bool
) -> failures.AttemptError | None:
    """What kept a whole, readable reply from arriving, if anything did. `error` is what LiteLLM raised."""
    if exchange.error:
        return failures.broken_connection(exchange)
    if failures.reports_error(exchange) or (error and exchange.status is None):
        return failures.rejection(error, exchange, endpoint, _secrets(arguments), search=search)
    endings = exchange.texts(*_ENDING_KEYS)
    if bad := next(filter(_BAD_ENDING.search, endings), None):
        return failures.attempt_error(Cause.CUT_OFF, notices.EndedInError(reason=_name(bad)), temporary=True)
    # LiteLLM may report "stop" for a stream that merely closed, so look for the provider's own ending.
    if exchange.is_json_stream and not (endings or _has_last_event(exchange) or _holds_nothing(exchange)):
        return failures.attempt_error(Cause.CUT_OFF, notices.StreamClosedEarly(), temporary=True, lost=True)
    if error and _holds_nothing(exchange):
        return failures.attempt_error(Cause.EMPTY, notices.NoAnswer())
    return (
        failures.not_an_answer() if exchange.headers.get("content-type", "").startswith("text/html") else None
    )


def is_paused(exchange: Exchange) -> bool:
    """Whether Claude stopped in the middle of a long search, and waits to be told to go on."""
    return "pause_turn" in exchange.texts("stop_reason")


def answer_in(
    completion: "Completion",
    exchanges: Sequence[Exchange],
    paused_content: Sequence[Json],
    *,
    search: bool,
    limit_tokens: int | None,
) -> Answer | failures.AttemptError:
    """`exchanges` are the replies that paused, if any did, and then the one that `completion` came from."""
    last = exchanges[-1]
    if completion.finish == "content_filter" or last.texts("refusal", "blockReason"):
        return failures.attempt_error(Cause.REFUSED, notices.Declined())
    own_text = answer_text(last, paused_content)
    text = strip_reasoning(completion.text if own_text is None else own_text)
    is_cut = completion.finish == "length" or len(text) > MAX_ANSWER_CHARS
    at_limit = (
        is_cut or completion.output_tokens == limit_tokens
    )  # Some gateways say "stop" whatever happened.
    if not text:
        return failures.attempt_error(
            Cause.EMPTY, notices.OnlyReasoning() if at_limit else notices.NoAnswer()
        )
    objects = [each for exchange in exchanges for each in exchange.objects] if search else []
    citations = citations_in(objects)
    searched = places_searched(objects, citations)
    if search and not searched:
        return failures.attempt_error(Cause.NO_SEARCH, notices.NoSignOfSearch())
    # LiteLLM may replace the model's name with the one that was asked for, so read the provider's own.
    names = last.texts("model", "modelVersion")
    return Answer(
        text=text[:MAX_ANSWER_CHARS],
        truncated=at_limit,
        truncation_is_guess=at_limit and not is_cut,
        citations=citations,
        searched=searched,
        model=_name(names[-1]) if names else None,
    )


def _name(text: str) -> str:
    return " ".join(clean_text(text).split())[:MAX_NAME_CHARS]


def _has_last_event(exchange: Exchange) -> bool:
    """Whether a stream ended as its format says. Some gateways give no finish reason on any chunk."""
    return bool(_DONE_EVENT.search(exchange.body) or _STREAM_ENDS.intersection(exchange.texts("type")))


def _holds_nothing(exchange: Exchange) -> bool:
    """Whether the provider counted the tokens of a finished call, and sent no text with them."""
    counted = any(each.get("total_tokens") or each.get("totalTokenCount") for each in exchange.objects)
    return counted and not exchange.texts("content", "text", "delta")


def _secrets(arguments: Json) -> list[str]:
    headers = arguments.get("extra_headers")
    given = [arguments["api_key"], *(headers.values() if isinstance(headers, dict) else ())]
    words = (word for each in given if isinstance(each, str) for word in each.split())
    return [word for word in words if len(word) >= MIN_SECRET_CHARS]
