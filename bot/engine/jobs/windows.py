"""Fitting a prompt to the window of the model that it is sent to, even if nobody knows that window."""

from collections.abc import Awaitable, Callable
from typing import Protocol, TypeVar

from bot.core.domain.model_call import Answer, Cause, Failure, Prompt
from bot.core.domain.public_view import PublicView
from bot.engine.long_texts import off_the_loop

MAX_TRIES = 5
USUAL_WINDOW_BYTES = 250_000  # About 100,000 tokens, which a model that refused far more may well take.


class HasPrompt(Protocol):
    @property
    def prompt(self) -> Prompt: ...


R = TypeVar("R", bound=HasPrompt)


async def ask_fitted(
    view: PublicView,
    window: int | None,
    build: Callable[[int | None], R],
    ask: Callable[[Prompt], Awaitable[Answer | Failure]],
) -> tuple[R, Answer | Failure]:
    """Ask with the prompt that `build` makes for a window in bytes, and if that is too long, for half of it."""
    request = await off_the_loop(view, build, window)
    result = await ask(request.prompt)
    for _ in range(MAX_TRIES - 1):
        if not (isinstance(result, Failure) and result.cause is Cause.TOO_LONG):
            break
        size = _size(request.prompt)
        smaller = await off_the_loop(view, build, min(size // 2, USUAL_WINDOW_BYTES))
        if _size(smaller.prompt) >= size:
            break
        request, result = smaller, await ask(smaller.prompt)
    return request, result


def _size(prompt: Prompt) -> int:
    return len(str(prompt).encode(errors="replace"))
