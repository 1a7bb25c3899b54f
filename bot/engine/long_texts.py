"""Work on long texts runs in a thread, so that the event loop goes on and no acknowledgement waits."""

import asyncio
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from bot.core.domain.public_view import PromptView, PublicView

QUICK_CHARS = 20_000  # Less text than this is parsed faster than a thread could be given the work.

P = ParamSpec("P")
T = TypeVar("T")


async def off_the_loop(view: PublicView, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Do work on a view's texts: at once if they are short, and else in a thread."""
    texts = [answer.text for answer in view.answers_by_turn.values()]
    texts += view.source_texts.values() if isinstance(view, PromptView) else ()
    if sum(map(len, texts)) < QUICK_CHARS:
        return work(*args, **kwargs)
    return await asyncio.to_thread(work, *args, **kwargs)
