"""A question that is probably a slip waits in the cache, until its author presses Ask anyway."""

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.text.command import Command, Doubt
from bot.core.value import Value
from bot.slack.client.api import Json
from bot.slack.listeners.interaction import Interaction
from bot.slack.views.blocks import Ref
from bot.slack.views.messages import private

KEPT_S = 3600


class Ask(Value):
    """All that a slash command or a mention gives to start a roundtable."""

    table_id: str  # It is fixed before any press, so that two presses start one roundtable.
    command: Command
    files: tuple[Json, ...] = ()
    thread_ts: str | None = None  # The thread that a mention asks about.
    pasted_ts: str | None = None  # Of the mention itself, if a table or a forwarded message is in it.


async def hold(act: Interaction, ask: Ask, doubt: Doubt, typed: str) -> None:
    """Start nothing, and show the hint privately."""
    ref = Ref(key=f"ask:{ask.table_id}")
    await act.space.engine.cache.set_for(ask.table_id, ref.key, ask.model_dump_json(), for_s=KEPT_S)
    await act.show(str(doubt), private.doubt(str(doubt), typed, ref))


async def load_held_question(act: Interaction) -> Ask:
    stored = await act.space.engine.cache.get(act.ref.key)
    if stored is None:
        raise Refusal(_("That question is no longer kept. Please ask it again."))
    return Ask.model_validate_json(stored)
