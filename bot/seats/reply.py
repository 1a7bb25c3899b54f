"""What one reply amounts to: an answer, or a reason why it is none."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import TYPE_CHECKING

from bot.seats import failures, notices
from bot.seats.catalog import Endpoint, Json
from bot.seats.exchange import Exchange, text_of_parts
from bot.seats.reasoning import clean_text, strip_reasoning
from bot.seats.search import citations_in, places_searched
from bot.table.model_call import Answer, Cause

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
