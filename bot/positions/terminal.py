"""The dialog for a position in the terminal."""

from bot.core.i18n import _
from bot.positions.rules import ADD_POSITION, NewPosition
from bot.terminal.keyboard import Dialog, Dialogs


async def _position(dialog: Dialog) -> NewPosition | None:
    view = await dialog.keyboard.text(_("What would you do? "))
    if not view:
        return None
    return NewPosition(view=view, reason=await dialog.keyboard.text(_("Why? ")))


POSITION_DIALOGS: Dialogs = {ADD_POSITION: _position}
