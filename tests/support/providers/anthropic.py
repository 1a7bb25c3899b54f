"""Anthropic's Messages API."""

import json
from collections.abc import Iterable, Iterator

from tests.support.providers.script import Json, Reply, Request, event, said_by, text_of

NAME = "anthropic"

_ERRORS = {
    400: (400, "invalid_request_error", "Extra inputs are not permitted"),
    401: (401, "authentication_error", "invalid x-api-key"),
    402: (400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
    404: (404, "not_found_error", "model: not found"),
    413: (400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum"),
    429: (429, "rate_limit_error", "This request would exceed the rate limit for your organization."),
    529: (529, "overloaded_error", "Overloaded"),
}


def read(body: Json) -> tuple[str, str]:
    if "max_tokens" not in body:
        raise KeyError("max_tokens")
    if "output_format" in body:  # It is taken only for a time of transition.
        raise ValueError("output_format: This field is deprecated. Use output_config.format instead.")
    if (last := body["messages"][-1])["role"] == "assistant" and not _is_paused_search(last["content"]):
        raise ValueError("This model does not support assistant message prefill.")
    return text_of(body.get("system")), said_by(body["messages"], "user")


def _is_paused_search(content: str | list[Json]) -> bool:
    return not isinstance(content, str) and any(block.get("input") for block in content)


def searches(provider: str, model: str, body: Json) -> bool:
    return any(tool.get("type", "").startswith("web_search_") for tool in body.get("tools", ()))


def error(request: Request, status: int, message: str) -> tuple[int, Json]:
    status, kind, usual = _ERRORS.get(status, (status, "api_error", "Internal server error"))
    return status, {"type": "error", "error": {"type": kind, "message": message or usual}}


def whole(request: Request, reply: Reply) -> Json:
    content = list(_preamble(request, reply))
    if reply.text is not None and reply.fault not in ("refusal", "no_choices", "paused"):
        cited = {"citations": citations} if (citations := _citations(request, reply)) else {}
        content.append({"type": "text", "text": reply.text, **cited})
    usage: Json = {
        "input_tokens": request.tokens - request.cached_tokens - request.cache_written_tokens,
        "cache_read_input_tokens": request.cached_tokens,
        "cache_creation_input_tokens": request.cache_written_tokens,
        "output_tokens": reply.tokens,
    }
    if reply.found(request):
        usage["server_tool_use"] = {"web_search_requests": 1}
    stop = "max_tokens" if reply.finish == "length" else "end_turn"
    faults: dict[str | None, str] = {"refusal": "refusal", "paused": "pause_turn"}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": faults.get(reply.fault, stop),
        "stop_sequence": None,
        "usage": usage,
    }


def stream(request: Request, reply: Reply, pieces: Iterable[str]) -> Iterator[str]:
    final = whole(request, reply)
    yield event({"type": "message_start", "message": {**final, "content": [], "stop_reason": None}})
    preamble = list(_preamble(request, reply))
    for index, block in enumerate(preamble):
        yield from _block_events(index, block)
    index = len(preamble)
    yield event(
        {"type": "content_block_start", "index": index, "content_block": {"type": "text", "text": ""}}
    )
    delta = {"type": "content_block_delta", "index": index}
    for citation in _citations(request, reply):
        yield event({**delta, "delta": {"type": "citations_delta", "citation": citation}})
    for piece in pieces:
        yield event({**delta, "delta": {"type": "text_delta", "text": piece}})
    yield event({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": final["stop_reason"], "stop_sequence": None}
    yield event({"type": "message_delta", "delta": ending, "usage": final["usage"]})
    yield event({"type": "message_stop"})


def _block_events(index: int, block: Json) -> Iterator[str]:
    """A block starts empty, and its text or its tool input follows as a delta."""
    deltas: list[Json] = []
    if block["type"] == "text":
        block, deltas = block | {"text": ""}, [{"type": "text_delta", "text": block["text"]}]
    elif block["type"] == "server_tool_use":
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        block = block | {"input": {}}
    yield event({"type": "content_block_start", "index": index, "content_block": block})
    for delta in deltas:
        yield event({"type": "content_block_delta", "index": index, "delta": delta})
    yield event({"type": "content_block_stop", "index": index})


def _preamble(request: Request, reply: Reply) -> Iterator[Json]:
    if reply.reasoning:
        yield {"type": "thinking", "thinking": reply.reasoning, "signature": "c2ln"}
    if reply.narration:
        yield {"type": "text", "text": reply.narration}
    if found := reply.found(request):
        query = {"query": request.user[:40]}
        yield {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": query}
        results = [{"type": "web_search_result", **each, "encrypted_content": ""} for each in found]
        yield {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": results}


def _citations(request: Request, reply: Reply) -> list[Json]:
    return [
        {"type": "web_search_result_location", **each, "cited_text": "", "encrypted_index": ""}
        for each in reply.found(request)
    ]
