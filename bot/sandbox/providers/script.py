"""What the stand-in was asked, and what it is told to answer, in no provider's format."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from bot.core.domain.model_call import Citation

Json = dict[str, Any]
Fault = Literal[
    "too_long",  # The prompt overflows the context window.
    "refusal",
    "no_choices",
    "cut",  # The connection drops half-way through the reply.
    "unfinished",  # A stream closes in good order, but before its last event.
    "drip",  # A little arrives now and then, for ever.
    "endless",  # Text arrives as fast as it is read, for ever.
    "web_page",  # HTTP 200 and HTML, as from a wrong address.
]

CHARS_PER_TOKEN = 4


@dataclass
class Request:
    wire: str  # "openai", "responses", "anthropic", "gemini" or "ollama"
    provider: str  # Whose address was called, as in `ProviderStandIn.base`.
    model: str
    system: str
    user: str
    body: Json
    streamed: bool
    searches: bool  # It asks for a web search, or its model always makes one.
    started: float  # By `time.monotonic`.
    ended: float | None = None

    @property
    def tokens(self) -> int:
        return (len(self.system) + len(self.user)) // CHARS_PER_TOKEN + 1


@dataclass(frozen=True)
class Reply:
    text: str | None = ""  # None with finish="length": reasoning used up the budget.
    delay: float = 0
    status: int = 200  # Sent as that provider would: to OpenAI, 402 is a 429 with "insufficient_quota".
    finish: Literal["stop", "length"] = "stop"
    citations: Sequence[Citation | str] = ()  # Sent, with signs of a search, only if the request searches.
    fault: Fault | None = None
    retry_after: float | None = None
    reasoning: str = ""  # Sent in the provider's own field for it.
    message: str = ""  # Replaces the provider's wording of an error.

    @property
    def tokens(self) -> int:
        return len(self.text or "") // CHARS_PER_TOKEN + 1

    def found(self, request: Request) -> list[Citation]:
        cited = self.citations if request.searches else ()
        return [Citation(url=each) if isinstance(each, str) else each for each in cited]


def text_of(content: str | list[Json] | None) -> str:
    """A message's text, whether it came as a string or in parts."""
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def said_by(messages: list[Json], *roles: str) -> str:
    return "\n\n".join(text_of(each.get("content")) for each in messages if each.get("role") in roles)


def event(data: Json) -> str:
    """A server-sent event, named after its type if it has one."""
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"
