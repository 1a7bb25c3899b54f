"""Work on long texts leaves the event loop free."""

import asyncio
import threading

from bot.core.i18n import current_locale, in_language
from bot.engine.long_texts import QUICK_CHARS, off_the_loop
from bot.table.model_call import Answer
from bot.table.public_view import PublicView


def view_of(characters):
    return PublicView.model_construct(texts={"answer:0": Answer.model_construct(text="a" * characters)})


async def test_work_on_short_texts_is_done_at_once():
    assert await off_the_loop(view_of(QUICK_CHARS - 1), threading.get_ident) == threading.get_ident()


async def test_all_work_on_long_texts_shares_one_other_thread():
    release = threading.Event()

    def work():
        release.wait()
        return threading.get_ident()

    all_work = asyncio.gather(*(off_the_loop(view_of(QUICK_CHARS), work) for _ in range(3)))
    await asyncio.sleep(0)  # All three are handed over before any can end.
    release.set()
    [thread] = set(await all_work)
    assert thread != threading.get_ident()


async def test_work_on_long_texts_keeps_the_language():
    with in_language("de"):
        assert await off_the_loop(view_of(QUICK_CHARS), current_locale) == "de"
