"""Ollama's own chat API."""

import json
from collections.abc import Iterable, Iterator

from tests.support.providers.script import Json, Reply, Request, said_by

NAME = "ollama"

_ERRORS = {404: "model not found, try pulling it first", 413: "the input length exceeds the context length"}


def read(body: Json) -> tuple[str, str]:
    return said_by(body["messages"], "system"), said_by(body["messages"], "user")


def searches(provider: str, model: str, body: Json) -> bool:
    return False


def error(request: Request, status: int, message: str) -> tuple[int, Json]:
    return 400 if status == 413 else status, {"error": message or _ERRORS.get(status, "request failed")}


def whole(request: Request, reply: Reply) -> Json:
    thinking = {"thinking": reply.reasoning} if reply.reasoning else {}
    return {
        "model": request.model,
        "message": {"role": "assistant", "content": reply.text or "", **thinking},
        "done": True,
        "done_reason": reply.finish,
        "prompt_eval_count": request.tokens,
        "eval_count": reply.tokens,
    }


def stream(request: Request, reply: Reply, pieces: Iterable[str]) -> Iterator[str]:
    for piece in pieces:
        message = {"role": "assistant", "content": piece}
        yield json.dumps({"model": request.model, "message": message, "done": False}) + "\n"
    yield json.dumps({**whole(request, reply), "message": {"role": "assistant", "content": ""}}) + "\n"
