"""The Responses API of OpenAI and xAI."""

from collections.abc import Iterable, Iterator

from tests.support.providers import chat
from tests.support.providers.script import Json, Reply, Request, event, said_by

NAME = "responses"

error = chat.error


def read(body: Json) -> tuple[str, str]:
    given = body["input"]
    messages = [{"role": "user", "content": given}] if isinstance(given, str) else given
    return body.get("instructions") or said_by(messages, "system", "developer"), said_by(messages, "user")


def searches(provider: str, model: str, body: Json) -> bool:
    return any(tool["type"].startswith("web_search") for tool in body.get("tools") or ())


def whole(request: Request, reply: Reply) -> Json:
    cut_short = reply.finish == "length"
    failed = {"status": "failed", "error": {"code": "server_error", "message": "The model failed."}}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": request.model,
        "status": "incomplete" if cut_short else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut_short else None,
        "error": None,
        "tools": request.body.get("tools", []),
        "output": [] if reply.fault == "no_choices" else list(_output(request, reply)),
        "usage": {
            "input_tokens": request.tokens,
            "output_tokens": reply.tokens,
            "total_tokens": request.tokens + reply.tokens,
            **reply.usage,
        },
        **(failed if reply.fault == "failed" else {}),
    }


def stream(request: Request, reply: Reply, pieces: Iterable[str]) -> Iterator[str]:
    return events(whole(request, reply), pieces)


def events(final: Json, pieces: Iterable[str]) -> Iterator[str]:
    opening: Json = {**final, "status": "in_progress", "output": [], "usage": None}
    yield event({"type": "response.created", "response": opening})
    place = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    for piece in pieces:
        yield event({"type": "response.output_text.delta", **place, "delta": piece})
    yield event({"type": f"response.{final['status']}", "response": final})


def _output(request: Request, reply: Reply) -> Iterator[Json]:
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        yield {"type": "reasoning", "id": "rs_1", "summary": summary}
    if reply.narration:
        yield _message({"type": "output_text", "text": reply.narration, "annotations": []}, "commentary")
    found = reply.found(request)
    on_x = [each for each in found if each["url"].startswith("https://x.com/")]
    if len(found) > len(on_x):
        action = {"type": "search", "query": request.user[:40]}
        yield {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": action}
    if on_x and any(tool["type"] == "x_search" for tool in request.body["tools"]):
        call = {"id": "xs_1", "call_id": "xs_1", "name": "x_keyword_search", "input": "{}"}
        yield {"type": "custom_tool_call", "status": "completed", **call}
    if reply.text is None:
        return
    notes = [{"type": "url_citation", **each, "start_index": 0, "end_index": 1} for each in found]
    part: Json = {"type": "output_text", "text": reply.text, "annotations": notes}
    if reply.fault == "refusal":
        part = {"type": "refusal", "refusal": chat.REFUSAL}
    yield _message(part, "final_answer")


def _message(part: Json, phase: str) -> Json:
    identity = {"type": "message", "id": f"msg_{phase}", "role": "assistant"}
    return {**identity, "status": "completed", "phase": phase, "content": [part]}
