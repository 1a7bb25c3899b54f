"""What the stand-in was asked, and what it is told to answer, in no provider's format."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from bot import clock
from bot.text.markdown import Citation

Json = dict[str, Any]
Fault = Literal[
    "too_long",  # The prompt overflows the context window.
    "refusal",
    "no_choices",
    "cut",  # The connection drops half-way through the reply.
    "hang_up",  # The connection closes before any reply, as when a proxy tires of a silent one.
    "paused",  # Anthropic pauses a long search, and must be sent its own content to go on.
    "failed",  # The Responses API answers HTTP 200 with the status "failed".
    "unfinished",  # A stream closes in good order, but before its last event.
    "drip",  # A little arrives now and then, for ever.
    "endless",  # Text arrives as fast as it is read, for ever.
    "web_page",  # HTTP 200 and HTML, as from a wrong address.
]

CHARS_PER_TOKEN = 4


@dataclass
class Request:
    """One call that the stand-in received."""

    wire: str  # "openai", "responses", "anthropic", "gemini", "bedrock" or "ollama"
    provider: str  # Whose address was called, as in `ProviderStandIn.base`.
    model: str
    system: str
    user: str
    body: Json
    streamed: bool
    searches: bool  # It asks for a web search, or its model always makes one.
    started: float  # By `time.monotonic`.
    ended: float | None = None
    waited: bool = False  # It stood in Ollama's own queue, where its time limit was running.
    at: datetime = field(default_factory=clock.now)  # When it came, by the app's clock.
    cached_tokens: int = 0  # The part of the prompt that was read from the provider's cache.
    cache_written_tokens: int = 0  # The part that was written to it, at a surcharge.

    @property
    def tokens(self) -> int:
        return tokens_in(self.system + self.user)

    @property
    def pictures(self) -> int:
        """How many pictures a chat completion holds."""
        contents = (each.get("content") for each in self.body.get("messages", ()))
        return sum("image_url" in part for parts in contents if isinstance(parts, list) for part in parts)

    @property
    def max_tokens(self) -> int | None:
        names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
        return next((self.body[name] for name in names if name in self.body), None)


@dataclass(frozen=True)
class Reply:
    """What to answer to one call, and how badly."""

    text: str | None = ""  # None with finish="length": reasoning used up the budget.
    delay: float = 0
    status: int = 200  # Sent as that provider would: to OpenAI, 402 is a 429 with "insufficient_quota".
    finish: str = "stop"  # "stop", "length", or a provider's own reason, which is sent as it is.
    citations: Sequence[Citation | str] = ()  # Sent, with signs of a search, only if the request searches.
    fault: Fault | None = None
    retry_after: float | None = None
    reasoning: str = ""  # Sent in the provider's own field for it.
    message: str = ""  # Replaces the provider's wording of an error.
    narration: str = ""  # What the model says before it searches.
    usage: Json = field(default_factory=dict)  # Added to the token counts, such as OpenRouter's "cost".
    body: Json | None = None  # Sent as it is, with `status`, in place of all the above.
    events: Sequence[Json | str] = ()  # A stream, sent as it is in place of all the above.

    @property
    def tokens(self) -> int:
        return len(self.text or "") // CHARS_PER_TOKEN + 1

    def found(self, request: Request) -> list[Json]:
        """The URL and title of each search result."""
        cited = self.citations if request.searches else ()
        citations = (Citation(url=each) if isinstance(each, str) else each for each in cited)
        return [{"url": each.url, "title": each.title} for each in citations]


def tokens_in(text: str) -> int:
    """About four ASCII characters make a token, and any other character is one by itself."""
    in_ascii = len(text.encode("ascii", "ignore"))
    return in_ascii // CHARS_PER_TOKEN + len(text) - in_ascii + 1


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
