"""Bedrock's Converse API, without its streams."""

from collections.abc import Iterable, Iterator

from tests.support.providers.script import Json, Reply, Request, said_by, text_of

NAME = "bedrock"

_STOPS = {"stop": "end_turn", "length": "max_tokens"}
_DENIED = "User: arn:aws:sts::1:assumed-role/bot/1 is not authorized to perform: bedrock:InvokeModel"


def read(body: Json) -> tuple[str, str]:
    return text_of(body.get("system")), said_by(body["messages"], "user")


def searches(provider: str, model: str, body: Json) -> bool:
    return False


def error(request: Request, status: int, message: str) -> tuple[int, Json]:
    if status in (401, 403):
        return 403, {"Message": message or _DENIED}
    return status, {"message": message or "The request is not valid."}


def whole(request: Request, reply: Reply) -> Json:
    usage = {"inputTokens": request.tokens, "outputTokens": reply.tokens}
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": reply.text}]}},
        "stopReason": _STOPS.get(reply.finish, reply.finish),
        "usage": usage | {"totalTokens": sum(usage.values())},
    }


def stream(request: Request, reply: Reply, pieces: Iterable[str]) -> Iterator[str]:
    raise NotImplementedError("Bedrock streams in a binary format.")
