"""OpenAI's chat completions, with the additions of OpenRouter."""

from collections.abc import Iterable, Iterator

from tests.support.providers.script import Json, Reply, Request, event, said_by

NAME = "openai"
REFUSAL = "I'm sorry, I can't help with that."

_ERRORS = {
    400: (400, "invalid_value", "Unsupported value in the request."),
    401: (401, "invalid_api_key", "Incorrect API key provided."),
    402: (429, "insufficient_quota", "You exceeded your current quota, please check your plan and billing."),
    404: (404, "model_not_found", "The model does not exist or you do not have access to it."),
    413: (400, "context_length_exceeded", "This model's maximum context length is 8192 tokens."),
    429: (429, "rate_limit_exceeded", "Rate limit reached for requests per min (RPM)."),
}
_OPENROUTER_ERRORS = {
    401: (401, "No auth credentials found"),
    402: (402, "Insufficient credits."),
    404: (400, "That is not a valid model ID"),
    413: (400, "This endpoint's maximum context length is 8192 tokens."),
}


def read(body: Json) -> tuple[str, str]:
    return said_by(body["messages"], "system", "developer"), said_by(body["messages"], "user")


def searches(provider: str, model: str, body: Json) -> bool:
    if provider == "openrouter":
        plugins = [plugin["id"] for plugin in body.get("plugins", ())]
        return "web" in plugins or model.endswith(":online") or model.startswith("perplexity/")
    return "-search-" in model


def error(request: Request, status: int, message: str) -> tuple[int, Json]:
    if request.provider == "openrouter":
        status, usual = _OPENROUTER_ERRORS.get(status, (status, "Provider returned error"))
        return status, {"error": {"code": status, "message": message or usual}}
    status, code, usual = _ERRORS.get(status, (status, None, "The server had an error with your request."))
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return status, {"error": {"message": message or usual, "type": kind, "param": None, "code": code}}


def whole(request: Request, reply: Reply) -> Json:
    message = {"role": "assistant", "content": reply.text, **_extras(request, reply)}
    choices = [{"index": 0, "message": message, "finish_reason": reply.finish}]
    return {
        **_envelope(request, "chat.completion"),
        "choices": [] if reply.fault == "no_choices" else choices,
        "usage": _usage(request, reply),
    }


def stream(request: Request, reply: Reply, pieces: Iterable[str]) -> Iterator[str]:
    envelope = _envelope(request, "chat.completion.chunk")

    def chunk(delta: Json, finish: str | None = None) -> str:
        return event({**envelope, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    yield chunk({"role": "assistant", "content": "", **_extras(request, reply)})
    for piece in pieces:
        yield chunk({"content": piece})
    yield chunk({}, reply.finish)
    if request.body.get("stream_options", {}).get("include_usage"):
        yield event({**envelope, "choices": [], "usage": _usage(request, reply)})
    yield "data: [DONE]\n\n"


def _envelope(request: Request, kind: str) -> Json:
    return {"id": "chatcmpl-1", "object": kind, "created": 1, "model": request.model}


def _extras(request: Request, reply: Reply) -> Json:
    extras: Json = {"reasoning_content": reply.reasoning} if reply.reasoning else {}
    if reply.fault == "refusal":
        extras |= {"content": None, "refusal": REFUSAL}
    if found := reply.found(request):
        extras["annotations"] = [
            {"type": "url_citation", "url_citation": {**each, "start_index": 0, "end_index": 1}}
            for each in found
        ]
    return extras


def _usage(request: Request, reply: Reply) -> Json:
    cache = {"cached_tokens": request.cached_tokens, "cache_write_tokens": request.cache_written_tokens}
    return {
        "prompt_tokens": request.tokens,
        "prompt_tokens_details": cache,
        "completion_tokens": reply.tokens,
        "total_tokens": request.tokens + reply.tokens,
        **reply.usage,
    }
