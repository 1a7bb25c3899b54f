"""Fitting a prompt to the window of the model that it is sent to, even if nobody knows that window."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import ParamSpec, Protocol, TypeVar

from bot.core.domain.model_call import Answer, Cause, Failure, Prompt
from bot.core.domain.public_view import PromptView, PublicView

MAX_TRIES = 5
QUICK_CHARS = 20_000  # Less text than this is parsed faster than a thread could be given the work.
USUAL_WINDOW_BYTES = 250_000  # About 100,000 tokens, which a model that refused far more may well take.


class HasPrompt(Protocol):
    @property
    def prompt(self) -> Prompt: ...


P = ParamSpec("P")
T = TypeVar("T")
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


async def off_the_loop(view: PublicView, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Do work on a view's texts. If they are long, it runs in a thread, so that no acknowledgement waits."""
    texts = [answer.text for answer in view.answers_by_turn.values()]
    texts += view.source_texts.values() if isinstance(view, PromptView) else ()
    if sum(map(len, texts)) < QUICK_CHARS:
        return work(*args, **kwargs)
    return await asyncio.to_thread(work, *args, **kwargs)


def _size(prompt: Prompt) -> int:
    return len(str(prompt).encode(errors="replace"))
