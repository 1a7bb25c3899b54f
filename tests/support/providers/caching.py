"""Prompt caching of Claude and GPT: a prompt is matched only up to a breakpoint."""

from tests.support.providers.script import Request, text_of, tokens_in

MIN_CACHED_TOKENS = 1024
_BREAKPOINTS = {"cache_control", "prompt_cache_breakpoint"}
_WRITES_UNASKED = "gpt-6"  # These models put a breakpoint at the end, unless the request says "explicit".


class PromptCache:
    """The prompt prefixes that each model has been sent."""

    def __init__(self) -> None:
        self._prefixes: set[tuple[str, str]] = set()

    def look_up(self, request: Request) -> None:
        """Note on the request how much of its prompt was read from the cache, or written to it."""
        prefix = _marked_prefix(request)
        if (tokens := tokens_in(prefix)) < MIN_CACHED_TOKENS:
            return
        if (request.model, prefix) in self._prefixes:
            request.cached_tokens = tokens
        else:
            request.cache_written_tokens = tokens
            self._prefixes.add((request.model, prefix))


def _marked_prefix(request: Request) -> str:
    if (
        request.provider not in ("anthropic", "openai", "azure", "openrouter")
        or "messages" not in request.body
    ):
        return ""
    is_explicit = request.body.get("prompt_cache_options", {}).get("mode") == "explicit"
    if _WRITES_UNASKED in request.model and not is_explicit:
        return request.system + request.user
    content = next(each["content"] for each in request.body["messages"] if each["role"] == "user")
    parts = [] if isinstance(content, str) else content
    marked = [number for number, part in enumerate(parts, 1) if _BREAKPOINTS & set(part)]
    return request.system + text_of(parts[: marked[-1]]) if marked else ""
