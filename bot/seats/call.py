"""One call to a model: its attempts, until there is an answer, a lasting failure or no time left."""

import asyncio
import json
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile

from bot.seats import notices
from bot.seats.catalog import Json
from bot.seats.exchange import Completion, Exchange, Network, text_of_parts
from bot.seats.failures import MAX_NAME_CHARS, NOT_AN_ANSWER, AttemptError, fault_in
from bot.seats.litellm_adapter import complete
from bot.seats.pricing import Bill
from bot.seats.reasoning import clean_line, strip_reasoning
from bot.seats.request import Request
from bot.seats.search import citations_in, places_searched, with_lasting_links
from bot.table.model_call import Answer, Cause, Failure
from bot.telemetry import log

RETRY_WAITS_S = (0.5, 1.0)  # Before the second attempt, and before the third.
BUSY_WAITS_S = (10.0, 50.0)  # Together they outlast a limit that is counted by the minute.
MAX_ATTEMPTS = len(RETRY_WAITS_S) + 1
MAX_FALLBACKS = 4
MAX_PAUSES = 3
MAX_NARRATION_CHARS = 300  # A longer passage before a search is a part of the answer, and is kept.
MAX_ANSWER_CHARS = 200_000


class Call:
    """The state of one call. A rejected request is changed and sent again at once; a fault is waited out."""

    def __init__(self, request: Request, network: Network) -> None:
        self._request = request
        self._network = network
        self._bill = Bill(request)
        self._paused: list[Exchange] = []
        self._started = time.monotonic()

    async def run(self, timeout_s: float) -> Answer | Failure:
        try:
            async with asyncio.timeout(timeout_s):
                outcome = await self._retry_until(self._started + timeout_s)
        except TimeoutError:
            outcome = AttemptError(Cause.TIMEOUT, notices.TimedOut(seconds=timeout_s))
        if isinstance(outcome, AttemptError):
            usd, is_estimate = self._bill.usd, self._bill.is_estimate
            return Failure(
                cause=outcome.cause, detail=outcome.detail, cost_usd=usd, cost_is_estimate=is_estimate
            )
        # This stands outside the deadline, so that a slow redirect cannot cost a finished answer.
        citations = await with_lasting_links(outcome.citations, self._request.endpoint, self._network)
        return outcome.model_copy(update={"citations": citations})

    async def _retry_until(self, deadline: float) -> Answer | AttemptError:
        request, attempt, fallbacks, streams_after_loss = self._request, 1, 0, False
        while isinstance(outcome := await self._attempt(), AttemptError):
            if outcome.lost:
                self._bill.add_estimate()
            # OpenAI streams some models only to organisations that it has verified.
            refuses_streams = not outcome.temporary and "stream" in outcome.words.lower()
            if streams_after_loss and request.stream and refuses_streams:
                request.stream = False
                continue
            if fallbacks < MAX_FALLBACKS and (changed := request.fall_back(outcome)):
                log.info("model fallback", model=request.endpoint.model.model, changed=changed)
                fallbacks += 1
                continue
            if not outcome.temporary or attempt == MAX_ATTEMPTS:
                break
            seconds_left = deadline - time.monotonic()
            if (wait_s := retry_wait_s(outcome, attempt, seconds_left)) >= seconds_left:
                break
            if outcome.lost and not request.stream and request.can_stream:
                # A proxy may have closed the connection for being silent, and a stream is never silent.
                request.stream = streams_after_loss = True
            await asyncio.sleep(wait_s)
            attempt += 1
        return outcome

    async def _attempt(self) -> Answer | AttemptError:
        """Send the request, and continue it for as long as Claude pauses its search."""
        request, outcome = self._request, None
        while outcome is None:
            arguments, exchange = request.arguments(), Exchange(self._network)
            try:
                outcome = self._read(await complete(arguments, exchange), exchange)
            # LiteLLM raises many kinds, and so does a reply of an unexpected shape.
            except Exception as error:
                outcome = fault_in(exchange, error, request.endpoint, search=request.search) or NOT_AN_ANSWER
            except asyncio.CancelledError:  # Time ran out, but the provider goes on, and charges for it.
                if exchange.sent:
                    self._bill.add_estimate()
                raise
        return outcome

    def _read(self, completion: Completion, exchange: Exchange) -> Answer | AttemptError | None:
        """None means that Claude stopped in the middle of a long search, and waits to be told to go on."""
        if fault := fault_in(exchange, None, self._request.endpoint, search=self._request.search):
            if completion.input_tokens and not fault.lost:
                self._bill.add_reply(completion, exchange)
            return fault
        self._bill.add_reply(completion, exchange)
        if not ("pause_turn" in exchange.texts("stop_reason") and (blocks := _claude_blocks(exchange))):
            return self._answer(completion, exchange)
        if len(self._paused) == MAX_PAUSES:
            return AttemptError(Cause.CUT_OFF, notices.SearchNeverEnded())
        self._paused.append(exchange)
        self._request.paused_content += blocks
        return None

    def _answer(self, completion: Completion, exchange: Exchange) -> Answer | AttemptError:
        request = self._request
        if completion.finish == "content_filter" or exchange.texts("refusal", "blockReason"):
            return AttemptError(Cause.REFUSED, notices.Declined())
        text = strip_reasoning(_answer_text(completion, exchange, request.paused_content))
        is_cut = completion.finish == "length" or len(text) > MAX_ANSWER_CHARS
        # Some gateways say "stop" whatever happened.
        at_limit = is_cut or completion.output_tokens == request.limit_tokens
        if not text:
            return AttemptError(Cause.EMPTY, notices.OnlyReasoning() if at_limit else notices.NoAnswer())
        replies = [*self._paused, exchange] if request.search else []
        objects = [each for reply in replies for each in reply.objects]
        citations = citations_in(objects)
        searched = places_searched(objects, citations)
        if request.search and not searched:
            return AttemptError(Cause.NO_SEARCH, notices.NoSignOfSearch())
        # LiteLLM may replace the model's name with the one that was asked for, so read the provider's own.
        names = exchange.texts("model", "modelVersion")
        return Answer(
            text=text[:MAX_ANSWER_CHARS],
            truncated=at_limit,
            truncation_is_guess=at_limit and not is_cut,
            citations=citations,
            searched=searched,
            model=clean_line(names[-1], MAX_NAME_CHARS) if names else None,
            pictures_left_out=len(request.prompt.images) - len(request.pictures),
            seconds=time.monotonic() - self._started,
            cost_usd=self._bill.usd,
            cost_is_estimate=self._bill.is_estimate,
            input_tokens=self._bill.input_tokens,
            output_tokens=self._bill.output_tokens,
        )


def retry_wait_s(error: AttemptError, attempt: int, seconds_left: float) -> float:
    """How long to wait after this attempt. A wait of our own choosing leaves most of the time for the answer."""
    if error.wait_s is not None:
        return error.wait_s
    usual_s = (BUSY_WAITS_S if error.busy else RETRY_WAITS_S)[attempt - 1]
    # The jitter keeps calls that failed together from coming back together.
    return min(usual_s * random.uniform(1, 1.25), seconds_left / 3)


def _answer_text(completion: Completion, exchange: Exchange, paused_content: Sequence[Json]) -> str:
    """LiteLLM joins every text block with nothing between, so "I'll search for that." runs into the verdict.

    Where a reply has such blocks, its text is read from the provider's own reply.
    """
    passages: list[list[Json]] = [[]]  # Claude splits one passage into many blocks, one for each cited claim.
    for block in (*paused_content, *_claude_blocks(exchange)):
        if str(block.get("type")).endswith(("tool_use", "tool_result")):
            passages.append([])
        else:
            passages[-1].append(block)
    if len(passages) > 1:
        return _without_narration([text_of_parts(passage) for passage in passages])
    if messages := _response_messages(exchange):
        texts = [text_of_parts(each["content"]) for each in messages if each.get("phase") != "commentary"]
        searched = any(kind.endswith(("_call", "search_results")) for kind in exchange.texts("type"))
        return _without_narration(texts) if searched else "\n\n".join(texts)
    return completion.text


def _claude_blocks(exchange: Exchange) -> list[Json]:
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


def _without_narration(passages: Sequence[str]) -> str:
    """Leave out the short remarks that come before the answer starts."""
    earlier = dropwhile(lambda passage: len(passage) <= MAX_NARRATION_CHARS, passages[:-1])
    return "\n\n".join(passage for passage in (*earlier, *passages[-1:]) if passage.strip())
