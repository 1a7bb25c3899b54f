"""The dialog for a position in the terminal."""

from bot.core.i18n import _
from bot.options.models import Choice
from bot.positions.models import Position
from bot.positions.rules import ADD_POSITION, NewPosition, choices_on_offer
from bot.terminal.keyboard import Dialog, Dialogs


async def _position(dialog: Dialog) -> NewPosition | None:
    table, ask = dialog.table, dialog.keyboard.text
    mine = table.position_of(table.asker.id) or Position(by=table.asker, at=table.now, view="")
    dialog.screen.say(_("Synthesize with our replies gives this to the Host, with your reason."), "dim")
    choice = await _choice(dialog, mine.choice)
    view = await ask(_("What would you do? "), mine.view)
    if not (view or choice):
        return None
    return NewPosition(choice=choice, view=view, reason=await ask(_("Why? "), mine.reason), for_host=True)


async def _choice(dialog: Dialog, before: Choice | None) -> Choice | None:
    offered = {each: str(each) for each in choices_on_offer(dialog.table)}
    preset = [before] if before and before in offered else []
    while offered:
        chosen = await dialog.keyboard.several(_("Your choice? Choose one."), offered, preset)
        if len(chosen) <= 1:
            return chosen[0] if chosen else None
    return None


DIALOGS: Dialogs = {ADD_POSITION: _position}
