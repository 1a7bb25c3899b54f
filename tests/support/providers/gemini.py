"""Google's Gemini API."""

from collections.abc import Iterable, Iterator

from tests.support.providers.script import Json, Reply, Request, event, text_of

NAME = "gemini"

_ERRORS = {
    400: (400, "INVALID_ARGUMENT", "Request contains an invalid argument."),
    401: (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
    402: (429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
    404: (404, "NOT_FOUND", "The model is not found for API version v1beta."),
    413: (400, "INVALID_ARGUMENT", "The input token count exceeds the maximum number of tokens allowed."),
    # Google words a passing rate limit much as OpenAI words an empty account.
    429: (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing."),
}


def read(body: Json) -> tuple[str, str]:
    system = body.get("system_instruction") or body.get("systemInstruction") or {}
    return text_of(system.get("parts")), "\n\n".join(text_of(each["parts"]) for each in body["contents"])


def searches(provider: str, model: str, body: Json) -> bool:
    return any("googleSearch" in tool or "google_search" in tool for tool in body.get("tools", ()))


def error(request: Request, status: int, message: str) -> tuple[int, Json]:
    status, kind, usual = _ERRORS.get(status, (status, "INTERNAL", "An internal error has occurred."))
    return status, {"error": {"code": status, "message": message or usual, "status": kind}}


def whole(request: Request, reply: Reply) -> Json:
    usage = {
        "promptTokenCount": request.tokens,
        "candidatesTokenCount": reply.tokens,
        "totalTokenCount": request.tokens + reply.tokens,
    }
    envelope: Json = {"usageMetadata": usage, "modelVersion": request.model}
    if reply.fault == "refusal":
        return {**envelope, "promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    if reply.fault == "no_choices":
        return envelope
    parts: list[Json] = [{"text": reply.reasoning, "thought": True}] if reply.reasoning else []
    parts += [] if reply.text is None else [{"text": reply.text}]
    candidate: Json = {
        "content": {"role": "model", **({"parts": parts} if parts else {})},
        "finishReason": "MAX_TOKENS" if reply.finish == "length" else reply.finish.upper(),
        "index": 0,
    }
    if found := reply.found(request):
        candidate["groundingMetadata"] = {
            "webSearchQueries": [request.user[:40]],
            "groundingChunks": [{"web": {"uri": each["url"], "title": each["title"]}} for each in found],
        }
    return {**envelope, "candidates": [candidate]}


def stream(request: Request, reply: Reply, pieces: Iterable[str]) -> Iterator[str]:
    for piece in pieces:
        yield event({"candidates": [{"content": {"role": "model", "parts": [{"text": piece}]}, "index": 0}]})
    final = whole(request, reply)
    for candidate in final.get("candidates", ()):
        candidate["content"]["parts"] = [{"text": ""}]
    yield event(final)
