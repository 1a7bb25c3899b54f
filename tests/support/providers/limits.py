"""The limits that real providers apply to every request, whatever the model would have answered."""

from dataclasses import dataclass, field, replace

from tests.support.providers.script import CHARS_PER_TOKEN, Reply, Request

GROQ_DEFAULT_TOKENS = 2048
GROQ_PICTURES = 3
OPENROUTER_RESERVED_TOKENS = 65_536
OLLAMA_DEFAULT_WINDOW = 4096
SONAR_HAS_ENDED = "Sonar is now the Agent API. Use /v1/responses."


@dataclass
class Limits:
    """The settings of the stand-in's accounts and servers. None means that there is no such limit."""

    groq_tokens_per_minute: int | None = None  # The free tier has 8,000.
    openrouter_affordable_tokens: int | None = None  # How long an answer the balance can pay for.
    ollama_windows: dict[str, int] = field(
        default_factory=dict
    )  # The window that each model was trained for.

    def rejection(self, request: Request) -> Reply | None:
        """The error that this request gets before any model sees it."""
        if request.provider == "perplexity" and request.wire == "openai":
            return Reply(status=403, message=SONAR_HAS_ENDED)
        if request.provider == "groq" and request.pictures > GROQ_PICTURES:
            message = f"Too many images provided.  This model supports up to {GROQ_PICTURES} images"
            return Reply(status=400, message=message)
        if request.provider == "groq" and (allowed := self.groq_tokens_per_minute):
            requested = request.tokens + (request.max_tokens or GROQ_DEFAULT_TOKENS)
            if requested > allowed:
                message = (
                    f"Request too large for model `{request.model}` on tokens per minute (TPM): "
                    f"Limit {allowed}, Requested {requested}, please reduce your message size and try again."
                )
                return Reply(status=413, body={"error": {"message": message, "code": "rate_limit_exceeded"}})
        if request.provider == "openrouter" and (affordable := self.openrouter_affordable_tokens):
            requested = request.max_tokens or OPENROUTER_RESERVED_TOKENS
            if requested > affordable:
                message = (
                    "This request requires more credits, or fewer max_tokens. "
                    f"You requested up to {requested} tokens, but can only afford {affordable}."
                )
                return Reply(status=402, message=message)
        if request.provider == "ollama":
            return self._fit_to_ollama(request)
        return None

    def shortened(self, request: Request, reply: Reply) -> Reply:
        """Groq stops at its small default length, unless the request sets another."""
        tokens = request.max_tokens or GROQ_DEFAULT_TOKENS
        if request.provider == "groq" and reply.text and reply.tokens > tokens:
            return replace(reply, text=reply.text[: tokens * CHARS_PER_TOKEN], finish="length")
        return reply

    def _fit_to_ollama(self, request: Request) -> Reply | None:
        """Ollama keeps only the end of a prompt that is too long, unless it is told not to truncate."""
        asked = request.body.get("options", {}).get("num_ctx", OLLAMA_DEFAULT_WINDOW)
        window = min(asked, self.ollama_windows.get(request.model, asked))
        if request.tokens <= window:
            return None
        if request.body.get("truncate") is False:
            return Reply(fault="too_long")
        request.system, request.user = "", request.user[-window // 2 :]
        return None
