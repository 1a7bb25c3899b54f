"""Changes that can make a rejected request acceptable. They undo only what the bot itself added to it."""

import re
from dataclasses import replace

from bot.core.domain.model_call import Cause
from bot.seats.failures import AttemptError
from bot.seats.request import RequestOptions

MIN_ANSWER_TOKENS = 1024
FREE_TIER_ANSWER_TOKENS = 4096  # Half of Groq's free 8,000 tokens a minute, so that another call fits too.
BALANCE_SHARE = 0.9  # Other seats spend from the same balance meanwhile.

_NEEDS_STREAM = re.compile(r"only supports? stream|stream(ing)? is required|for non-streaming", re.I)
_ABOUT_LIMIT = re.compile(r"max.?(completion.|output.|new.)?tokens", re.I)
_ABOUT_SCHEMA = re.compile(r"schema|response.format|grammar|requested parameters", re.I)
_AFFORDABLE = re.compile(r"can only afford (\d+)")  # OpenRouter.
_OVER_A_MINUTE = re.compile(r"Limit (\d+), Requested (\d+)")  # Groq counts the length limit as requested.


def fallback_for(options: RequestOptions, error: AttemptError) -> RequestOptions | None:
    """Options to try at once, or None if the error points to none."""
    words, is_rejected = error.words, error.failure.cause is Cause.BAD_REQUEST
    if not options.stream and _NEEDS_STREAM.search(words):
        return replace(options, stream=True)
    if options.max_tokens and (allowed := _allowed_tokens(options.max_tokens, words)) is not None:
        return (
            replace(options, max_tokens=allowed)
            if MIN_ANSWER_TOKENS <= allowed < options.max_tokens
            else None
        )
    if (
        options.max_tokens
        and (is_rejected or error.failure.cause is Cause.TOO_LONG)
        and _ABOUT_LIMIT.search(words)
    ):
        return replace(options, max_tokens=None)
    if options.cache_mark and is_rejected and "cach" in words.lower():
        return replace(options, cache_mark=None)
    if options.response_format and (is_rejected or _ABOUT_SCHEMA.search(words)):
        return replace(options, response_format=None)
    return None


def refuses_streams(error: AttemptError) -> bool:
    """OpenAI streams some models only to organisations that it has verified."""
    return not error.temporary and "stream" in error.words.lower()


def _allowed_tokens(max_tokens: int, words: str) -> int | None:
    """The length limit that the account's balance or rate limit would allow, if the error says."""
    if affordable := _AFFORDABLE.search(words):
        return int(int(affordable[1]) * BALANCE_SHARE)
    if over := _OVER_A_MINUTE.search(words):
        return min(max_tokens - (int(over[2]) - int(over[1])), FREE_TIER_ANSWER_TOKENS)
    return None
