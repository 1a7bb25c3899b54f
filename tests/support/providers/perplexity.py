"""Perplexity's Agent API: the Responses API with strict requests, and with sources in an item of their own."""

from collections.abc import Iterable, Iterator

from tests.support.providers import responses
from tests.support.providers.script import Json, Reply, Request

NAME = "responses"
PRESET_MODEL = "google/gemini-3.8-flash"  # A preset may be served by another maker's model.
COST_USD = 0.0123

_FIELDS = {
    *("model", "preset", "input", "instructions", "tools", "tool_choice", "max_output_tokens", "max_steps"),
    *("stream", "stream_options", "store", "temperature", "top_p", "reasoning", "response_format"),
}


def read(body: Json) -> tuple[str, str]:
    if unknown := set(body) - _FIELDS:
        raise ValueError(f"invalid request body: json: unknown field {min(unknown)}")
    if "/" not in body.get("model", "/"):
        raise ValueError("invalid model: a name starts with its maker, as in perplexity/sonar")
    return responses.read(body)


def searches(provider: str, model: str, body: Json) -> bool:
    return "preset" in body or responses.searches(provider, model, body)


def error(request: Request, status: int, message: str) -> tuple[int, Json]:
    return responses.error(request, status, message)


def whole(request: Request, reply: Reply) -> Json:
    response = responses.whole(request, reply)
    messages = [item for item in response["output"] if item["type"] == "message"]
    for message in messages:
        message["content"][0]["annotations"] = []
    results = [{"id": number, **each, "snippet": ""} for number, each in enumerate(reply.found(request), 1)]
    sources = [{"type": "search_results", "queries": [request.user[:40]], "results": results}]
    response["output"] = [*(sources if results else ()), *messages]
    response["usage"]["cost"] = {"currency": "USD", "total_cost": COST_USD}
    return response | {"model": request.body.get("model", PRESET_MODEL)}


def stream(request: Request, reply: Reply, pieces: Iterable[str]) -> Iterator[str]:
    return responses.events(whole(request, reply), pieces)
