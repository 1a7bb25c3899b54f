"""Work on long texts runs in a thread, so that the event loop goes on and no acknowledgement waits.

It is one thread for all such work. Parsing holds the interpreter's lock, so more threads would finish no sooner.
They would stall the loop, which gives up that lock at each read or write and must then win it back from all of them.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import ParamSpec, TypeVar

from bot.table.model_call import Answer
from bot.table.public_view import PromptView, PublicView

QUICK_CHARS = 20_000  # Less text than this is parsed faster than a thread could be given the work.

P = ParamSpec("P")
T = TypeVar("T")

_THREAD = ThreadPoolExecutor(max_workers=1, thread_name_prefix="long-texts")


async def off_the_loop(view: PublicView, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Do work on a view's texts and on any reply among `args`: at once if they are short, and else in the thread."""
    texts = [each.text for each in (*view.texts.values(), *args) if isinstance(each, Answer)]
    texts += (each for each in args if isinstance(each, str))
    texts += view.source_texts.values() if isinstance(view, PromptView) else ()
    if sum(map(len, texts)) < QUICK_CHARS:
        return work(*args, **kwargs)
    # The context carries the current language.
    return await asyncio.wrap_future(_THREAD.submit(copy_context().run, partial(work, *args, **kwargs)))
